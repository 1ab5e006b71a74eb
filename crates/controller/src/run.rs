//! A replica's life: listen, reach the cluster, win the Lease, lead, and leave cleanly.

mod leader;
mod signals;

use std::future::pending;
use std::sync::Arc;
use std::time::Duration;

use bellows_cloud::Provider;
use tokio::task::JoinSet;
use tokio::time::timeout;

use self::leader::Leader;
use self::signals::stop_signal;
use crate::api::{Api, ApiError, Backoff, Complaint, Fence, ServerVersion};
use crate::inbox::{Inbox, Input};
use crate::lease::Elector;
use crate::report::{Board, listen};
use crate::window::Role;
use crate::{Error, Options, Window};

/// How long each of the last steps may take. With the engine's 20 s they fit a pod's usual 30 s.
const PARTING_DEADLINE: Duration = Duration::from_secs(3);

/// Runs until SIGTERM or SIGINT. Without a provider, no node is scaled.
pub async fn run(
    options: Options,
    provider: Option<Arc<dyn Provider>>,
    window: Window,
) -> Result<(), Error> {
    let board = window.board;
    let stop = stop_signal().map_err(|it| Error::failed(format!("cannot catch signals: {it}")))?;
    let mut listener = JoinSet::new();
    listener.spawn(listen(options.address, board.clone()).await?);
    let api = Api::connect(&options.connection).await?;

    let dry_run = options.settings.dry_run;
    let election = options.election.clone().filter(|_| !dry_run);
    let fence = if dry_run || election.is_some() { Fence::closed() } else { Fence::open() };
    let mut elector = election.map(|it| Elector::new(&api, it, fence.clone())).transpose()?;
    tokio::select! {
        ready = become_leader(&api, elector.as_mut(), &board) => ready?,
        () = stop.clone() => return Ok(()),
    }

    board.lookout.set_role(Role::Leader { scales_nodes: provider.is_some() });
    let (inbox, inputs) = Inbox::new();
    let api = api.behind(fence.clone());
    let leader = Leader { options, api, fence: fence.clone(), board, inbox: inbox.clone(), stop };
    let result = tokio::select! {
        result = leader.lead(provider, inputs) => result,
        lost = hold(elector.as_mut()) => Err(lost),
    };
    fence.close();
    if result.is_err() {
        // Calls may still be in flight, so the Lease is left to expire.
        inbox.send(Input::Abort(Error::failed("the leader has stopped"))).await;
    } else if let Some(elector) = &mut elector {
        let _ = timeout(PARTING_DEADLINE, elector.release()).await;
    }
    result
}

async fn become_leader(
    api: &Api,
    elector: Option<&mut Elector>,
    board: &Board,
) -> Result<(), Error> {
    let version: ServerVersion = persist(board, "the version", || api.get("/version")).await;
    version.check()?;
    tracing::info!("connected to Kubernetes {}", version.name);
    if let Some(elector) = elector {
        let waiting = |leader| match leader {
            Ok(leader) => {
                board.stand_by();
                board.lookout.set_role(Role::Standby { leader });
            }
            Err(trouble) => board.set_trouble(trouble),
        };
        elector.acquire(waiting).await;
    }
    board.lead();
    Ok(())
}

async fn hold(elector: Option<&mut Elector>) -> Error {
    match elector {
        Some(elector) => elector.hold().await,
        None => pending().await,
    }
}

/// Reads something that the start cannot do without, for as long as it takes.
async fn persist<T, F>(board: &Board, what: &str, read: impl Fn() -> F) -> T
where
    F: Future<Output = Result<T, ApiError>>,
{
    let (mut backoff, complaint) = (Backoff::new(), Complaint::default());
    loop {
        match read().await {
            Ok(value) => return value,
            Err(error) => {
                complaint.raise(format_args!("waiting to read {what}: {error}"));
                board.set_trouble(format!("cannot read {what}: {error}"));
            }
        }
        backoff.wait().await;
    }
}
