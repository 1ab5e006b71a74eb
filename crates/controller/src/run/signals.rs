//! The signals that end the program.

use futures::FutureExt;
use futures::future::{BoxFuture, Shared};

/// Ready from the moment that the program is asked to end.
pub type Stop = Shared<BoxFuture<'static, ()>>;

#[cfg(unix)]
pub fn stop_signal() -> std::io::Result<Stop> {
    use tokio::signal::unix::{SignalKind, signal};

    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    let either = async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    };
    Ok(either.boxed().shared())
}

#[cfg(not(unix))]
pub fn stop_signal() -> std::io::Result<Stop> {
    Ok(tokio::signal::ctrl_c().map(drop).boxed().shared())
}
