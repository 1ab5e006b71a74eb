//! Growing and shrinking, each by a compare-and-swap on the group's scale.

use std::time::Duration;

use bellows_model::Name;
use jiff::Timestamp;
use serde_json::json;
use tokio::time::sleep;

use super::ClusterApi;
use super::census;
use super::objects::{DELETE_MACHINE, GroupId, MACHINE, Member, OURS, Scalable};
use super::removal::{Step, has_stale_mark, next_step};
use crate::CloudError;
use crate::error::refused;

const TRIES: u32 = 6;
/// Grows with each try.
const PAUSE: Duration = Duration::from_millis(150);

/// What a removal has done, and has seen, over all its tries.
#[derive(Default)]
struct Progress {
    /// The chosen Machines that bear our mark, or may.
    marked: Vec<Member>,
    /// An earlier call marked one, and its write to the scale may still be on its way.
    is_repeat: bool,
    /// The group is shrinking, perhaps by the chosen Machines.
    is_under_way: bool,
}

impl ClusterApi {
    pub(super) async fn read_group(&self, id: &GroupId) -> Result<Scalable, CloudError> {
        let resource = self.api.resource(id.kind).await?;
        let object = self.api.get(&resource, &id.namespace, &id.name).await?;
        Ok(Scalable::read(id.kind, &object, &self.api.group))
    }

    pub(super) async fn add(&self, id: &GroupId, count: u32) -> Result<(), CloudError> {
        let mut hindrance = String::new();
        for tried in 0..TRIES {
            sleep(PAUSE * tried).await;
            match self.try_adding(id, count).await {
                Err(error) if error.has_code("Conflict") => hindrance = error.to_string(),
                outcome => return outcome,
            }
        }
        Err(CloudError::NotSent(hindrance))
    }

    async fn try_adding(&self, id: &GroupId, count: u32) -> Result<(), CloudError> {
        let group = self.read_group(id).await?;
        let cannot = |reason: &str| refused("CannotGrow", format!("{id} cannot grow: {reason}"));
        let spec = self.spec(&group).map_err(|reason| cannot(&reason))?;
        let max = spec.ok_or_else(|| cannot("it is no longer set to be scaled"))?.max;
        let replicas = group.replicas().saturating_add(count as usize);
        if replicas > max as usize {
            return Err(cannot(&format!("{replicas} replicas are above its maximum of {max}")));
        }
        if group.counted > group.replicas() {
            // Raising the replicas now would keep a drained Machine instead of making a new one.
            let family = census::fresh(&self.api, id).await?;
            if family.has_surplus() && family.live().any(Member::has_our_mark) {
                return Err(refused("Conflict", format!("{id} has yet to delete a Machine")));
            }
        }
        self.resize(&group, replicas).await
    }

    pub(super) async fn remove(&self, id: &GroupId, chosen: &[Name]) -> Result<(), CloudError> {
        let group = id.to_string();
        let cancelled = self.shortfalls.take(&group, chosen);
        let outcome = self.remove_or_unmark(id, chosen, cancelled).await;
        if outcome.as_ref().is_err_and(CloudError::is_certain) {
            self.shortfalls.put_back(&group, chosen);
        }
        outcome
    }

    async fn remove_or_unmark(
        &self,
        id: &GroupId,
        chosen: &[Name],
        cancelled: usize,
    ) -> Result<(), CloudError> {
        let mut progress = Progress::default();
        let mut outcome = Ok(());
        for tried in 0..TRIES {
            sleep(PAUSE * tried).await;
            outcome = self.try_removing(id, chosen, cancelled, &mut progress).await;
            if !outcome.as_ref().is_err_and(|error| error.has_code("Conflict")) {
                break;
            }
        }
        let error = match outcome {
            Err(error) if error.has_code("Conflict") => CloudError::NotSent(error.to_string()),
            Ok(()) | Err(CloudError::Doubtful(_)) => return outcome,
            Err(error) => error,
        };
        if progress.is_under_way || progress.is_repeat && matches!(error, CloudError::NotSent(_)) {
            return Err(CloudError::Doubtful(error.to_string()));
        }
        // A mark that stayed would make its Machine the victim of the next change.
        for member in &progress.marked {
            if let Err(failure) = self.set_mark(id, member, false).await {
                let name = member.name();
                return Err(CloudError::Doubtful(format!(
                    "{error}; {name} stays marked: {failure}"
                )));
            }
        }
        Err(error)
    }

