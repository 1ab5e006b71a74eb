//! Carries out effects. Each sort of call has its own lane, so a flood of one delays no other.

mod buffer;
mod cloud;
pub mod drain;
mod hint;
mod node;
pub mod sandbox;

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use bellows_engine::{BufferStatus, Effect, Event, NodeEdit};
use bellows_model::Key;
use futures::FutureExt;
use tokio::runtime::Handle;
use tokio::sync::{Mutex, Semaphore, mpsc};

pub use self::buffer::report_buffers;
pub use self::cloud::Cloud;
pub use self::hint::{Hintable, Hinter, PodDocument, update_pod};
pub use self::node::{NodeDocument, update_node};
use crate::Error;
use crate::api::Api;
use crate::inbox::{Inbox, Input};
use crate::report::Notifier;
use crate::store::{Store, StoreError};

/// What calls are made with.
pub struct Means {
    pub api: Api,
    pub cloud: Cloud,
    /// `None` in a dry run.
    pub store: Option<Arc<Mutex<Store>>>,
    pub hinter: Hinter,
    /// Whether marking a node cordons it.
    pub cordons: bool,
    pub inbox: Inbox,
}

/// How many calls of each sort may be in flight.
struct Lanes {
    saves: Arc<Semaphore>,
    removals: Arc<Semaphore>,
    evictions: Arc<Semaphore>,
    soft_taints: Arc<Semaphore>,
    hints: Arc<Semaphore>,
}

impl Lanes {
    fn new() -> Self {
        let lane = |width| Arc::new(Semaphore::new(width));
        Self {
            saves: lane(1),
            removals: lane(10),
            evictions: lane(16),
            soft_taints: lane(4),
            hints: lane(32),
        }
    }
}

/// Starts calls from the engine's thread, on the runtime that it was made on.
pub struct Dispatcher {
    means: Arc<Means>,
    lanes: Lanes,
    runtime: Handle,
    notifier: Notifier,
    /// `None` in a dry run.
    buffers: Option<mpsc::UnboundedSender<(Key, BufferStatus)>>,
    unanswered: usize,
}

impl Dispatcher {
    pub fn new(
        means: Means,
        notifier: Notifier,
        buffers: Option<mpsc::UnboundedSender<(Key, BufferStatus)>>,
    ) -> Self {
        let (means, lanes, runtime) = (Arc::new(means), Lanes::new(), Handle::current());
        Self { means, lanes, runtime, notifier, buffers, unanswered: 0 }
    }

    /// How many calls have yet to come back as [`Input::Answer`].
    pub fn unanswered(&self) -> usize {
        self.unanswered
    }

    pub fn note_answer(&mut self) {
        self.unanswered = self.unanswered.saturating_sub(1);
    }

    pub fn dispatch(&mut self, effect: Effect) {
        let (means, lanes) = (self.means.clone(), &self.lanes);
        match effect {
            Effect::Discover => self.poll_cloud(async move { means.cloud.discover().await }),
            Effect::List { group } => self.poll_cloud(async move { means.cloud.list(group).await }),
            Effect::Describe { group } => {
                self.poll_cloud(async move { means.cloud.describe(group).await })
            }
            Effect::Save(state) => {
                self.call(
                    lanes.saves.clone(),
                    async move { Event::Saved(means.save(state).await) },
                );
            }
            Effect::Order { order, group, count } => self.change_cloud(async move {
                Event::Ordered { order, outcome: means.cloud.grow(&group, count).await }
            }),
            Effect::Release { group, instances } => self.change_cloud(async move {
                Event::Released {
                    outcome: means.cloud.release(&group, &instances).await,
                    instances,
                }
            }),
            Effect::EditNode { node, uid, edit } => {
                let (lane, api) = match edit {
                    NodeEdit::Candidate(_) | NodeEdit::NotCandidate => {
                        (&lanes.soft_taints, means.api.in_background())
                    }
                    _ => (&lanes.removals, means.api.clone()),
                };
                self.call(lane.clone(), async move {
                    let change = |it: &mut NodeDocument| it.apply(&edit, means.cordons);
                    let result = update_node(&api, &node, &uid, change).await;
                    Event::NodeEdited { node, edit, result }
                });
            }
            Effect::Inspect { node } => self.call(lanes.removals.clone(), async move {
                let result = drain::inspect(&means.api, &node).await.map_err(|it| it.to_string());
                Event::Inspected { node, result }
            }),
            Effect::Win { node, sandboxes, at } => self.call(lanes.removals.clone(), async move {
                let result = sandbox::win(&means.api, &sandboxes, at).await;
                Event::Won { node, result }
            }),
            Effect::Evict { pod, uid, grace_seconds } => {
                self.call(lanes.evictions.clone(), async move {
                    let api = means.api.in_background();
                    let result = drain::evict(&api, &pod, &uid, grace_seconds).await;
                    Event::Evicted { uid, result }
                });
            }
            Effect::Hint { pod, uid, node } => self.call(lanes.hints.clone(), async move {
                let written = means.hinter.hint(&pod, &uid, node.as_deref()).await;
                Event::Hinted { uid, written }
            }),
            Effect::ReportBuffer(key, status) => {
                if let Some(buffers) = &self.buffers {
                    let _ = buffers.send((key, status));
                }
            }
            Effect::Notice(notice) => self.notifier.publish(&notice),
        }
    }

    fn call(&mut self, lane: Arc<Semaphore>, call: impl Future<Output = Event> + Send + 'static) {
        self.unanswered += 1;
        let in_lane = async move {
            let _place = lane.acquire().await;
            call.await
        };
        self.spawn(in_lane, Input::Answer);
    }

    /// The cloud has lanes of its own.
    fn change_cloud(&mut self, call: impl Future<Output = Event> + Send + 'static) {
        self.unanswered += 1;
        self.spawn(call, Input::Answer);
    }

    /// A shutdown has no need to wait for these.
    fn poll_cloud(&self, call: impl Future<Output = Event> + Send + 'static) {
        self.spawn(call, Input::Seen);
    }

    fn spawn(
        &self,
        call: impl Future<Output = Event> + Send + 'static,
        deliver: fn(Event) -> Input,
    ) {
        let inbox = self.means.inbox.clone();
        let call = Box::pin(call);
        self.runtime.spawn(async move {
            // The engine would wait for ever for the answer of a call that panicked.
            let result = AssertUnwindSafe(call).catch_unwind().await;
            let crashed = |_| Input::Abort(Error::failed("a call crashed"));
            let input = result.map_or_else(crashed, deliver);
            inbox.send(input).await;
        });
    }
}

impl Means {
    async fn save(&self, state: Option<String>) -> Result<(), String> {
        let Some(store) = &self.store else { return Ok(()) };
        let result = store.lock().await.save(state).await;
        if let Err(error @ StoreError::Overtaken(_)) = &result {
            self.inbox.send(Input::Abort(Error::failed(error))).await;
        }
        result.map_err(|error| error.to_string())
    }
}
