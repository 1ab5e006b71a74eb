//! Why a command failed.

use std::fmt::Display;

/// Why a command or a start failed, in words for its user.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    message: String,
    bad_input: bool,
}

impl Error {
    /// Whether a flag or a file is at fault, so that trying again would not help.
    pub fn is_bad_input(&self) -> bool {
        self.bad_input
    }

    /// A flag, an argument or a file is wrong.
    pub fn bad_input(message: impl Display) -> Self {
        Self { message: message.to_string(), bad_input: true }
    }

    /// Something else went wrong.
    pub fn failed(message: impl Display) -> Self {
        Self { message: message.to_string(), bad_input: false }
    }
}
