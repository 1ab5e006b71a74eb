//! Deleting machines that failed or never registered, and following every deletion to its end.

use std::time::Duration;

use bellows_model::{Human, Instance, InstanceState, Kind, Name, Node};

use crate::census::Census;
use crate::fleet::{Life, Machine, Release};
use crate::notice::News;
use crate::timing::Alarm;
use crate::{Counter, Effect, Engine, Outcome};

const FIRST_RETRY: Duration = Duration::from_secs(5);
/// A deletion that was accepted is asked for again only after this, if the machine still runs.
const FIRST_REMINDER: Duration = Duration::from_secs(300);
const LONGEST_RETRY: Duration = Duration::from_secs(1800);
const LARGEST_BATCH: usize = 50;

impl Engine {
    pub(super) fn clear_out_machines(&mut self, census: &Census, alarm: &mut Alarm) {
        let may_delete = self.sights.is_live(Kind::Node) && !self.settings.dry_run;
        for index in 0..self.fleet.groups.len() {
            let group = &mut self.fleet.groups[index];
            for machine in group.machines.values_mut() {
                let is_ignored = machine.release == Release::Accepted
                    && machine.state != InstanceState::Deleting;
                if is_ignored && alarm.passed(machine.release_retry.not_before) {
                    machine.release = Release::Doubtful;
                }
            }
            let is_paused = self.brakes.hold_shrinking(&group.spec.id, alarm);
            if may_delete && group.listing.is_good() && !group.is_withdrawn && !is_paused {
                self.clear_out_group(census, index, alarm);
            }
        }
    }

    fn clear_out_group(&mut self, census: &Census, index: usize, alarm: &mut Alarm) {
        let group = &self.fleet.groups[index];
        let is_asked =
            |it: &&Machine| it.counts() && it.life == Life::Overdue && it.release == Release::Asked;
        let going = group.machines.values().filter(is_asked).count() as u32
            + census.groups[index].counts.being_deleted;
        let mut above_min = census.groups[index].target.saturating_sub(group.spec.min + going);
        let (mut verdicts, is_sure) = (Vec::new(), group.is_sure());
        for (id, machine) in &group.machines {
            let is_waste = (machine.is_stillborn() || machine.life == Life::Overdue)
                && !group.protected.contains(id);
            let is_idle = !machine.is_going() && machine.release != Release::Asked;
            // An unnamed one may stand for a real machine that the listing has left out.
            let is_listed =
                machine.missing_since.is_none() && (is_sure || Instance::key_of(id).is_none());
            if is_waste && is_idle && is_listed && alarm.passed(machine.release_retry.not_before) {
                verdicts
                    .push((id.clone(), self.verdict(census, index, id, machine, &mut above_min)));
            }
        }
        let mut batch = Vec::new();
        for (instance, verdict) in verdicts {
            let Some(machine) = self.fleet.groups[index].machines.get_mut(&instance) else {
                continue;
            };
            match verdict {
                // A machine that the cloud would not delete must not fail the others' call again.
                Ok(_) if machine.release_retry.failures > 0 => self.release(index, vec![instance]),
                Ok(why) => {
                    batch.push(instance.clone());
                    self.out.announce(News::DeletingUnregistered { instance, why });
                }
                Err(why) if !std::mem::replace(&mut machine.explained, true) => {
                    self.out.announce(News::UnregisteredStays { instance, why });
                }
                Err(_) => {}
            }
        }
        for instances in batch.chunks(LARGEST_BATCH) {
            self.release(index, instances.to_vec());
        }
    }

    /// Why a machine without a Node is deleted, or why not.
    fn verdict(
        &self,
        census: &Census,
        index: usize,
        id: &str,
        machine: &Machine,
        above_min: &mut u32,
    ) -> Result<String, String> {
        let (rules, group) = (&self.settings.upkeep, &self.fleet.groups[index]);
        // What failed before it had an id was never a machine, and so can be no node's.
        if let (InstanceState::Failed(word), Some(_)) = (&machine.state, Instance::key_of(id)) {
            return Ok(format!("the cloud reports {word}"));
        }
        if let Some((_, node)) = self.cluster.nodes().find(|(_, node)| could_be_any_machine(node)) {
            return Err(format!(
                "the node {} has no providerID, and could be that machine",
                node.name
            ));
        }
        // A running machine of a group that has no node here may be working for another cluster.
        let is_running = machine.state == InstanceState::Running;
        let witnesses = if is_running { &census.groups[index..=index] } else { &census.groups };
        if !machine.ordered && witnesses.iter().all(|group| group.members.is_empty()) {
            let mend = "check that the kubeconfig and the cloud config name the same cluster";
            return Err(format!("no machine of its group has one; {mend}"));
        }
        if let InstanceState::Failed(word) = &machine.state {
            return Ok(format!("the cloud reports {word}"));
        }
        if *above_min == 0 && !rules.force_delete_unregistered {
            return Err(
                "its group is at its minimum; see --force-delete-unregistered-nodes".to_owned()
            );
        }
        *above_min = above_min.saturating_sub(1);
        Ok(format!("it has had no Node for {}", Human(group.provision_time(rules))))
    }

    pub(crate) fn release(&mut self, index: usize, instances: Vec<Name>) {
        let group = &mut self.fleet.groups[index];
        for id in &instances {
            group.machines.entry(id.clone()).and_modify(|it| it.release = Release::Asked);
        }
        self.out.push(Effect::Release { group: group.spec.id.clone(), instances });
    }

    pub(crate) fn released(&mut self, instances: &[Name], outcome: &Outcome) {
        let (release, pause, error) = match outcome {
            Outcome::Done => (Release::Accepted, FIRST_REMINDER, None),
            Outcome::Doubtful(error) => (Release::Doubtful, FIRST_RETRY, Some(error.clone())),
            Outcome::NotSent(error) => (Release::None, FIRST_RETRY, Some(error.clone())),
            Outcome::Refused { code, message } => {
                (Release::None, FIRST_RETRY, Some(format!("{code}: {message}")))
            }
        };
        self.out.count(Counter::Error("cloudProviderError"), error.is_some().into());
        for id in instances {
            if let Some(machine) = self.fleet.machine_mut(id) {
                machine.release = release;
                machine.release_retry.fail(self.now, pause, LONGEST_RETRY);
            }
            if let Some((index, _)) = self.fleet.machine(id) {
                self.fleet.groups[index].listing.hurry();
            }
            if self.removal_released(id, outcome) {
                continue;
            }
            match error.clone() {
                None => self.out.count(Counter::UnregisteredRemoved, 1),
                Some(why) => {
                    self.out.announce(News::UnregisteredStays { instance: id.clone(), why })
                }
            }
        }
    }
}

/// Whether a node could belong to a machine that seems to have none.
fn could_be_any_machine(node: &Node) -> bool {
    let is_control_plane =
        ["node-role.kubernetes.io/control-plane", "node-role.kubernetes.io/master"]
            .iter()
            .any(|key| node.labels.get(key).is_some());
    let is_virtual = node.labels.get("type").is_some_and(|kind| &**kind == "virtual-kubelet");
    node.provider_id.is_none() && !is_control_plane && !is_virtual
}
