//! What the administrator has chosen for all apps.

use bellows_model::GIB;

/// Limits and defaults.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Settings {
    /// Where instances and shared image credentials are kept.
    pub credentials_namespace: String,
    /// The most processes that an app may have.
    pub max_processes: Option<u32>,
    /// The most replicas that a process may have.
    pub max_replicas: Option<u32>,
    /// The highest CPU limit, in thousandths of a core.
    pub max_cpu: i64,
    /// The highest memory limit, in bytes.
    pub max_memory: i64,
    /// The CPU request of a size that states none, in thousandths of a core.
    pub cpu_request: i64,
    /// The memory request of a size that states none, in bytes; `None` for a share of the limit.
    pub memory_request: Option<i64>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            credentials_namespace: "bellows-credentials".to_owned(),
            max_processes: None,
            max_replicas: None,
            max_cpu: 48_000,
            max_memory: 64 * GIB,
            cpu_request: 200,
            memory_request: None,
        }
    }
}
