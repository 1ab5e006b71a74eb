//! The life of a plugin process: it listens, prints where, and serves until it is told to end.

mod grpc;
mod tls;

use std::env;
use std::io::Write;
use std::net::Ipv4Addr;
use std::sync::Arc;

use anyhow::{Context, ensure};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpListener;
use tokio::sync::Notify;

use self::tls::Tls;
use crate::provider::Provider;

/// Tells a plugin that Terraform started it. It is the same everywhere, and no secret.
const COOKIE: &str = "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2";

/// What all connections share.
#[derive(Default)]
struct Plugin {
    provider: Provider,
    shutdown: Notify,
}

pub async fn serve() -> anyhow::Result<()> {
    ensure!(
        env::var("TF_PLUGIN_MAGIC_COOKIE").is_ok_and(|cookie| cookie == COOKIE),
        "this is a plugin, which Terraform or OpenTofu starts. \
         Name it in required_providers, with the source bellows.dev/bellows/fleets"
    );
    if let Ok(versions) = env::var("PLUGIN_PROTOCOL_VERSIONS") {
        ensure!(
            versions.split(',').any(|version| version == "6"),
            "plugin protocol 6 is needed: use OpenTofu, or Terraform 1.0 or newer"
        );
    }
    // Ctrl-C reaches the whole process group, and Terraform then waits for the changes under way.
    tokio::spawn(async { while tokio::signal::ctrl_c().await.is_ok() {} });

    let client = env::var("PLUGIN_CLIENT_CERT").ok().filter(|pem| !pem.is_empty());
    let tls = client.as_deref().map(Tls::trusting).transpose()?;
    let listener = Listener::bind().await.context("cannot listen")?;
    let certificate = tls.as_ref().map_or("", |tls| &tls.certificate);
    writeln!(std::io::stdout(), "1|6|{}|grpc|{certificate}", listener.address()?)?;

    let plugin = Arc::new(Plugin::default());
    let mut orphaned = std::pin::pin!(orphaned());
    loop {
        let stream = tokio::select! {
            stream = listener.accept() => stream.context("cannot accept a connection")?,
            () = plugin.shutdown.notified() => return Ok(()),
            () = &mut orphaned => return Ok(()),
        };
        let (plugin, acceptor) = (plugin.clone(), tls.as_ref().map(|tls| tls.acceptor.clone()));
        tokio::spawn(async move {
            match acceptor {
                None => grpc::serve(stream, plugin).await,
                Some(acceptor) => match acceptor.accept(stream).await {
                    Ok(stream) => grpc::serve(stream, plugin).await,
                    Err(error) => eprintln!("[WARN] a TLS handshake failed: {error}"),
                },
            }
        });
    }
}

/// Ends once Terraform has died without a word.
#[cfg(unix)]
async fn orphaned() {
    use std::os::unix::process::parent_id;
    let parent = parent_id();
    while parent_id() == parent {
        tokio::time::sleep(std::time::Duration::from_secs(1)).await;
    }
}

#[cfg(not(unix))]
async fn orphaned() {
    std::future::pending().await
}

trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Stream for T {}

enum Listener {
    #[cfg(unix)]
    Unix(tokio::net::UnixListener, tempfile::TempDir),
    Tcp(TcpListener),
}

impl Listener {
    async fn bind() -> std::io::Result<Self> {
        // A socket's path may be too long, or its folder read-only.
        #[cfg(unix)]
        if let Ok(listener) = Self::in_private_folder() {
            return Ok(listener);
        }
        TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.map(Self::Tcp)
    }

    #[cfg(unix)]
    fn in_private_folder() -> std::io::Result<Self> {
        use std::os::unix::fs::PermissionsExt;
        let parent = env::var_os("PLUGIN_UNIX_SOCKET_DIR").filter(|folder| !folder.is_empty());
        let folder = tempfile::Builder::new()
            .prefix("fleets")
            .permissions(std::fs::Permissions::from_mode(0o700))
            .tempdir_in(parent.map_or_else(env::temp_dir, Into::into))?;
        Ok(Self::Unix(tokio::net::UnixListener::bind(folder.path().join("socket"))?, folder))
    }

    /// The network and the address, as the handshake line has them.
    fn address(&self) -> std::io::Result<String> {
        Ok(match self {
            #[cfg(unix)]
            Self::Unix(_, folder) => format!("unix|{}", folder.path().join("socket").display()),
            Self::Tcp(listener) => format!("tcp|{}", listener.local_addr()?),
        })
    }

    async fn accept(&self) -> std::io::Result<Box<dyn Stream>> {
        Ok(match self {
            #[cfg(unix)]
            Self::Unix(listener, _) => Box::new(listener.accept().await?.0),
            Self::Tcp(listener) => Box::new(listener.accept().await?.0),
        })
    }
}
