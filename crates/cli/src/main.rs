//! Keeps a Kubernetes cluster exactly as large as its work.
//!
//! ```text
//! arguments --> command --+--> flags, prices --> run --> cloud, controller, server --> logs
//!                         +--> operate (pause, resume, cleanup) --> controller --> text or JSON
//!                         +--> inquiry: picture --> study --> engine --> text or JSON
//!                         +--> keys --> server --> text or JSON
//!                         +--> offline (crds, migrate, render, simulate), with manifests --> print
//! ```

mod cloud;
mod command;
mod completions;
mod explain;
mod failure;
mod flags;
#[cfg(test)]
mod fuzz;
mod groups;
mod help;
mod home;
mod inquiry;
mod keys;
mod live;
mod logging;
mod manifests;
mod migrate;
mod offline;
mod operate;
mod picture;
mod plan;
mod prices;
mod print;
mod program;
mod render;
mod report;
mod run;
mod simulate;
mod snapshot;
mod study;
mod suggest;
mod text;

use std::io::Write;
use std::process::ExitCode;

use bellows_model::Time;

use command::Command;
use failure::Failure;
use logging::{Format, Logging};

/// One thread can plan while the other keeps the Lease; more would only cost memory.
const WORKER_THREADS: usize = 2;

fn main() -> ExitCode {
    if program::is_completer() {
        let outcome = arguments().and_then(|words| completions::for_kubectl(&words));
        return outcome.map_or_else(|it| report(&it, Format::Text), |()| ExitCode::SUCCESS);
    }
    let now = Time::from(jiff::Timestamp::now());
    match arguments().and_then(|arguments| Command::read(&arguments)) {
        Ok(Command::Run(flags)) => execute(flags.logging, run::run(*flags, now)),
        Ok(Command::Operate(operation)) => {
            execute(Logging::default(), operate::operate(operation, now))
        }
        Ok(Command::Inquire(inquiry)) => execute(Logging::default(), inquiry.run(now)),
        Ok(Command::Offline(command)) => {
            command.run().map_or_else(|it| report(&it, Format::Text), |()| ExitCode::SUCCESS)
        }
        Ok(Command::Show(answer)) => answer.exit(),
        Err(failure) => report(&failure, Format::Text),
    }
}

fn arguments() -> Result<Vec<String>, Failure> {
    let not_text = |argument| Failure::usage(format!("the argument {argument:?} is not UTF-8"));
    std::env::args_os().skip(1).map(|argument| argument.into_string().map_err(not_text)).collect()
}

fn execute(logging: Logging, work: impl Future<Output = Result<(), Failure>>) -> ExitCode {
    logging.start();
    // This fails only if a provider is installed already, which serves as well.
    #[allow(deprecated, reason = "ring is the only provider in this workspace")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let outcome = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(WORKER_THREADS)
        .enable_all()
        .build()
        .map_err(|error| Failure::failed(format!("cannot start threads: {error}")))
        .and_then(|runtime| {
            let outcome = runtime.block_on(work);
            // A name lookup that hangs must not keep the process alive.
            runtime.shutdown_background();
            outcome
        });
    outcome.map_or_else(|failure| report(&failure, logging.format), |()| ExitCode::SUCCESS)
}

fn report(failure: &Failure, format: Format) -> ExitCode {
    match format {
        Format::Json => tracing::error!("{failure}"),
        // With standard error closed, the exit code is all that is left to say.
        Format::Text => {
            drop(writeln!(std::io::stderr(), "error: {}", program::in_hints(&failure.to_string())));
        }
    }
    failure.exit_code()
}
