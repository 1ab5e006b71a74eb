//! Asking again, while a stream is open, whether it may stay so.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::Duration;

use futures::FutureExt;
use futures::future::{BoxFuture, Shared, WeakShared};
use tokio::time::{Instant, sleep};

use crate::lock;
use crate::refusal::Result;

/// Between checks of a key or a signed URL, which people revoke and then watch.
pub const REVOCATION_PAUSE: Duration = Duration::from_secs(2);
/// An open stream outlives a short outage of the API server, and no more.
const LONGEST_DOUBT: Duration = Duration::from_secs(30);

type Watch = BoxFuture<'static, ()>;

/// The rechecks under way. Each runs for as long as some stream waits on it.
#[derive(Default)]
pub struct Rechecks(Mutex<HashMap<String, WeakShared<Watch>>>);

impl Rechecks {
    /// Joins the watch of this subject, or starts `watch` if there is none.
    pub fn share(&self, subject: String, watch: Watch) -> Shared<Watch> {
        let mut all = lock(&self.0);
        let running = all.get(&subject).and_then(WeakShared::upgrade);
        if let Some(running) = running.filter(|it| it.peek().is_none()) {
            return running;
        }
        if all.len() == all.capacity() {
            all.retain(|_, watch| watch.upgrade().is_some());
        }
        let watch = watch.shared();
        all.extend(watch.downgrade().map(|weak| (subject, weak)));
        watch
    }
}

/// Ends once the answer is no, or has long been unknown.
pub async fn until_refused<F: Future<Output = Result<bool>>>(
    pause: Duration,
    is_allowed: impl Fn() -> F,
) {
    let mut confirmed = Instant::now();
    while confirmed.elapsed() < LONGEST_DOUBT {
        sleep(pause).await;
        match is_allowed().await {
            Ok(true) => confirmed = Instant::now(),
            Ok(false) => return,
            Err(_) => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

    use futures::future::{join_all, pending};

    use super::*;

    #[tokio::test]
    async fn streams_of_one_subject_share_their_reads() {
        let (rechecks, reads) = (Rechecks::default(), Arc::new(AtomicUsize::new(0)));
        let stream = |subject: &str| {
            let reads = reads.clone();
            let read = async move {
                reads.fetch_add(1, Relaxed);
            };
            rechecks.share(subject.to_owned(), read.boxed())
        };
        let lingering = stream("a");
        let streams = ["a", "a", "b", "a", "b"].map(stream);
        join_all(streams).await;
        assert_eq!(reads.load(Relaxed), 2);

        stream("a").await;
        assert_eq!(reads.load(Relaxed), 3, "an old refusal does not stand for a new stream");
        drop(lingering);
    }

    #[test]
    fn watches_that_nobody_waits_on_are_forgotten() {
        let rechecks = Rechecks::default();
        for subject in 0..1000 {
            drop(rechecks.share(subject.to_string(), pending().boxed()));
        }
        assert!(lock(&rechecks.0).len() < 10);
    }
}
