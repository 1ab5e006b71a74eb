//! Installs pinned programs with nothing but Rust: `bellows-downloader PREFIX NAME=VERSION...`.
//!
//! ```text
//! conda-forge, or its mirror --> SHA-256 check --> PREFIX/bin
//! ```
//!
//! The programs need the C library at most, so no dependency has to be solved.

use std::env;
use std::fs;
use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use rattler_conda_types::ChannelConfig;
use reqwest::blocking::Client;
use sha2::{Digest, Sha256};

const CHANNEL: &str = "conda-forge/linux-64";
const MIRROR_VARIABLES: [&str; 2] = ["MAMBA_CHANNEL_ALIAS", "CONDA_CHANNEL_ALIAS"];

/// File names and SHA-256 sums. The versions are those in testkit's `binaries.rs`.
const PACKAGES: [(&str, &str); 7] = [
    (
        "actionlint-1.7.12-h8bc977c_0.conda",
        "1fff5ee0d83045ef90104ca83f52b4c44feb4ab2036fc7903fe9733f50721209",
    ),
    (
        "etcd-3.4.16-ha8f183a_0.tar.bz2",
        "0ecaf7feef2caa0eb0d9f7fb5054c40a54d269167020ec870f8697617361e8a4",
    ),
    (
        "kubernetes-client-1.34.3-h6950dcc_0.conda",
        "1d64241b9bc5bd6513094543b98e19ce80918b9df392cee6e001aebaafadcc8e",
    ),
    (
        "kubernetes-helm-4.2.0-h519d9b9_0.conda",
        "3ffe57d53a8e727ac8c896efad0c2cd334bda2aa9d79332a0b63beccbbff693b",
    ),
    (
        "kubernetes-server-1.34.3-h6950dcc_0.conda",
        "631a0431adb3dde7c9599b4dc0f8b8b2c53d2c7bb3b1dc558f66adef0024c907",
    ),
    (
        "opentofu-1.11.5-ha770c72_0.conda",
        "e960bb0f76a530a78c50a36f9e4cbfc69c64dcf2162382a1d250afa7f8dca27b",
    ),
    (
        "prometheus-2.34.0-ha8f183a_0.tar.bz2",
        "8fa3d0b91d722c2e98ce9f74f497f9e5a7134f60cd9454766a84bd887b948954",
    ),
];

fn main() -> Result<()> {
    let mut arguments = env::args_os().skip(1);
    let prefix = arguments.next().context("usage: bellows-downloader PREFIX NAME=VERSION...")?;
    let prefix = PathBuf::from(prefix);
    fs::create_dir_all(&prefix).with_context(|| format!("cannot create {}", prefix.display()))?;
    #[allow(deprecated, reason = "ring is the only provider in this project")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let client = Client::builder().timeout(Duration::from_secs(120)).build()?;
    for wanted in arguments {
        let (name, sum) = pinned(&wanted.to_string_lossy())?;
        eprintln!("Downloading {name}");
        let package = download(&client, name, sum).with_context(|| {
            format!("cannot download {name}; to use a mirror, set {}", MIRROR_VARIABLES[1])
        })?;
        unpack(name, &package, &prefix).with_context(|| format!("cannot unpack {name}"))?;
    }
    Ok(())
}

fn pinned(wanted: &str) -> Result<(&'static str, &'static str)> {
    let start = format!("{}-", wanted.replace('=', "-"));
    let package = PACKAGES.into_iter().find(|(name, _)| name.starts_with(&start));
    package.with_context(|| format!("{wanted} is not pinned; add it to the downloader's PACKAGES"))
}

/// The address under which channels are found by name.
fn channels() -> String {
    let mut mirrors = MIRROR_VARIABLES.into_iter().filter_map(|name| env::var(name).ok());
    mirrors.find(|mirror| !mirror.is_empty()).unwrap_or_else(|| {
        ChannelConfig::default_with_root_dir(PathBuf::new()).channel_alias.to_string()
    })
}

fn download(client: &Client, name: &str, sum: &str) -> Result<Vec<u8>> {
    let url = format!("{}/{CHANNEL}/{name}", channels().trim_end_matches('/'));
    // A mirror's address may hold a token, so errors leave it out.
    let reply = client.get(url).send().and_then(|reply| reply.error_for_status());
    let reply = reply.map_err(reqwest::Error::without_url)?;
    let style = ProgressStyle::with_template("{wide_bar} {bytes}/{total_bytes}")?;
    let progress = ProgressBar::new(reply.content_length().unwrap_or_default()).with_style(style);
    let mut bytes = Vec::new();
    progress.wrap_read(reply).read_to_end(&mut bytes)?;
    progress.finish_and_clear();
    let actual = hex::encode(Sha256::digest(&bytes));
    ensure!(actual == sum, "its SHA-256 is {actual}, not the pinned {sum}");
    Ok(bytes)
}

fn unpack(name: &str, package: &[u8], prefix: &Path) -> Result<()> {
    if name.ends_with(".tar.bz2") {
        return unpack_programs(bzip2::read::BzDecoder::new(package), prefix);
    }
    // A .conda file is a zip that holds the files as one compressed tar.
    let mut zip = zip::ZipArchive::new(Cursor::new(package))?;
    let files = zip.by_name(&format!("pkg-{}.tar.zst", name.trim_end_matches(".conda")))?;
    unpack_programs(zstd::Decoder::new(files)?, prefix)
}

fn unpack_programs(tar: impl Read, prefix: &Path) -> Result<()> {
    for entry in tar::Archive::new(tar).entries()? {
        let mut entry = entry?;
        if entry.path()?.starts_with("bin") {
            entry.unpack_in(prefix)?;
        }
    }
    Ok(())
}
