//! What the command line hands over.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use bellows_model::GIB;

/// How the Fleet API is served.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Options {
    /// Where it listens; `None` to stay off.
    pub address: Option<SocketAddr>,
    /// The base URL that clients use, with no slash at the end; otherwise each request's `Host`.
    pub url: Option<String>,
    /// A PEM file of certificates, the server's first.
    pub certificate: Option<PathBuf>,
    /// A PEM file with that certificate's key.
    pub private_key: Option<PathBuf>,
    /// How long a token lasts.
    pub token_lifetime: Duration,
    /// More names that tenants may not give a namespace. One `*` in each stands for any text.
    pub reserved_names: Vec<String>,
    /// Prefixes of the images that need no privilege; if empty, those of any public host.
    pub registries: Vec<String>,
    /// What each tenant may have.
    pub limits: Limits,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            address: None,
            url: None,
            certificate: None,
            private_key: None,
            token_lifetime: Duration::from_mins(15),
            reserved_names: Vec::new(),
            registries: Vec::new(),
            limits: Limits::default(),
        }
    }
}

/// The most that one tenant may have.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Limits {
    /// Sandboxes that exist or may come to.
    pub sandboxes: u32,
    /// Their cores.
    pub cores: u32,
    /// Their memory, in bytes.
    pub memory: u64,
    /// Their GPUs.
    pub gpus: u32,
    /// Namespaces.
    pub namespaces: u32,
    /// Pools and templates together.
    pub objects: u32,
    /// Claims.
    pub claims: u32,
    /// User keys.
    pub keys: u32,
    /// Signed URLs that still work.
    pub signed_urls: u32,
    /// Open requests to sandboxes, on each replica.
    pub streams: u32,
    /// The bytes of a request's body, except through the proxy.
    pub body: u64,
    /// Requests a second, on each replica.
    pub rate: u32,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            sandboxes: 500,
            cores: 2000,
            memory: 4000 * GIB.unsigned_abs(),
            gpus: 8,
            namespaces: 50,
            objects: 200,
            claims: 5000,
            keys: 100,
            signed_urls: 1000,
            streams: 1000,
            body: 256 * 1024,
            rate: 200,
        }
    }
}
