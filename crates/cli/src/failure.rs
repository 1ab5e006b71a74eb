//! Why a command ends badly, and with which exit code.

use std::error::Error;
use std::fmt;
use std::process::ExitCode;

#[derive(Debug)]
pub struct Failure {
    message: String,
    is_bad_input: bool,
}

impl Failure {
    /// The user's flags or files are at fault.
    pub fn usage(message: String) -> Self {
        Self { message, is_bad_input: true }
    }

    pub fn failed(message: String) -> Self {
        Self { message, is_bad_input: false }
    }

    pub fn exit_code(&self) -> ExitCode {
        ExitCode::from(if self.is_bad_input { 2 } else { 1 })
    }
}

/// An error's message, followed by each cause that it does not already tell.
fn with_causes(error: &dyn Error) -> String {
    let mut message = error.to_string();
    for cause in std::iter::successors(error.source(), |&cause| cause.source()) {
        if !message.contains(&cause.to_string()) {
            message = format!("{message}: {cause}");
        }
    }
    message
}

impl From<bellows_model::Error> for Failure {
    fn from(error: bellows_model::Error) -> Self {
        Self { message: with_causes(&error), is_bad_input: error.is_bad_input() }
    }
}

impl From<bellows_cloud::SetupError> for Failure {
    fn from(error: bellows_cloud::SetupError) -> Self {
        let is_bad_input = !matches!(error, bellows_cloud::SetupError::Client(_));
        Self { message: with_causes(&error), is_bad_input }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}
