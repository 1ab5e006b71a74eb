//! Chooses a provider by its name.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::Provider;
use crate::baidu::{self, Baidu};

/// Why a provider could not be set up. It never quotes the cloud config, which holds secrets.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SetupError {
    /// No provider has this name.
    #[error("unknown cloud provider {0:?}; --cloud-provider supports: {names}", names = baidu::NAME)]
    UnknownProvider(String),
    /// The provider needs a cloud config, and none was named.
    #[error("{0} needs a cloud config; name its file with --cloud-config")]
    NoConfig(&'static str),
    /// The cloud config cannot be used.
    #[error("cloud config {}: {problem}", path.display())]
    Config {
        /// The file.
        path: PathBuf,
        /// The place in it, what is wrong there, and the mend.
        problem: String,
    },
    /// The HTTP client could not be built.
    #[error("cannot set up HTTPS: {0}; install the system's CA certificates or set SSL_CERT_FILE")]
    Client(String),
}

/// Sets a provider up from its cloud config. The cloud itself is not called yet.
pub fn connect(provider: &str, config: Option<&Path>) -> Result<Arc<dyn Provider>, SetupError> {
    match provider {
        baidu::NAME => {
            let path = config.filter(|path| !path.as_os_str().is_empty());
            Ok(Arc::new(Baidu::from_file(path.ok_or(SetupError::NoConfig(baidu::NAME))?)?))
        }
        unknown => Err(SetupError::UnknownProvider(unknown.to_owned())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn complaint(provider: &str, config: Option<&Path>) -> String {
        connect(provider, config).err().unwrap().to_string()
    }

    #[test]
    fn an_unknown_provider_lists_the_known_ones() {
        assert!(complaint("baidu", None).ends_with("supports: baiducloud"));
    }

    #[test]
    fn a_missing_config_names_the_flag_and_the_file() {
        let folder = tempfile::tempdir().unwrap();
        assert!(complaint("baiducloud", None).contains("--cloud-config"));
        let message = complaint("baiducloud", Some(&folder.path().join("absent.json")));
        assert!(message.contains("absent.json") && message.contains("--cloud-config"), "{message}");
    }
}
