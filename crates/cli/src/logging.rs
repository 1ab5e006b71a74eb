//! Logs, as text or JSON on standard error.

use std::io::stderr;

use tracing::{Level, Metadata};
use tracing_subscriber::filter::{Targets, filter_fn};
use tracing_subscriber::prelude::*;

use crate::print::Style;

/// Cluster Autoscaler's manifests pass `--v=4` as a matter of course.
const DEBUG_FROM: u32 = 5;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Format {
    #[default]
    Text,
    Json,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Logging {
    pub verbosity: u32,
    pub format: Format,
}

impl Logging {
    pub fn start(self) {
        let lines = tracing_subscriber::fmt::layer().with_writer(stderr).with_target(false);
        // Its complaint about a closed pipe would go to the same pipe, and panic.
        let lines = lines.log_internal_errors(false);
        let wants_colour = Style::of(&stderr()).has_colour();
        let lines = match self.format {
            Format::Text => lines.with_ansi(wants_colour).boxed(),
            Format::Json => lines.with_ansi(false).json().flatten_event(true).boxed(),
        };
        let quiet = filter_fn(|event| !is_certificate_warning(event));
        tracing_subscriber::registry().with(lines).with(self.filter()).with(quiet).init();
    }

    /// Libraries never get past warnings: their debug output can hold credentials.
    fn filter(self) -> Targets {
        let level = if self.verbosity >= DEBUG_FROM { Level::DEBUG } else { Level::INFO };
        Targets::new().with_default(Level::WARN).with_target("bellows", level)
    }
}

/// kube warns of an unchecked certificate on every connection, where the controller does so once.
/// That module's other warning has a field beside its message.
fn is_certificate_warning(event: &Metadata<'_>) -> bool {
    event.target().starts_with("kube_client::client::tls") && event.fields().len() == 1
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shows_debug(verbosity: u32, target: &str) -> bool {
        Logging { verbosity, format: Format::Text }.filter().would_enable(target, &Level::DEBUG)
    }

    #[test]
    fn debug_output_starts_at_five_and_never_includes_libraries() {
        assert!(!shows_debug(4, "bellows_controller::watch"));
        assert!(shows_debug(5, "bellows_controller::watch"));
        assert!(!shows_debug(10, "kube_client::client"));
    }
}
