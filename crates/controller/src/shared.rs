//! One read for all who ask the same thing.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::OnceCell;
use tokio::time::Instant;

use crate::lock;

/// Results by their questions, failures included, so that a source in trouble is not pressed.
pub struct Shared<K, V> {
    /// The longest that anybody reuses a result.
    lifetime: Duration,
    state: Mutex<State<K, V>>,
}

struct State<K, V> {
    reads: HashMap<K, Arc<Read<V>>>,
    purged_at: Instant,
}

struct Read<V> {
    began: Instant,
    result: OnceCell<V>,
}

impl<K: Hash + Eq, V: Clone> Shared<K, V> {
    pub fn new(lifetime: Duration) -> Self {
        let state = State { reads: HashMap::new(), purged_at: Instant::now() };
        Self { lifetime, state: Mutex::new(state) }
    }

    /// The result of a read that is under way or began within `max_age`; otherwise that of `read`.
    pub async fn get(&self, key: K, max_age: Duration, read: impl Future<Output = V>) -> V {
        let shared = self.join(key, max_age.min(self.lifetime), Instant::now());
        shared.result.get_or_init(|| read).await.clone()
    }

    /// Forgets a result that has proved useless, unless its read began within `min_age`.
    pub fn doubt(&self, key: &K, min_age: Duration) {
        let reads = &mut lock(&self.state).reads;
        if reads.get(key).is_some_and(|read| read.began.elapsed() >= min_age) {
            reads.remove(key);
        }
    }

    fn join(&self, key: K, max_age: Duration, now: Instant) -> Arc<Read<V>> {
        let is_usable = |read: &Arc<Read<V>>, max_age| {
            let is_under_way = !read.result.initialized() && Arc::strong_count(read) > 1;
            is_under_way || now - read.began < max_age
        };
        let mut state = lock(&self.state);
        if now - state.purged_at >= self.lifetime {
            state.reads.retain(|_, read| is_usable(read, self.lifetime));
            state.purged_at = now;
        }
        if let Some(read) = state.reads.get(&key).filter(|read| is_usable(read, max_age)) {
            return read.clone();
        }
        let read = Arc::new(Read { began: now, result: OnceCell::new() });
        state.reads.insert(key, read.clone());
        read
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    const SECOND: Duration = Duration::from_secs(1);

    #[test]
    fn a_read_is_shared_while_it_runs_and_then_while_it_is_fresh() {
        let (shared, start) = (Shared::<&str, u32>::new(5 * SECOND), Instant::now());
        let first = shared.join("a", SECOND, start);
        let joins = |key, max_age: u32, after: u32| {
            Arc::ptr_eq(&first, &shared.join(key, max_age * SECOND, start + after * SECOND))
        };
        assert!(joins("a", 1, 3) && !joins("b", 1, 3));
        first.result.set(7).unwrap();
        assert!(joins("a", 4, 3) && !joins("a", 1, 3));
    }

    #[tokio::test]
    async fn a_doubted_result_is_read_again_unless_it_is_new() {
        let (hour, shared) = (3600 * SECOND, Shared::<&str, u32>::new(3600 * SECOND));
        let get = |fresh| shared.get("a", hour, async move { fresh });
        assert_eq!(get(1).await, 1);
        shared.doubt(&"a", hour);
        assert_eq!(get(2).await, 1);
        shared.doubt(&"a", Duration::ZERO);
        assert_eq!(get(3).await, 3);
    }

    #[tokio::test]
    async fn a_read_that_its_first_asker_gives_up_is_made_by_the_next() {
        let shared = Shared::<&str, u32>::new(SECOND);
        let mut first = Box::pin(shared.get("a", SECOND, std::future::pending()));
        let mut second = Box::pin(shared.get("a", SECOND, async { 2 }));
        assert!((&mut first).now_or_never().is_none() && (&mut second).now_or_never().is_none());
        drop(first);
        assert_eq!(second.await, 2);
    }

    #[test]
    fn old_results_are_forgotten() {
        let (shared, start) = (Shared::<u32, u32>::new(5 * SECOND), Instant::now());
        (0..100).for_each(|key| drop(shared.join(key, SECOND, start + key * SECOND)));
        assert!(lock(&shared.state).reads.len() <= 10);
    }
}
