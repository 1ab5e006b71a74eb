//! The shared libraries that a program needs.

use std::collections::BTreeMap;
use std::env::consts;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};

/// Before version 2.34, glibc opens these to look a name up, and `ldd` does not list them.
const FOR_LOOKUPS: [&str; 3] = ["libnss_files.so.2", "libnss_dns.so.2", "libresolv.so.2"];
/// Where an ELF file names its processor.
const MACHINE: std::ops::Range<usize> = 18..20;

/// The place of each library in an image, and the file on this machine that goes there.
type Libraries = BTreeMap<PathBuf, PathBuf>;

pub(super) fn of(program: &Path, contents: &[u8]) -> Result<Libraries> {
    // For a script or another processor's program, ldd says the same as for a static one.
    let ours = std::fs::read(std::env::current_exe()?)?;
    ensure!(
        contents.starts_with(b"\x7fELF") && contents.get(MACHINE) == ours.get(MACHINE),
        "{} is not a program for Linux on {}; name one that was built for this machine",
        program.display(),
        consts::ARCH,
    );
    let mut ldd = Command::new("ldd");
    ldd.arg(std::path::absolute(program)?).env("LC_ALL", "C");
    let output = ldd.env_remove("LD_LIBRARY_PATH").env_remove("LD_PRELOAD").output();
    let output = output.context("cannot run ldd, which comes with the C library")?;
    let errors = String::from_utf8_lossy(&output.stderr);
    ensure!(
        output.status.success() || errors.contains("not a dynamic executable"),
        "ldd failed on {}: {errors}",
        program.display()
    );
    let listing = format!("{}{errors}", String::from_utf8_lossy(&output.stdout));
    place(&listing, Path::is_file).with_context(|| format!("{} cannot run here", program.display()))
}

/// An image has no `ld.so.cache`, so all go beside the C library, where the loader always looks.
fn place(listing: &str, exists: impl Fn(&Path) -> bool) -> Result<Libraries> {
    let (mut libraries, mut named) = (Libraries::new(), BTreeMap::new());
    for line in listing.lines().map(str::trim) {
        if line.contains("not found") {
            bail!("ldd says `{line}`; install that library, or build the program here");
        }
        let Some((entry, _address)) = line.rsplit_once(" (0x") else { continue };
        let (name, file) = entry.split_once(" => ").unwrap_or((entry, entry));
        if name.starts_with('/') {
            // The loader, which a program names by its whole path.
            libraries.insert(name.into(), file.into());
        } else if file.starts_with('/') {
            named.insert(name, PathBuf::from(file));
        }
    }
    let c_library = named.get("libc.so.6").and_then(|file| file.parent());
    let folder = c_library.unwrap_or(Path::new("/lib")).to_owned();
    if c_library.is_some() {
        let present = FOR_LOOKUPS.into_iter().filter(|name| exists(&folder.join(name)));
        named.extend(present.map(|name| (name, folder.join(name))));
    }
    libraries.extend(named.into_iter().map(|(name, file)| (folder.join(name), file)));
    Ok(libraries)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn libraries_go_beside_the_c_library_and_the_loader_where_it_is_asked_for() {
        let listing = "\tlinux-vdso.so.1 (0x00007f00)\n\
            \tlibgcc_s.so.1 => /opt/my gcc/libgcc_s.so.1 (0x00007f01)\n\
            \tlibc.so.6 => /usr/lib/libc.so.6 (0x00007f02)\n\
            \t/lib64/ld.so.2 => /usr/lib64/ld.so.2 (0x00007f03)\n";
        let expected = [
            ("/lib64/ld.so.2", "/usr/lib64/ld.so.2"),
            ("/usr/lib/libc.so.6", "/usr/lib/libc.so.6"),
            ("/usr/lib/libgcc_s.so.1", "/opt/my gcc/libgcc_s.so.1"),
            ("/usr/lib/libnss_dns.so.2", "/usr/lib/libnss_dns.so.2"),
        ];
        let placed = place(listing, |file| file.ends_with("libnss_dns.so.2")).unwrap();
        assert_eq!(placed, expected.map(|(place, file)| (place.into(), file.into())).into());
    }

    #[test]
    fn a_static_program_needs_none_and_a_missing_library_is_named() {
        assert!(place("\tstatically linked\n", |_| true).unwrap().is_empty());
        let error = place("\tlibodd.so.1 => not found\n", |_| true).unwrap_err();
        assert!(error.to_string().contains("libodd.so.1"));
    }
}
