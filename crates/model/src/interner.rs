//! One shared copy of each distinct value.

use std::hash::Hash;
use std::sync::Arc;

use rustc_hash::FxHashSet;

/// Hands out the copy it already holds of an equal value, and forgets those that nobody uses.
#[derive(Debug)]
pub(crate) struct Interner<T: ?Sized> {
    values: FxHashSet<Arc<T>>,
    purge_at: usize,
}

const FIRST_PURGE: usize = 64;

impl<T: ?Sized> Default for Interner<T> {
    fn default() -> Self {
        Self { values: FxHashSet::default(), purge_at: FIRST_PURGE }
    }
}

impl<T: ?Sized + Eq + Hash> Interner<T> {
    /// Points `value` at the shared copy.
    pub(crate) fn share(&mut self, value: &mut Arc<T>) {
        if let Some(shared) = self.values.get(value) {
            *value = Arc::clone(shared);
            return;
        }
        // Purging at every doubling keeps its cost constant per value.
        if self.values.len() >= self.purge_at {
            self.values.retain(|value| Arc::strong_count(value) > 1);
            self.purge_at = (self.values.len() * 2).max(FIRST_PURGE);
        }
        self.values.insert(Arc::clone(value));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_in_use_stay_shared_while_the_rest_are_forgotten() {
        let mut pool = Interner::default();
        let (mut first, mut second) = (Arc::new(-1), Arc::new(-1));
        pool.share(&mut first);
        (0..10_000).for_each(|number| pool.share(&mut Arc::new(number)));
        pool.share(&mut second);
        assert!(Arc::ptr_eq(&first, &second));
        assert!(pool.values.len() <= FIRST_PURGE);
    }
}
