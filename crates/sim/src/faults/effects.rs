//! The engine's calls, with the preconditions that the controller gives them.

use bellows_engine::{Effect, Event, Eviction, Inspection, Loss, NodeEdit, Outcome};
use bellows_model::{Key, Name, keys};

use super::calls::{Caller, Sort, Trouble};
use super::record::Deed;
use super::storm::Storm;

/// The ConfigMap that holds the engine's state.
#[derive(Default)]
pub struct Store {
    pub state: Option<String>,
    version: u64,
    /// Whether a dead leader's write has landed since the present one read it.
    is_overtaken: bool,
}

impl Store {
    pub fn open(&mut self) -> Option<String> {
        self.is_overtaken = false;
        self.state.clone()
    }
}

fn flat<T>(answer: Result<Result<T, String>, Trouble>) -> Result<T, String> {
    answer.map_err(Trouble::text).flatten()
}

fn outcome(answer: Result<(), Trouble>) -> Outcome {
    match answer {
        Ok(()) => Outcome::Done,
        Err(Trouble::Refused) => Outcome::Refused { code: "Quota".into(), message: "no".into() },
        Err(trouble @ Trouble::Throttled) => Outcome::NotSent(trouble.text()),
        Err(trouble @ Trouble::TimedOut) => Outcome::Doubtful(trouble.text()),
    }
}

impl Storm {
    pub fn dispatch(&mut self, effect: Effect) {
        match effect {
            Effect::List { group } => self.ask(
                (Sort::Poll, format!("list {group}")),
                group,
                |storm, group, _| storm.list(group),
                |group, answer| Event::Listed { group, result: answer.map_err(Trouble::text) },
            ),
            Effect::Describe { group } => self.ask(
                (Sort::Poll, format!("describe {group}")),
                group,
                |storm, group, _| storm.world.cloud.describe(group),
                |group, answer| Event::Described { group, result: flat(answer) },
            ),
            Effect::Save(state) => self.ask(
                (Sort::Other, format!("save {}", state.as_deref().unwrap_or("nothing"))),
                (state, self.store.version, self.life),
                |storm, (state, version, life), caller| storm.save(state, *version, *life, caller),
                |_, answer| Event::Saved(flat(answer)),
            ),
            Effect::Order { order, group, count } => {
                self.leader().is_about_to_order = true;
                self.ask(
                    (Sort::Order, format!("order {count} of {group}")),
                    (self.life, order, group, count),
                    |storm, (life, order, group, count), _| {
                        storm.order((*life, *order), group, *count)
                    },
                    |(_, order, ..), answer| Event::Ordered { order, outcome: outcome(answer) },
                );
            }
            Effect::Release { group, instances } => self.ask(
                (Sort::Release, format!("release {instances:?}")),
                (group, instances),
                |storm, (group, all), _| all.iter().for_each(|it| storm.release(group, it)),
                |(_, instances), answer| Event::Released { instances, outcome: outcome(answer) },
            ),
            Effect::EditNode { node, edit, .. } => self.ask(
                (Sort::Other, format!("edit {node}: {edit:?}")),
                (self.mirror.node_version(&node), node, edit),
                |storm, (read, node, edit), caller| storm.edit_node(node, edit, read, caller),
                |(_, node, edit), answer| Event::NodeEdited { node, edit, result: flat(answer) },
            ),
            Effect::Inspect { node } => self.ask(
                (Sort::Other, format!("inspect {node}")),
                node,
                |storm, node, _| storm.inspect(node),
                |node, answer| Event::Inspected { node, result: answer.map_err(Trouble::text) },
            ),
            Effect::Win { node, sandboxes, at } => self.ask(
                (Sort::Other, format!("win the sandboxes on {node}")),
                (node, sandboxes, at),
                |storm, (_, sandboxes, at), _| {
                    storm.world.win(sandboxes, *at).inspect(|()| storm.count(Deed::SandboxesWon))
                },
                |(node, ..), answer| {
                    let result = answer.map_err(|it| Loss::Failed(it.text())).flatten();
                    Event::Won { node, result }
                },
            ),
            Effect::Evict { pod, uid, .. } => self.ask(
                (Sort::Other, format!("evict {pod}")),
                (pod, uid),
                |storm, (pod, uid), _| storm.evict(pod, uid),
                |(_, uid), answer| {
                    let result = answer.unwrap_or_else(|it| Eviction::Failed(it.text()));
                    Event::Evicted { uid, result }
                },
            ),
            Effect::Hint { pod, uid, node } => self.ask(
                (Sort::Other, format!("hint {pod} to {node:?}")),
                (pod, uid, node),
                |storm, (pod, uid, node), _| {
                    storm.count(Deed::Hint);
                    storm.world.living_pod(pod, uid).is_some()
                        && storm.world.hint(pod, node.clone())
                },
                |(_, uid, _), answer| Event::Hinted { uid, written: answer.unwrap_or(false) },
            ),
            Effect::Notice(notice) => {
                self.count_if(notice.reason() == "Consolidating", Deed::Consolidation);
                self.log(format_args!("  \"{notice}\""));
            }
            Effect::Discover | Effect::ReportBuffer(..) => {
                unreachable!("no story has a use for it")
            }
        }
    }

