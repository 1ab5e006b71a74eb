//! Calls to the cloud: so many at once, and never so that one group holds up another.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use bellows_cloud::{CloudError, Provider};
use bellows_engine::{Event, Outcome};
use bellows_model::{Human, Name};
use tokio::sync::Semaphore;
use tokio::time::timeout;

use crate::api::{ApiError, Fence};
use crate::lock;

const READS_AT_ONCE: usize = 16;
const RETRIES_AT_ONCE: usize = 8;
const ORDERS_AT_ONCE: usize = 16;
const RELEASES_AT_ONCE: usize = 8;
/// A read that takes longer gives its place to the next, and its group joins the failing ones.
const SLOW: Duration = Duration::from_secs(2);
/// The most reads in flight, slow ones included.
const ALL_READS_AT_ONCE: usize = 128;
/// Each request has a deadline of its provider's. This one is for a call that makes several.
const DEADLINE: Duration = Duration::from_secs(120);

pub struct Cloud {
    provider: Arc<dyn Provider>,
    fence: Fence,
    reads: Semaphore,
    /// For the groups whose last read failed or was slow.
    retries: Semaphore,
    all_reads: Semaphore,
    orders: Semaphore,
    releases: Semaphore,
    failing: Mutex<HashSet<Name>>,
    /// A provider may read a size and then write another, so a group gets one change at a time.
    turns: Mutex<HashMap<Name, Arc<Semaphore>>>,
}

impl Cloud {
    pub fn new(provider: Arc<dyn Provider>, fence: Fence) -> Self {
        Self {
            provider,
            fence,
            reads: Semaphore::new(READS_AT_ONCE),
            retries: Semaphore::new(RETRIES_AT_ONCE),
            all_reads: Semaphore::new(ALL_READS_AT_ONCE),
            orders: Semaphore::new(ORDERS_AT_ONCE),
            releases: Semaphore::new(RELEASES_AT_ONCE),
            failing: Mutex::default(),
            turns: Mutex::default(),
        }
    }

    pub async fn discover(&self) -> Event {
        let result = in_time(self.provider.groups()).await.map_err(|it| it.to_string());
        Event::Discovered { result, gpu_label: self.provider.gpu_label() }
    }

    pub async fn list(&self, group: Name) -> Event {
        Event::Listed { result: self.read(&group, self.provider.list(&group)).await, group }
    }

    pub async fn describe(&self, group: Name) -> Event {
        Event::Described { result: self.read(&group, self.provider.describe(&group)).await, group }
    }

    pub async fn grow(&self, group: &Name, count: u32) -> Outcome {
        self.change(group, &self.orders, self.provider.grow(group, count)).await
    }

    pub async fn release(&self, group: &Name, instances: &[Name]) -> Outcome {
        self.change(group, &self.releases, self.provider.release(group, instances)).await
    }

    async fn read<T>(
        &self,
        group: &Name,
        call: impl Future<Output = Result<T, CloudError>>,
    ) -> Result<T, String> {
        let is_failing = lock(&self.failing).contains(group);
        let place = if is_failing { &self.retries } else { &self.reads }.acquire().await;
        let _counted = self.all_reads.acquire().await;
        let mut call = std::pin::pin!(in_time(call));
        let prompt = timeout(SLOW, &mut call).await;
        if matches!(prompt, Ok(Ok(_))) {
            lock(&self.failing).remove(group);
        } else {
            lock(&self.failing).insert(group.clone());
        }
        let result = match prompt {
            Ok(result) => result,
            Err(_) => {
                drop(place);
                call.await
            }
        };
        result.map_err(|error| error.to_string())
    }

    async fn change(
        &self,
        group: &Name,
        lane: &Semaphore,
        call: impl Future<Output = Result<(), CloudError>>,
    ) -> Outcome {
        let new = || Arc::new(Semaphore::new(1));
        let turn = lock(&self.turns).entry(group.clone()).or_insert_with(new).clone();
        let _places = (turn.acquire().await, lane.acquire().await);
        if !self.fence.is_open() {
            return Outcome::NotSent(ApiError::NotLeading.to_string());
        }
        // A call of several requests is dropped when the Lease lapses between two of them.
        let result = self.fence.guard(in_time(call)).await;
        match result.unwrap_or_else(|lapsed| Err(CloudError::Doubtful(lapsed.to_string()))) {
            Ok(()) => Outcome::Done,
            Err(CloudError::Refused { code, message }) => Outcome::Refused { code, message },
            Err(CloudError::NotSent(reason)) => Outcome::NotSent(reason),
            Err(CloudError::Doubtful(reason)) => Outcome::Doubtful(reason),
        }
    }
}

async fn in_time<T>(call: impl Future<Output = Result<T, CloudError>>) -> Result<T, CloudError> {
    let late = |_| CloudError::Doubtful(format!("the cloud took over {}", Human(DEADLINE)));
    timeout(DEADLINE, call).await.map_err(late)?
}
