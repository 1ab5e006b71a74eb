//! Reads of an object's version that must begin after a plan, shared by all plans that they serve.

use std::sync::Arc;
use std::time::Duration;

use bellows_model::Key;
use bellows_pools::Kind;
use tokio::sync::Mutex;
use tokio::time::Instant;

use crate::api::ApiError;
use crate::shared::Shared;

/// How long an object that nobody asks about is remembered.
const MEMORY: Duration = Duration::from_secs(60);

type Found = Result<Option<String>, ApiError>;
/// When the last read began, and what it found.
type Last = Arc<Mutex<Option<(Instant, Found)>>>;

/// One read of an object is under way at a time, so a burst of binds needs only a few.
pub struct Checks(Shared<(Kind, Key), Last>);

impl Checks {
    pub fn new() -> Self {
        Self(Shared::new(MEMORY))
    }

    /// What a read that began after `since` has found; `read` if there has been none.
    pub async fn version(
        &self,
        object: (Kind, Key),
        since: Instant,
        read: impl Future<Output = Found>,
    ) -> Found {
        let last = self.0.get(object, MEMORY, async { Last::default() }).await;
        let mut last = last.lock().await;
        if let Some((_, found)) = last.as_ref().filter(|(began, _)| *began > since) {
            return found.clone();
        }
        let (began, found) = (Instant::now(), read.await);
        *last = Some((began, found.clone()));
        found
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_read_serves_the_plans_before_it_and_none_after() {
        let (checks, earlier) = (Checks::new(), Instant::now() - Duration::from_secs(1));
        let version = async |since, stored: &str| {
            let (object, read) = ((Kind::Template, Key::new("a", "b")), Ok(Some(stored.into())));
            checks.version(object, since, async { read }).await.unwrap().unwrap()
        };
        assert_eq!(version(earlier, "1").await, "1");
        assert_eq!(version(earlier, "2").await, "1");
        assert_eq!(version(Instant::now(), "2").await, "2");
    }
}
