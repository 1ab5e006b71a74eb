//! Why a node is still there.

use bellows_model::{GroupSpec, Human, Node, NodeId, Time};
use bellows_nodes::{Budgets, Keep, NodeState};

use super::{Explanation, Finding, remedies};
use crate::Engine;
use crate::census::Census;
use crate::timing::Alarm;

impl Engine {
    /// `None` if there is no such node.
    pub fn explain_node(&self, name: &str, now: Time) -> Option<Explanation> {
        let (id, node) = self.cluster.node_named(name)?;
        let census = self.census(&mut Alarm::at(now));
        let mut finding = self.standing(&census, id, node, now);
        if let Some(index) = census.group_of(id) {
            let group = &self.fleet.groups[index];
            let GroupSpec { id, min, max, .. } = &group.spec;
            let (size, price) = (census.groups[index].target, group.price());
            let about = format!("{id}, with {size} of {min} to {max} nodes at {price:.3} an hour");
            finding.details.push(("group".to_owned(), about));
        }
        // The survey stops at the first reason, and mending that would only show the next.
        let kinds = self.sights.live_kinds();
        let (judge, budgets) = (self.judge(&kinds), Budgets::new(&self.cluster));
        let is_kept = self.shrink.kept.contains_key(&node.name);
        for (_, pod) in self.cluster.pods_on(id).filter(|_| is_kept) {
            if let Some(blocker) = judge.blocker(pod, &budgets) {
                finding.details.push((pod.key().to_string(), blocker.to_string()));
                let remedy = remedies::for_blocker(&pod.key(), &blocker);
                if !finding.remedies.contains(&remedy) {
                    finding = finding.unless(format!("and also: {remedy}"));
                }
            }
        }
        Some(finding.about(name))
    }

    pub(super) fn standing(&self, census: &Census, id: NodeId, node: &Node, now: Time) -> Finding {
        if let Some(removal) = self.shrink.removals.get(&node.name) {
            return Finding::plain(format!("is being removed: {}", removal.cause));
        }
        if self.shrink.is_taking(&node.name) {
            return Finding::plain("is consolidated once its pods have ready room elsewhere");
        }
        if census.state(id) == Some(NodeState::Leaving) {
            return Finding::plain("is on its way out");
        }
        let Some(group) = census.group_of(id) else {
            return Finding::plain("is in no group that Bellows scales, and is left alone")
                .unless("add its group with --nodes, or make it discoverable");
        };
        if !self.settings.scale_down.enabled {
            return Finding::plain("stays, since no node is removed")
                .unless("set --scale-down-enabled");
        }
        if let Some(doubt) = self.sights.doubt() {
            return Finding::plain(format!("stays, since no node is removed while {doubt}"));
        }
        if !census.counts.is_healthy(&self.settings.upkeep) {
            return Finding::plain("stays, since scaling has stopped: too many nodes are unready")
                .unless("mend or delete those nodes, or raise --max-total-unready-percentage");
        }
        match (self.shrink.unneeded.get(&node.name), self.shrink.kept.get(&node.name)) {
            (Some(since), _) => self.countdown(census.state(id), group, *since, now),
            (None, Some(keep)) => self.kept(node, keep, group),
            (None, None) => Finding::plain("is new, and is judged in a moment"),
        }
    }

    fn kept(&self, node: &Node, keep: &Keep, group: usize) -> Finding {
        let mut finding = self.as_room(node, keep).unwrap_or_else(|| {
            let words = match keep {
                Keep::Limit(_) => keep.to_string(),
                _ => format!("stays: it {keep}"),
            };
            Finding::plain(words)
                .unless(remedies::for_keep(&self.fleet.groups[group].spec.id, keep))
        });
        match (keep, &self.settings.consolidation) {
            (Keep::Busy(_) | Keep::NoPlace(_), None) => finding
                .unless("pass --consolidate, which replaces nodes whose pods have cheaper room"),
            (Keep::Busy(_) | Keep::NoPlace(_), Some(_)) => {
                let words = "may still replace it; `bellows plan` shows whether";
                finding.details.push(("consolidation".to_owned(), words.to_owned()));
                finding
            }
            _ => finding,
        }
    }

    /// The pod that keeps a node may be one that the survey moved there from another.
    fn as_room(&self, node: &Node, keep: &Keep) -> Option<Finding> {
        let Keep::NoPlace(key) = keep else { return None };
        let (_, pod) = self.cluster.pod_named(key)?;
        let home = pod.node.as_ref().filter(|home| **home != node.name)?;
        let words = format!("stays: it is the room for {key} once that pod's node, {home}, goes");
        Some(Finding::plain(words).unless(format!("make room for {key} elsewhere")))
    }

    fn countdown(&self, state: Option<NodeState>, index: usize, since: Time, now: Time) -> Finding {
        let (rules, group) = (&self.settings.scale_down, &self.fleet.groups[index]);
        let (wait, flag) = match state {
            Some(NodeState::Unready) => {
                (group.spec.options.unready_time.unwrap_or(rules.unready_time), "unready")
            }
            _ => (group.spec.options.unneeded_time.unwrap_or(rules.unneeded_time), "unneeded"),
        };
        let cooldown =
            self.shrink.cooldowns.until(index).filter(|until| *until > now.max(since + wait));
        let left = |until: Time| Human(until.to_the_second().since(now.to_the_second()));
        if !group.is_sure() {
            Finding::plain("is not needed, but stays until its group's machines are listed in full")
        } else if let Some(until) = cooldown {
            Finding::plain(format!(
                "is not needed, and goes in {}, when the cool-down ends",
                left(until)
            ))
            .unless("lower --scale-down-delay-after-add, -delete or -failure")
        } else if now < since + wait {
            Finding::plain(format!(
                "is not needed, and goes in {} if that lasts",
                left(since + wait)
            ))
            .unless(format!("lower --scale-down-{flag}-time, which is {}", Human(wait)))
            .unless(
                "to keep it, annotate it cluster-autoscaler.kubernetes.io/scale-down-disabled=true",
            )
        } else {
            Finding::plain("is not needed, and is removed when its turn comes")
                .unless("raise --max-drain-parallelism or --max-scale-down-parallelism")
        }
    }
}