    async fn try_removing(
        &self,
        id: &GroupId,
        chosen: &[Name],
        cancelled: usize,
        progress: &mut Progress,
    ) -> Result<(), CloudError> {
        let family = census::fresh(&self.api, id).await?;
        family.check_complete()?;
        let targets = || family.members.iter().filter(|it| chosen.contains(&it.instance.id));
        let is_going = |it: &Member| !it.is_live() || it.mark.is_some() && family.has_surplus();
        progress.is_under_way = targets().any(is_going);
        for member in targets().filter(|it| it.has_our_mark()) {
            if !progress.marked.iter().any(|it| it.machine == member.machine) {
                progress.marked.push(member.clone());
                progress.is_repeat = true;
            }
        }
        let explain = |reason| format!("{id} cannot shrink: {reason}");
        self.home
            .check(&family.group)
            .map_err(|reason| refused("CannotShrink", explain(reason)))?;
        let now = Timestamp::now();
        match next_step(&family, chosen, cancelled, now) {
            Step::Unmark(stale) => {
                for member in stale {
                    self.set_mark(id, member, false).await?;
                }
                Err(refused("Conflict", explain("old marks had to be taken back".to_owned())))
            }
            Step::Done => Ok(()),
            Step::Wait(reason) => Err(refused("Conflict", explain(reason))),
            Step::Refuse(reason) => Err(refused("CannotShrink", explain(reason))),
            Step::Shrink { victims, replicas } => {
                for victim in &victims {
                    self.nodes.check_given_up(victim).await?;
                }
                // A stale mark is renewed, or it could be taken back while it is in use.
                let needs_mark = |it: &&Member| it.mark.is_none() || has_stale_mark(it, now);
                for victim in victims.into_iter().filter(needs_mark) {
                    progress.marked.push(victim.clone());
                    self.set_mark(id, victim, true).await?;
                }
                self.resize(&family.group, replicas).await
            }
        }
    }

    /// An update rather than a patch, which Cluster Autoscaler's role does not allow.
    async fn set_mark(&self, id: &GroupId, member: &Member, on: bool) -> Result<(), CloudError> {
        let resource = self.api.resource(MACHINE).await?;
        let changed = || refused("Conflict", format!("Machine {} has changed", member.name()));
        let mut machine = match self.api.get(&resource, &id.namespace, member.name()).await {
            Err(error) if error.has_code("NotFound") => {
                return if on { Err(changed()) } else { Ok(()) };
            }
            outcome => outcome?,
        };
        let now = Member::read(&machine, &self.api.group);
        if on && (now.instance.id != member.instance.id || !now.is_live()) {
            return Err(changed());
        }
        if !on && !now.has_our_mark() {
            return Ok(());
        }
        let metadata = machine.get_mut("metadata").and_then(|it| it.as_object_mut());
        let annotations = metadata.map(|it| it.entry("annotations").or_insert(json!({})));
        let annotations = annotations.and_then(|it| it.as_object_mut()).ok_or_else(changed)?;
        let key = format!("{}/{DELETE_MACHINE}", self.api.group);
        if on {
            annotations.insert(key, format!("{OURS}{:.0}", Timestamp::now()).into());
        } else {
            annotations.remove(&key);
        }
        self.api.put(&resource, "", &machine).await
    }

    async fn resize(&self, group: &Scalable, replicas: usize) -> Result<(), CloudError> {
        let GroupId { kind, namespace, name } = &group.id;
        let scale = json!({
            "apiVersion": "autoscaling/v1",
            "kind": "Scale",
            "metadata": {"namespace": namespace, "name": name, "resourceVersion": group.version},
            "spec": {"replicas": replicas},
        });
        self.api.put(&self.api.resource(kind).await?, "/scale", &scale).await
    }
}
