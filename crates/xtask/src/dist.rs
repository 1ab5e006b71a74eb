//! `cargo xtask dist`: the files of a release, under `target/dist`.

mod chart;

use std::env::{self, consts};
use std::fmt::Write;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use bellows_testkit::real::Image;
use bellows_testkit::{Archive, Mirror, cargo, platform, sha256};

const VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(clap::Args)]
pub struct Options {
    /// Take this bellows, built for this platform, instead of building one.
    #[arg(long, value_name = "PROGRAM")]
    bellows: Option<PathBuf>,
    /// Take this terraform-provider-fleets, built for this platform, instead of building one.
    #[arg(long, value_name = "PROGRAM")]
    provider: Option<PathBuf>,
    /// Only write the image's files to this new folder, as the Dockerfile does.
    #[arg(long, value_name = "FOLDER", conflicts_with = "provider")]
    image_files: Option<PathBuf>,
}

pub fn run(options: Options) -> Result<()> {
    // Before any build, so that a mistyped path costs no minutes.
    [&options.bellows, &options.provider].into_iter().flatten().try_for_each(|it| check(it))?;
    if let Some(folder) = &options.image_files {
        return write_image_files(folder, options.bellows);
    }
    let bellows = given_or_built(options.bellows, "bellows", "bellows-cli")?;
    let provider = given_or_built(options.provider, Mirror::PROGRAM, "bellows-terraform")?;

    let stem = format!("bellows_{VERSION}_{}", platform());
    let mut files = Vec::new();
    if consts::OS == "linux" {
        files.push((format!("{stem}.image.tar"), Image::bellows(&bellows)?.archive()?));
    } else {
        eprintln!("The image is skipped: it is built on Linux, or with the Dockerfile.");
    }
    files.push((format!("{stem}.tar.gz"), programs(&bellows, &provider)?));
    files.push(chart::package()?);

    let target = env::var_os("CARGO_TARGET_DIR").unwrap_or_else(|| "target".into());
    let folder = cargo::workspace().join(target).join("dist");
    write_with_checksums(&folder, &files)?;
    let mirror = Mirror::lay_out(&folder.join("terraform"), &provider)?;
    eprintln!(
        "To install {}, put this in ~/.tofurc, ~/.terraformrc or the file that \
         $TF_CLI_CONFIG_FILE names:\n",
        Mirror::SOURCE
    );
    print!("{}", mirror.beside_registries());
    Ok(())
}

fn check(program: &Path) -> Result<()> {
    let file = fs::metadata(program);
    let file = file.with_context(|| format!("cannot read {}", program.display()))?;
    ensure!(
        file.is_file() && file.permissions().mode() & 0o111 != 0,
        "{} is not a program; name a built one, or leave the flag out",
        program.display()
    );
    Ok(())
}

fn given_or_built(given: Option<PathBuf>, program: &str, package: &str) -> Result<PathBuf> {
    given.map_or_else(|| cargo::build(program, &format!("--release --package {package}")), Ok)
}

fn write_image_files(folder: &Path, bellows: Option<PathBuf>) -> Result<()> {
    ensure!(consts::OS == "linux", "the image's files can be gathered only on Linux");
    // They include /etc/passwd and the C library, which must never replace a machine's own.
    ensure!(!folder.exists(), "{} exists; name a new folder", folder.display());
    let image = Image::bellows(&given_or_built(bellows, "bellows", "bellows-cli")?)?;
    image.files().unpack(folder).with_context(|| format!("cannot write {}", folder.display()))
}

fn programs(bellows: &Path, provider: &Path) -> Result<Vec<u8>> {
    let mut archive = Archive::default();
    archive.program("bellows", read(bellows)?);
    archive.program(Mirror::PROGRAM, read(provider)?);
    archive.file("LICENSE", read(&cargo::workspace().join("LICENSE"))?);
    Ok(archive.tar_gz()?)
}

fn write_with_checksums(folder: &Path, files: &[(String, Vec<u8>)]) -> Result<()> {
    fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
    let folder = folder.canonicalize()?;
    let write = |name: &str, contents: &[u8]| {
        let path = folder.join(name);
        fs::write(&path, contents).with_context(|| format!("cannot write {}", path.display()))?;
        eprintln!("Wrote {}", path.display());
        anyhow::Ok(())
    };
    let mut checksums = String::new();
    for (name, contents) in files {
        write(name, contents)?;
        writeln!(checksums, "{}  {name}", sha256(contents))?;
    }
    write("SHA256SUMS", checksums.as_bytes())
}

fn read(file: &Path) -> Result<Vec<u8>> {
    fs::read(file).with_context(|| format!("cannot read {}", file.display()))
}
