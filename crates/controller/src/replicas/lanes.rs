//! Limits on the calls in flight, one for each name.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, Weak};

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::lock;

pub struct Lanes {
    width: usize,
    in_use: Mutex<HashMap<String, Weak<Semaphore>>>,
}

impl Lanes {
    pub fn new(width: usize) -> Self {
        Self { width, in_use: Mutex::default() }
    }

    /// Waits for a place in a lane, which is kept until the result is dropped.
    pub async fn enter(&self, name: String) -> Option<OwnedSemaphorePermit> {
        self.lane(name).acquire_owned().await.ok()
    }

    fn lane(&self, name: String) -> Arc<Semaphore> {
        let mut in_use = lock(&self.in_use);
        if let Some(lane) = in_use.get(&name).and_then(Weak::upgrade) {
            return lane;
        }
        if in_use.len() == in_use.capacity() {
            in_use.retain(|_, lane| lane.strong_count() > 0);
        }
        let lane = Arc::new(Semaphore::new(self.width));
        in_use.insert(name, Arc::downgrade(&lane));
        lane
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    #[tokio::test]
    async fn a_full_lane_holds_up_only_its_own_calls() {
        let lanes = Lanes::new(1);
        let enter = |name: &str| lanes.enter(name.into()).now_or_never();
        let first = enter("slow");
        assert!(first.is_some() && enter("slow").is_none() && enter("quick").is_some());
        drop(first);
        assert!(enter("slow").is_some());
    }
}
