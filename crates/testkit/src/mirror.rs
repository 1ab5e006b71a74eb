//! The Terraform provider, laid out so that `tofu init` installs it from a folder.

use std::env::consts;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::json;

/// That of Cua's provider, whose schema this one has, so that a configuration keeps its pin.
const VERSION: &str = "0.2.0";

/// A filesystem mirror that holds the provider for this platform.
pub struct Mirror {
    folder: PathBuf,
}

impl Mirror {
    /// The provider's source address.
    pub const SOURCE: &str = "bellows.dev/bellows/fleets";
    /// The name of the provider's binary.
    pub const PROGRAM: &str = "terraform-provider-fleets";

    /// Copies `program` into the mirror at `folder`, in place of an earlier build.
    pub fn lay_out(folder: &Path, program: &Path) -> Result<Self> {
        let file = fs::metadata(program);
        let file = file.with_context(|| format!("cannot read {}", program.display()))?;
        ensure!(
            file.is_file() && file.permissions().mode() & 0o111 != 0,
            "{} is not a program; name a built {}",
            program.display(),
            Self::PROGRAM,
        );
        let package = folder.join(Self::SOURCE).join(VERSION).join(platform());
        fs::create_dir_all(&package)
            .with_context(|| format!("cannot create {}", package.display()))?;
        // A rename works even while the earlier build runs.
        let partial = folder.join("partial");
        fs::copy(program, &partial)
            .and_then(|_| {
                fs::rename(&partial, package.join(format!("{}_v{VERSION}", Self::PROGRAM)))
            })
            .with_context(|| format!("cannot copy the provider to {}", package.display()))?;
        Ok(Self { folder: folder.canonicalize()? })
    }

    /// A CLI configuration under which other providers come from their registries.
    pub fn beside_registries(&self) -> String {
        self.configuration(&format!("  direct {{\n    exclude = [\"{}\"]\n  }}\n", Self::SOURCE))
    }

    /// A CLI configuration under which no registry is asked for a provider or an update.
    pub fn offline(&self) -> String {
        format!("disable_checkpoint = true\n{}", self.configuration(""))
    }

    fn configuration(&self, other_methods: &str) -> String {
        let (path, source) = (json!(self.folder.to_string_lossy()), Self::SOURCE);
        format!(
            r#"provider_installation {{
  filesystem_mirror {{
    path    = {path}
    include = ["{source}"]
  }}
{other_methods}}}
"#
        )
    }
}

/// This platform, in Go's words: `linux_amd64`.
pub fn platform() -> String {
    let system = if consts::OS == "macos" { "darwin" } else { consts::OS };
    format!("{system}_{}", processor())
}

pub(crate) fn processor() -> &'static str {
    match consts::ARCH {
        "x86_64" => "amd64",
        "aarch64" => "arm64",
        "x86" => "386",
        same => same,
    }
}
