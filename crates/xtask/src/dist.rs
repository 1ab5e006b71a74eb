//! `cargo xtask dist`: the files of a release, under `target/dist`.

use std::env;
use std::path::PathBuf;

use anyhow::Result;
use bellows_testkit::{Mirror, cargo};

pub fn run(provider: Option<PathBuf>) -> Result<()> {
    let provider = match provider {
        Some(built) => built,
        None => cargo::build(Mirror::PROGRAM, "--release --package bellows-terraform")?,
    };
    let target = env::var_os("CARGO_TARGET_DIR").unwrap_or_else(|| "target".into());
    let folder = cargo::workspace().join(target).join("dist/terraform");
    let mirror = Mirror::lay_out(&folder, &provider)?;
    eprintln!(
        "To install {}, put this in ~/.tofurc, ~/.terraformrc or the file that \
         $TF_CLI_CONFIG_FILE names:\n",
        Mirror::SOURCE
    );
    print!("{}", mirror.beside_registries());
    Ok(())
}
