//! Whether this replica may change anything.

use std::sync::{Arc, Mutex};

use tokio::time::Instant;

use crate::lock;

/// Open for as long as the Lease is certainly held. Clones share their state.
#[derive(Clone)]
pub struct Fence(Arc<Mutex<State>>);

enum State {
    Open,
    OpenUntil(Instant),
    Closed,
}

impl Fence {
    pub fn open() -> Self {
        Self(Arc::new(Mutex::new(State::Open)))
    }

    pub fn closed() -> Self {
        Self(Arc::new(Mutex::new(State::Closed)))
    }

    pub fn open_until(&self, deadline: Instant) {
        *lock(&self.0) = State::OpenUntil(deadline);
    }

    pub fn close(&self) {
        *lock(&self.0) = State::Closed;
    }

    pub fn is_open(&self) -> bool {
        match *lock(&self.0) {
            State::Open => true,
            State::OpenUntil(deadline) => Instant::now() < deadline,
            State::Closed => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn the_fence_closes_by_itself_at_the_deadline() {
        let fence = Fence::closed();
        fence.clone().open_until(Instant::now() + Duration::from_secs(3600));
        assert!(fence.is_open());
        fence.open_until(Instant::now());
        assert!(!fence.is_open());
    }
}
