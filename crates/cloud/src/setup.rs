//! Chooses a provider by its name.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bellows_model::{GroupOptions, GroupSpec};

use crate::{Provider, baidu, clusterapi, grpc};

/// The values of `--cloud-provider`.
pub const PROVIDERS: &[&str] = &[baidu::NAME, clusterapi::NAME, grpc::NAME];

/// What the flags say about the cloud.
#[derive(Clone, Debug, Default)]
pub struct Setup {
    /// `--cloud-provider`.
    pub provider: String,
    /// `--cloud-config`.
    pub config: Option<PathBuf>,
    /// `--nodes`.
    pub groups: Vec<GroupSpec>,
    /// Each `--node-group-auto-discovery`.
    pub discovery: Vec<String>,
    /// The flags' values for what a group may have of its own.
    pub defaults: GroupOptions,
    /// `--clusterapi-cloud-config-authoritative`.
    pub is_config_authoritative: bool,
    /// The management cluster, if the provider [needs one](Self::needs_management).
    pub management: Option<ClusterClient>,
    /// The scaled cluster, if the provider [reads its Nodes](Self::needs_workload).
    pub workload: Option<ClusterClient>,
}

/// A connection to a Kubernetes cluster.
#[derive(Clone)]
pub struct ClusterClient(pub kube::Client);

impl fmt::Debug for ClusterClient {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("ClusterClient")
    }
}

/// Why a provider could not be set up. It never quotes the cloud config, which holds secrets.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SetupError {
    /// No provider has this name.
    #[error("unknown cloud provider {0:?}; --cloud-provider supports: {names}", names = PROVIDERS.join(", "))]
    UnknownProvider(String),
    /// The provider needs a cloud config, and none was named.
    #[error("{0} needs a cloud config; name its file with --cloud-config")]
    NoConfig(&'static str),
    /// A flag does not suit the provider. It holds the flag, what is wrong, and the mend.
    #[error("{0}")]
    Flag(String),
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

impl Setup {
    /// Whether the provider speaks to a Kubernetes cluster, whose kubeconfig is the cloud config.
    pub fn needs_management(&self) -> bool {
        self.provider == clusterapi::NAME
    }

    /// Whether the provider must know a machine's Node in order to delete it.
    pub fn needs_workload(&self) -> bool {
        [grpc::NAME, clusterapi::NAME].contains(&self.provider.as_str())
    }

    /// The cloud config of a provider that cannot do without one.
    pub(crate) fn required_config(&self, provider: &'static str) -> Result<&Path, SetupError> {
        let path = self.config.as_deref().filter(|path| !path.as_os_str().is_empty());
        path.ok_or(SetupError::NoConfig(provider))
    }
}

/// Sets a provider up. The cloud itself is not called yet.
pub fn connect(setup: &Setup) -> Result<Arc<dyn Provider>, SetupError> {
    match setup.provider.as_str() {
        baidu::NAME => baidu::connect(setup),
        clusterapi::NAME => clusterapi::connect(setup),
        grpc::NAME => grpc::connect(setup),
        unknown => Err(SetupError::UnknownProvider(unknown.to_owned())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn complaint(provider: &str, config: Option<PathBuf>) -> String {
        let setup = Setup { provider: provider.to_owned(), config, ..Setup::default() };
        connect(&setup).err().unwrap().to_string()
    }

    #[test]
    fn an_unknown_provider_lists_the_known_ones() {
        assert!(complaint("baidu", None).contains("supports: baiducloud"));
    }

    #[test]
    fn a_missing_config_names_the_flag_and_the_file() {
        let folder = tempfile::tempdir().unwrap();
        assert!(complaint("baiducloud", None).contains("--cloud-config"));
        let message = complaint("baiducloud", Some(folder.path().join("absent.json")));
        assert!(message.contains("absent.json") && message.contains("--cloud-config"), "{message}");
    }
}
