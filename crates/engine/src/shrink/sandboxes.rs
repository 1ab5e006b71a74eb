//! Winning a node's sandboxes from the claims that could still bind them.
//!
//! A claimed sandbox's pod is annotated only some moments after the bind, so the pod cannot tell
//! whether it may go. A compare-and-swap on the sandbox can, since a bind makes one too.

use bellows_model::{Name, Pod};

use super::Abort;
use super::removal::{Removal, Stage};
use crate::{Effect, Engine, Loss};

/// How often the calls may fail before the removal is undone.
const MOST_FAILURES: u32 = 2;

impl Removal {
    /// Whether a pod runs a sandbox that this removal has yet to win.
    pub(super) fn must_win(&self, pod: &Pod) -> bool {
        pod.sandbox().is_some() && !self.won.contains(&pod.uid)
    }
}

impl Engine {
    /// The stage that wins the sandboxes among these pods and then leads to `then`, or else `then`.
    /// It takes in the pods that are never evicted too, since they end with the machine.
    pub(super) fn win_sandboxes(
        &mut self,
        removal: &mut Removal,
        pods: &[Pod],
        then: Stage,
    ) -> Stage {
        let pods: Vec<&Pod> = pods.iter().filter(|pod| removal.must_win(pod)).collect();
        if pods.is_empty() {
            return then;
        }
        let mut sandboxes: Vec<_> = pods.iter().filter_map(|pod| pod.sandbox()).collect();
        sandboxes.sort();
        sandboxes.dedup();
        removal.waiting = true;
        self.out.push(Effect::Win { node: removal.node.clone(), sandboxes, at: self.now });
        Stage::Winning { pods: pods.iter().map(|pod| pod.uid.clone()).collect(), then: then.into() }
    }

    pub(crate) fn won(&mut self, node: &Name, result: Result<(), Loss>) {
        let Some(mut removal) = self.shrink.removals.remove(node) else { return };
        removal.waiting = false;
        match std::mem::replace(&mut removal.stage, Stage::Checking(None)) {
            Stage::Winning { pods, then } => match result {
                Ok(()) => {
                    removal.won.extend(pods);
                    removal.stage = *then;
                }
                Err(Loss::Failed(_)) if removal.retry.failures < MOST_FAILURES => {
                    removal.try_again(self.now);
                }
                Err(loss) => self.abort(&mut removal, Abort::Lost(loss)),
            },
            other => removal.stage = other,
        }
        self.shrink.removals.insert(node.clone(), removal);
        self.stir_removals();
    }
}
