//! Telling the pods that keep an otherwise unneeded node why they do.

use std::mem::{Discriminant, discriminant};

use bellows_model::{Key, NodeId};
use bellows_nodes::{Blocker, Keep};
use rustc_hash::FxHashMap;

use crate::Engine;
use crate::notice::News;

/// The kind of reason that each pod was last told.
pub(super) type Told = FxHashMap<Key, Discriminant<Blocker>>;

impl Engine {
    pub(super) fn explain_blockers(&mut self, kept: &[(NodeId, Keep)]) {
        let mut told = Told::default();
        for (node, keep) in kept {
            let Keep::Blocked(key, blocker) = keep else { continue };
            let is_news = self.shrink.told.get(key) != Some(&discriminant(blocker));
            told.insert(key.clone(), discriminant(blocker));
            let found = self.cluster.pod_named(key).zip(self.cluster.node(*node));
            if let Some(((_, pod), node)) = found.filter(|_| is_news) {
                let (node, blocker) = (node.name.clone(), blocker.clone());
                self.out.tell(pod, News::KeepsNode { node, blocker });
            }
        }
        self.shrink.told = told;
    }
}
