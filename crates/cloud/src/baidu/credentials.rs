//! Keys that may be temporary, and are read anew for each request.

use std::path::PathBuf;
use std::sync::Mutex;

use secrecy::SecretString;

use super::config;
use super::signature::Keys;
use crate::json::Fields;
use crate::{config_file, lock};

#[derive(Clone, Debug)]
pub(super) struct Credentials {
    pub keys: Keys,
    /// What STS issues with temporary keys.
    pub token: Option<SecretString>,
}

impl Credentials {
    pub fn from_fields(fields: Fields<'_>) -> Result<Self, String> {
        let token = match fields.text("SessionToken")?.trim() {
            "" => None,
            _ => Some(config::identifier(fields, "SessionToken", "a SessionToken")?.into()),
        };
        Ok(Self { keys: config::keys(fields)?, token })
    }
}

#[derive(Debug)]
pub(super) enum Source {
    Fixed(Keys),
    File(PathBuf, Mutex<LastRead>),
}

#[derive(Debug)]
pub(super) struct LastRead {
    good: Credentials,
    has_failed: bool,
}

impl Source {
    pub fn file(path: PathBuf, first: Credentials) -> Self {
        Self::File(path, Mutex::new(LastRead { good: first, has_failed: false }))
    }

    /// A file that is caught half written leaves the last good keys in use.
    pub fn current(&self) -> Credentials {
        let (path, last) = match self {
            Self::Fixed(keys) => return Credentials { keys: keys.clone(), token: None },
            Self::File(path, last) => (path, last),
        };
        let mut last = lock(last);
        let read = config_file::read(path)
            .and_then(|json| Credentials::from_fields(config::object(&json)?));
        match read {
            Ok(good) => *last = LastRead { good, has_failed: false },
            Err(_) if last.has_failed => {}
            Err(problem) => {
                last.has_failed = true;
                tracing::warn!("keeping the keys last read from {}: {problem}", path.display());
            }
        }
        last.good.clone()
    }
}
