//! Pods that exist only in the model, and hold seats for those that are to come.

use std::collections::BTreeMap;
use std::ops::Range;

use bellows_model::{Cluster, Key, Kind, Object, Pod, Role, Time};

/// Like pods, by their numbers.
#[derive(Debug, Default)]
pub(super) struct StandIns(BTreeMap<u32, Key>);

impl StandIns {
    /// Makes it one pod like `model` for each number. A real name has no spaces, so `name` clashes
    /// with none.
    pub(super) fn hold(
        &mut self,
        cluster: &mut Cluster,
        name: &str,
        model: &Pod,
        numbers: Range<u32>,
    ) {
        self.keep(cluster, &numbers);
        for number in numbers {
            let key = Key::new(model.namespace.clone(), format!("{name} {number}"));
            let known = cluster.pod_named(&key).map(|(_, pod)| pod.created);
            cluster.apply(Object::Pod(Pod {
                name: key.name.clone(),
                uid: key.to_string().into(),
                created: known.unwrap_or(model.created),
                ..model.clone()
            }));
            self.0.insert(number, key);
        }
    }

    pub(super) fn clear(&mut self, cluster: &mut Cluster) {
        self.keep(cluster, &(0..0));
    }

    pub(super) fn keys(&self) -> impl ExactSizeIterator<Item = &Key> {
        self.0.values()
    }

    fn keep(&mut self, cluster: &mut Cluster, numbers: &Range<u32>) {
        for (_, key) in self.0.extract_if(.., |number, _| !numbers.contains(number)) {
            cluster.remove(Kind::Pod, &key);
        }
    }
}

/// A pod that has the needs of `like`, and no node, owner or past.
pub(super) fn stand_in(like: &Pod, role: Role, now: Time) -> Pod {
    Pod {
        namespace: like.namespace.clone(),
        labels: like.labels.clone(),
        shape: like.shape.clone(),
        claims: like.claims.iter().filter(|claim| !claim.ephemeral).cloned().collect(),
        scale_up_delay: like.scale_up_delay,
        role,
        created: now,
        ..Pod::default()
    }
}
