//! Saying why a pod still waits.

use std::hash::{BuildHasher, Hash, Hasher};
use std::mem::discriminant;
use std::sync::Arc;

use bellows_model::Name;
use bellows_nodes::{Limit, Obstacle, Refusal, Unplaced};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::notice::News;
use crate::{Counter, Engine};

/// What has been said, so that it is said once. Pods go by their UIDs.
#[derive(Debug, Default)]
pub(super) struct Told {
    refusals: FxHashMap<Name, u64>,
    pub(super) disputes: FxHashSet<Name>,
    node_limit: bool,
}

impl Engine {
    /// Tells each pod why nothing is bought for it, whenever that changes.
    pub(crate) fn explain_refusals(&mut self, refusals: Vec<Refusal>) {
        let (mut told, mut node_limit) = (FxHashMap::default(), None);
        self.growth.refusals.clear();
        for Refusal { pods, why } in refusals {
            let (gist, why) = (gist(&why), Arc::new(why));
            let mut is_news = false;
            for pod in pods.iter().filter_map(|pod| self.cluster.pod(*pod)) {
                self.growth.refusals.insert(pod.uid.clone(), why.clone());
                told.insert(pod.uid.clone(), gist);
                if self.growth.told.refusals.get(&pod.uid) != Some(&gist) && !pod.is_virtual() {
                    self.out.tell(pod, News::NotTriggered(why.clone()));
                    is_news = true;
                }
            }
            for limit in limits(&why) {
                match limit {
                    Limit::Nodes(most) => node_limit = Some(*most),
                    Limit::NodesAtOnce(_) => self.growth.pacer.stir(self.now),
                    Limit::Cores(_) if is_news => self.out.count(skipped("CpuResourceLimit"), 1),
                    Limit::Memory(_) if is_news => {
                        self.out.count(skipped("MemoryResourceLimit"), 1)
                    }
                    Limit::HourlyCost(_) if is_news => {
                        self.out.count(skipped("HourlyCostLimit"), 1)
                    }
                    _ => {}
                }
            }
        }
        if let Some(most) = node_limit.filter(|_| !self.growth.told.node_limit) {
            self.out.announce(News::NodeLimitReached(most));
        }
        (self.growth.told.refusals, self.growth.told.node_limit) = (told, node_limit.is_some());
    }
}

fn skipped(limit: &'static str) -> Counter {
    Counter::Skipped("up", limit)
}

fn limits(why: &Unplaced) -> impl Iterator<Item = &Limit> {
    obstacles(why).filter_map(|obstacle| match obstacle {
        Obstacle::Limit(limit) => Some(limit),
        _ => None,
    })
}

fn obstacles(why: &Unplaced) -> impl Iterator<Item = &Obstacle> {
    let groups = match why {
        Unplaced::NoGroup(groups) => &groups[..],
        Unplaced::Unmodelled(_) => &[],
    };
    groups.iter().map(|(_, obstacle)| obstacle)
}

/// A digest of the kinds of obstacle, without numbers that change by the second.
fn gist(why: &Unplaced) -> u64 {
    let mut digest = FxBuildHasher.build_hasher();
    for obstacle in obstacles(why) {
        discriminant(obstacle).hash(&mut digest);
        match obstacle {
            Obstacle::Misfit(misfit) => discriminant(misfit).hash(&mut digest),
            Obstacle::Hold(hold) => discriminant(hold).hash(&mut digest),
            Obstacle::Limit(limit) => discriminant(limit).hash(&mut digest),
            _ => {}
        }
    }
    digest.finish()
}
