//! The failures of calls, which all providers sort alike.

/// Why a call failed, by what is known of its effect.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum CloudError {
    /// It was certainly not carried out, and asking again soon would not help.
    #[error("{code}: {message}")]
    Refused {
        /// The cloud's error code.
        code: String,
        /// The cloud's message, with its request id.
        message: String,
    },
    /// It was certainly not carried out, for a passing reason: no connection, or throttling.
    #[error("{0}")]
    NotSent(String),
    /// It may have been carried out.
    #[error("{0}")]
    Doubtful(String),
}

impl CloudError {
    pub(crate) fn has_code(&self, wanted: &str) -> bool {
        matches!(self, Self::Refused { code, .. } if code == wanted)
    }

    /// Whether the call is known to have done nothing.
    pub(crate) fn is_certain(&self) -> bool {
        !matches!(self, Self::Doubtful(_))
    }

    /// A read that fails before a change is sent leaves no doubt about the change.
    pub(crate) fn before_change(self) -> Self {
        match self {
            Self::Doubtful(reason) => Self::NotSent(reason),
            certain => certain,
        }
    }
}

pub(crate) fn refused(code: &str, message: impl Into<String>) -> CloudError {
    CloudError::Refused { code: code.to_owned(), message: message.into() }
}

/// A cloud's own words as one short line, fit for a log or an event.
pub(crate) fn one_line(words: &str, longest: usize) -> String {
    words.chars().take(longest).map(|it| if it.is_control() { ' ' } else { it }).collect()
}
