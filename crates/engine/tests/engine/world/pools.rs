//! Sandbox pools as the node planner meets them: pods with an owner each, and sandboxes to win.

use std::collections::BTreeMap;
use std::sync::Arc;

use bellows_engine::Loss;
use bellows_model::{Key, Kind, Name, Owner, Pod, SafeToEvict, keys};

use super::{PodBuilder, World};

#[derive(Clone, Debug, PartialEq)]
pub enum Hold {
    Claim(Name),
    Drain,
}

#[derive(Default)]
pub struct Pools {
    wanted: BTreeMap<Name, (PodBuilder, usize)>,
    /// By sandbox. The others are free.
    pub holds: BTreeMap<Name, Hold>,
    made: u32,
}

impl World {
    /// Makes or scales a pool.
    pub fn pool(&mut self, pool: &str, size: usize, pod: PodBuilder) {
        self.pools.wanted.insert(pool.into(), (pod, size));
        self.fill_pools();
    }

    /// Adds one more sandbox to a pool, which already runs on a node.
    pub fn warm(&mut self, node: &str, pool: &str, pod: PodBuilder) -> Name {
        let name = self.start_sandbox(pool, pod.clone().on(node));
        self.pools.wanted.entry(pool.into()).or_insert((pod, 0)).1 += 1;
        name
    }

    /// Creates a sandbox that nothing replaces. Its pod has its name.
    pub fn start_sandbox(&mut self, pool: &str, pod: PodBuilder) -> Name {
        self.pools.made += 1;
        let name = Name::from(format!("{pool}-{}", self.pools.made));
        let (kind, uid) = ("OSGymSandbox".into(), format!("sandbox {name}").into());
        let owner = Arc::new(Owner { kind, name: name.clone(), uid, built_in: false });
        let pod = pod.named(&name).label(keys::SANDBOX, &name).label(keys::POOL, pool);
        self.create(
            pod.with(|pod| (pod.owner, pod.safe_to_evict) = (Some(owner), SafeToEvict::Yes)),
        )
    }

    /// Binds a sandbox, and leaves its pod without the annotation that says so.
    #[track_caller]
    pub fn claim(&mut self, sandbox: &str, claim: &str) {
        assert_eq!(self.pools.holds.insert(sandbox.into(), Hold::Claim(claim.into())), None);
    }

    pub(super) fn win(&mut self, sandboxes: &[Key]) -> Result<(), Loss> {
        for sandbox in sandboxes {
            if let Some(Hold::Claim(claim)) = self.pools.holds.get(&sandbox.name) {
                return Err(Loss::Claimed { sandbox: sandbox.clone(), claim: claim.clone() });
            }
        }
        self.pools.holds.extend(sandboxes.iter().map(|it| (it.name.clone(), Hold::Drain)));
        Ok(())
    }

    /// Whether a pod runs a sandbox that a claim holds or could bind.
    pub(super) fn is_claimable(&self, pod: &Pod) -> bool {
        pod.sandbox().is_some_and(|it| self.pools.holds.get(&it.name) != Some(&Hold::Drain))
    }

    /// Idle sandboxes on a closing node do not count, so they are replaced at once.
    pub(super) fn fill_pools(&mut self) {
        for (pool, (pod, size)) in self.pools.wanted.clone() {
            let is_closing = |name: &Name| {
                let node = self.cluster.node_named(name);
                node.is_none_or(|(_, it)| it.is_closing() || self.settings.nodes.is_interrupted(it))
            };
            let counts = |pod: &&Pod| match self.pools.holds.get(&pod.name) {
                Some(hold) => *hold != Hold::Drain,
                None => !pod.node.as_ref().is_some_and(is_closing),
            };
            let pods = self.cluster.pods_labelled(keys::POOL, &pool).filter(counts);
            let is_free = |pod: &Pod| !self.pools.holds.contains_key(&pod.name);
            let mut pods: Vec<_> = pods.map(|it| (is_free(it), it.created, it.key())).collect();
            pods.sort();
            for _ in pods.len()..size {
                self.start_sandbox(&pool, pod.clone());
            }
            for (_, _, key) in pods.iter().skip(size) {
                self.delete(Kind::Pod, key);
            }
        }
    }
}