    /// A call about something, whose answer becomes an event.
    fn ask<A: Clone + 'static, T: 'static>(
        &mut self,
        (sort, name): (Sort, String),
        about: A,
        act: fn(&mut Self, &A, Caller) -> T,
        event: fn(A, Result<T, Trouble>) -> Event,
    ) {
        let sent = about.clone();
        let act = move |storm: &mut Self, caller| act(storm, &sent, caller);
        self.call(sort, name, act, move |storm, answer| {
            storm.leader().is_about_to_order &= sort != Sort::Order;
            storm.tell(event(about, answer));
        });
    }

    /// A compare-and-swap. A leader that finds another's state starts again from that.
    fn save(
        &mut self,
        state: &Option<String>,
        version: u64,
        life: u64,
        caller: Caller,
    ) -> Result<(), String> {
        let is_foreign = life == self.life && self.store.is_overtaken && self.store.state.is_some();
        if is_foreign {
            self.crash(true, std::time::Duration::from_secs(1));
        }
        if is_foreign || (caller == Caller::IsGone && version != self.store.version) {
            return Err("it has changed".into());
        }
        let is_overtaken = life != self.life;
        self.store = Store { state: state.clone(), version: self.store.version + 1, is_overtaken };
        Ok(())
    }

    fn inspect(&self, node: &Name) -> Option<Box<Inspection>> {
        let version = self.mirror.node_version(node);
        Some(Box::new(Inspection { version, ..*self.world.inspect(node)? }))
    }

    /// `read` is the version that the node had when the call was sent.
    fn edit_node(
        &mut self,
        name: &Name,
        edit: &NodeEdit,
        read: &str,
        caller: Caller,
    ) -> Result<(), String> {
        if matches!(edit, NodeEdit::Mark { .. }) {
            self.ambush(name);
        }
        let (_, node) = self.world.cluster.node_named(name).ok_or("there is no such node")?;
        let current = self.mirror.node_version(name);
        let is_marked = node.taint(keys::TO_BE_DELETED).is_some();
        match edit {
            _ if caller == Caller::IsGone && read != current => return Err("it has changed".into()),
            NodeEdit::Commit { version } if *version != current => {
                return Err("it has changed since it was inspected".into());
            }
            NodeEdit::Unmark if node.committed => return Err("it is committed".into()),
            NodeEdit::Unmark => self.count_if(is_marked, Deed::DrainUndone),
            NodeEdit::Restore => self.count(Deed::CommitmentTakenBack),
            _ => {}
        }
        self.world.edit_node(name, edit)
    }

    fn evict(&mut self, key: &Key, uid: &str) -> Eviction {
        let Some(pod) = self.world.living_pod(key, uid).cloned() else { return Eviction::Accepted };
        let result = self.world.evict(key, uid);
        if result == Eviction::Accepted {
            let cluster = &self.world.cluster;
            let is_covered = cluster.budgets().any(|it| cluster.selects(&it.selector, &pod));
            self.count_if(is_covered, Deed::EvictionUnderBudget);
            self.count(Deed::Eviction);
            self.judge_loss(&pod, "evicted");
        } else {
            self.count(Deed::EvictionRefused);
        }
        result
    }
}
