//! The invariant that holds in the end: once the faults stop, everything settles.

use std::time::Duration;

use bellows_model::{Key, Pod, Workload, keys};
use bellows_pools::Kind;
use serde_json::json;

use super::cloud::Group;
use super::record::Invariant;
use super::storm::Storm;
use super::story::{FINAL_WEB_REPLICAS, SOLO, WEB};

/// Enough for a leader's clock to make up for its jumps, and for every timeout of a story.
const PATIENCE: Duration = Duration::from_hours(2);
/// How long nothing at all must happen. It is longer than the time for which a node is unneeded.
const STILLNESS: Duration = Duration::from_secs(90);

impl Storm {
    /// Runs until `unrest` finds nothing and all is still.
    pub fn await_rest(&mut self, unrest: fn(&Self) -> Option<String>) {
        let deadline = self.now() + PATIENCE;
        while self.record.failure.is_none() {
            let steps = self.eventful_steps;
            self.pass(STILLNESS);
            let is_still = self.eventful_steps == steps;
            match unrest(self).or_else(|| (!is_still).then(|| "it never comes to rest".into())) {
                None => return,
                Some(detail) if self.now() >= deadline => self.fail(Invariant::Settles, detail),
                Some(_) => {}
            }
        }
    }

    pub fn unserved_work(&self) -> Option<String> {
        let cluster = &self.world.cluster;
        let mut pods = cluster.pods().map(|(_, pod)| pod);
        if let Some(pod) =
            pods.find(|pod| !pod.ready && !pod.is_fixture() && !self.is_shut_out(pod))
        {
            return Some(format!("{} does not run", pod.key()));
        }
        // Clients release a claim some time after its answer, so one that stays has none.
        if let Some((claim, _)) = self.mirror.all_seen(Kind::Claim).next() {
            return Some(format!("{claim} has no answer"));
        }
        let mut deployments = cluster.workloads(bellows_model::Kind::Deployment);
        if let Some(web) =
            deployments.find(|it| *it.key.name == *WEB && it.replicas != FINAL_WEB_REPLICAS)
        {
            return Some(format!("{WEB} has {} replicas", web.replicas));
        }
        self.unfinished_business()
    }

    /// Whether a pod waits because every group whose machines could take it is at its maximum.
    fn is_shut_out(&self, pod: &Pod) -> bool {
        let is_solo = pod.labels.get("app").is_some_and(|app| **app == *SOLO);
        let could_take = |group: &&Group| {
            (*group.offer.spec.id == *SOLO) == is_solo
                && pod.shape.requests.cpu < group.offer.blueprint.allocatable.cpu
        };
        let mut groups = self.provider.groups.values().filter(could_take);
        pod.node.is_none() && groups.all(|group| group.size() == group.offer.spec.max)
    }

    fn unfinished_business(&self) -> Option<String> {
        let mut nodes = self.world.cluster.nodes().map(|(_, node)| node);
        let marked =
            nodes.find(|it| it.is_closing() || it.taint(keys::DELETION_CANDIDATE).is_some());
        if let Some(node) = marked {
            return Some(format!("{} is left with {:?}", node.name, node.taints));
        }
        let mut machines = self.provider.groups.values().flat_map(Group::machines);
        if let Some(machine) = machines.find(|it| self.world.cluster.node_named(&it.id).is_none()) {
            return Some(format!("{} is left without a Node", machine.id));
        }
        self.store.state.as_ref().map(|state| format!("{state} is left in the store"))
    }

    /// Takes away all workloads and bare pods, and empties or deletes each pool.
    pub fn end_work(&mut self) {
        self.log("the work ends");
        self.statuses.are_deleted = true;
        let cluster = &self.world.cluster;
        let deployments: Vec<_> =
            cluster.workloads(bellows_model::Kind::Deployment).cloned().collect();
        let bare: Vec<Key> =
            cluster.pods().filter(|it| it.1.owner.is_none()).map(|it| it.1.key()).collect();
        let pools: Vec<Key> =
            self.mirror.all_seen(Kind::Pool).map(|(key, _)| key.clone()).collect();
        for deployment in deployments {
            self.world.set_workload(Workload { replicas: 0, ..deployment });
        }
        bare.iter().for_each(|pod| self.world.end_pod(pod));
        for pool in pools {
            if self.weather.dice.chance(0.5) {
                self.world.discard(Kind::Pool, &pool);
            } else {
                let empty = json!({"spec": {"replicas": 0, "autoscaling": null}});
                self.world.patch(Kind::Pool, &pool, &empty).expect("the pool exists");
            }
        }
        self.empty_tap();
    }

    pub fn leftover(&self) -> Option<String> {
        let mut parts = [Kind::Sandbox, Kind::Vm, Kind::Pod]
            .into_iter()
            .flat_map(|it| self.mirror.all_seen(it));
        if let Some((key, seen)) = parts.next() {
            return Some(format!("the {:?} {key} is left", seen.identity().0));
        }
        let mut groups = self.provider.groups.iter();
        if let Some((id, group)) = groups.find(|(_, it)| it.size() > it.offer.spec.min) {
            return Some(format!("{id} is left with {} machines", group.size()));
        }
        self.unfinished_business()
    }
}
