//! Why a pod waits, and whether one that runs keeps its node.

use bellows_model::{Human, Key, Pod, Time, Verdict};
use bellows_nodes::{Budgets, NodeState, Obstacle, Seat, Unplaced};

use super::{Explanation, Finding, remedies};
use crate::Engine;
use crate::census::Census;
use crate::timing::Alarm;

impl Engine {
    /// `None` if there is no such pod, or it has finished.
    pub fn explain_pod(&self, key: &Key, now: Time) -> Option<Explanation> {
        let (_, pod) = self.cluster.pod_named(key).filter(|(_, pod)| !pod.is_virtual())?;
        let census = self.census(&mut Alarm::at(now));
        Some(match &pod.node {
            _ if pod.deleted.is_some() => Finding::plain("is being deleted").about(&pod.name),
            Some(node) => self.running(&census, pod, node).about(&pod.name),
            None => self.wait(&census, pod).about(&format!("{} is waiting:", pod.name)),
        })
    }

    /// The real pods that have no node.
    pub(crate) fn waiting_pods(&self) -> impl Iterator<Item = &Pod> {
        let unbound = self.cluster.unbound_pods().map(|(_, pod)| pod);
        unbound.filter(|pod| !pod.is_virtual() && pod.deleted.is_none())
    }

    /// The cause on one line.
    pub(crate) fn why_waiting(&self, census: &Census, pod: &Pod) -> String {
        match self.growth.refusals.get(&pod.uid) {
            Some(why) => why.to_string(),
            None => self.wait(census, pod).words,
        }
    }

    fn running(&self, census: &Census, pod: &Pod, node: &str) -> Finding {
        let id = self.cluster.node_named(node).map(|(id, _)| id);
        if id.and_then(|id| census.state(id)) == Some(NodeState::Leaving) {
            return Finding::plain(format!("runs on {node}, which is being removed"));
        }
        if pod.is_fixture() {
            return Finding::plain(format!("runs on {node}, and comes and goes with it"));
        }
        let kinds = self.sights.live_kinds();
        match self.judge(&kinds).blocker(pod, &Budgets::new(&self.cluster)) {
            Some(blocker) => Finding::plain(format!(
                "runs on {node}, and keeps it from being removed: it {blocker}"
            ))
            .unless(remedies::for_blocker(&pod.key(), &blocker)),
            None => Finding::plain(format!(
                "runs on {node}, and may be moved if that node is not needed"
            )),
        }
    }

    fn wait(&self, census: &Census, pod: &Pod) -> Finding {
        if let Some(why) = self.growth.refusals.get(&pod.uid) {
            return refused(why);
        }
        if let Some(finding) = self.no_demand(pod) {
            return finding;
        }
        if let Some(node) = pod.foreign_nomination() {
            return Finding::plain(format!("the scheduler is making room for it on {node}"));
        }
        match self.booked_seat(census, pod) {
            Some(Seat::Node(id)) => {
                let node = self.cluster.node(id).map_or("a node", |node| &node.name);
                if census.state(id) == Some(NodeState::Starting) {
                    return Finding::plain(format!(
                        "it has room on {node}, which is still starting"
                    ));
                }
                Finding::plain(format!("it fits {node}, so no machine is bought for it")).unless(
                    "if it goes on waiting, read the scheduler's events in `kubectl describe pod`",
                )
            }
            Some(Seat::Upcoming(machine)) => {
                let group = &self.fleet.groups[census.upcoming[machine]].spec.id;
                Finding::plain(format!("it has room on a machine of {group}, which is on its way"))
            }
            Some(Seat::New(_)) | None => self.unplanned(census, pod),
        }
    }

    /// Why a pod is none of the planner's business.
    fn no_demand(&self, pod: &Pod) -> Option<Finding> {
        let (priority, cutoff) = (pod.shape.priority, self.settings.nodes.expendable_below);
        let scheduler = pod.shape.scheduler.as_deref().unwrap_or("the default scheduler");
        (!self.is_demand(pod)).then(|| match pod.verdict {
            Verdict::Gated => {
                Finding::plain("it has scheduling gates").unless("remove its spec.schedulingGates")
            }
            _ if pod.is_fixture() => {
                Finding::plain("it belongs to one node, so no other machine would help")
                    .unless("make room on that node, or give the DaemonSet a higher priority")
            }
            _ if priority < cutoff => Finding::plain(format!(
                "its priority of {priority} is too low to buy a machine for"
            ))
            .unless(format!(
                "raise its priority to {cutoff}, or lower --expendable-pods-priority-cutoff"
            )),
            Verdict::Untried => Finding::plain(format!("{scheduler} has not tried to place it"))
                .unless("check that this scheduler runs, or name it in --bypassed-scheduler-names"),
            Verdict::Unschedulable => {
                Finding::plain(format!("nothing is bought for the pods of {scheduler}"))
                    .unless("name it in --allowed-scheduler-names")
            }
        })
    }

    fn unplanned(&self, census: &Census, pod: &Pod) -> Finding {
        let delay = self.scale_up_delay(pod);
        if let Some(group) = self.growth.would_serve.get(&pod.uid) {
            let group = &self.fleet.groups[*group].spec.id;
            Finding::plain(format!("no node has room for it, and a new machine of {group} would"))
        } else if !census.counts.is_healthy(&self.settings.upkeep) {
            let (unready, all) = (census.counts.unready, census.counts.registered());
            Finding::plain(format!("{unready} of {all} nodes are unready, so scaling has stopped"))
                .unless("mend or delete those nodes, or raise --max-total-unready-percentage")
        } else if self.now < pod.created + delay {
            Finding::plain(format!("nothing is bought for it in its first {}", Human(delay)))
                .unless("lower --new-pod-scale-up-delay, or its pod-scale-up-delay annotation")
        } else if let Some(error) = &self.ledger.error {
            Finding::plain(format!("orders cannot be stored: {error}"))
        } else if !census.upcoming.is_empty() {
            Finding::plain("it is planned for once the machines on their way have arrived")
        } else {
            Finding::plain("it is planned for once the scheduler has tried to place it")
        }
    }
}

fn refused(why: &Unplaced) -> Finding {
    let groups = match why {
        Unplaced::Unmodelled(_) => {
            return Finding::plain(why.to_string()).unless("add a node for it by hand");
        }
        Unplaced::NoGroup(groups) => groups,
    };
    let mut groups: Vec<_> = groups.iter().collect();
    let details = groups.iter().map(|(group, why)| (group.to_string(), why.to_string())).collect();
    // Groups that would fit come first, since those are the ones to act on.
    groups.sort_by_key(|(_, obstacle)| matches!(obstacle, Obstacle::Misfit(_)));
    let finding = Finding { details, ..Finding::plain("no group can take it") };
    if groups.is_empty() {
        return finding.unless("give Bellows a group to scale");
    }
    groups
        .into_iter()
        .fold(finding, |finding, (group, why)| finding.unless(remedies::for_obstacle(group, why)))
}
