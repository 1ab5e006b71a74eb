//! Every group with its Machines, from a few lists that all groups share.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use tokio::sync::Mutex;

use super::api::Api;
use super::filter::Selection;
use super::objects::{GroupId, MACHINE, Member, SCALABLE, Scalable};
use crate::CloudError;
use crate::error::refused;

/// The more groups there are, the longer they take to ask, and the dearer a reading is.
const LIFE_PER_GROUP: Duration = Duration::from_millis(10);
const SHORTEST_LIFE: Duration = Duration::from_millis(400);
const LONGEST_LIFE: Duration = Duration::from_secs(5);

/// A group and what it owns.
pub(super) struct Family {
    pub group: Scalable,
    /// A deployment's MachineSets.
    pub sets: Vec<Scalable>,
    pub members: Vec<Member>,
}

impl Family {
    pub fn live(&self) -> impl Iterator<Item = &Member> {
        self.members.iter().filter(|member| member.is_live())
    }

    /// Whether its controller has Machines left to delete.
    pub fn has_surplus(&self) -> bool {
        self.live().count() > self.group.replicas()
    }

    pub fn check_complete(&self) -> Result<(), CloudError> {
        let Scalable { id, counted, .. } = &self.group;
        let listed = self.members.len();
        if let Some(member) = self.members.iter().find(|it| !it.is_readable) {
            let name = member.name();
            return Err(CloudError::NotSent(format!("Machine {name} has a malformed providerID")));
        }
        if listed < self.group.replicas().min(*counted) {
            let problem = format!("{id} counts {counted} Machines, but {listed} are listed");
            return Err(CloudError::NotSent(problem));
        }
        Ok(())
    }
}

type Families = HashMap<GroupId, Arc<Family>>;

#[derive(Default)]
pub(super) struct Census {
    changes: AtomicU64,
    last: Mutex<Option<Reading>>,
}

struct Reading {
    /// How many of our changes had ended when it began.
    changes: u64,
    expires: Instant,
    families: Result<Families, CloudError>,
}

impl Census {
    pub fn outdate(&self) {
        self.changes.fetch_add(1, Ordering::SeqCst);
    }

    /// A group as it was a moment ago, and after all our changes.
    pub async fn recent(
        &self,
        api: &Api,
        selection: &Selection,
        group: &str,
    ) -> Result<Arc<Family>, CloudError> {
        let id = GroupId::parse(group)?;
        let (asked, needed) = (Instant::now(), self.changes.load(Ordering::SeqCst));
        let mut last = self.last.lock().await;
        let reading = match last.take().filter(|it| it.changes >= needed && it.expires > asked) {
            Some(reading) => reading,
            None => {
                let changes = self.changes.load(Ordering::SeqCst);
                let families = families(api, &selection.namespaces()).await;
                let count = families.as_ref().map_or(0, HashMap::len);
                let life = LIFE_PER_GROUP.saturating_mul(count.try_into().unwrap_or(u32::MAX));
                let expires = Instant::now() + life.clamp(SHORTEST_LIFE, LONGEST_LIFE);
                Reading { changes, expires, families }
            }
        };
        pick(last.insert(reading).families.as_ref().map_err(Clone::clone)?, &id)
    }
}

/// A group as it is now.
pub(super) async fn fresh(api: &Api, id: &GroupId) -> Result<Arc<Family>, CloudError> {
    pick(&families(api, &[Some(&id.namespace)]).await?, id)
}

fn pick(families: &Families, id: &GroupId) -> Result<Arc<Family>, CloudError> {
    let missing = || refused("NotFound", format!("the management cluster has no group {id}"));
    families.get(id).cloned().ok_or_else(missing)
}

pub(super) async fn scalables(
    api: &Api,
    namespaces: &[Option<&str>],
) -> Result<Vec<Scalable>, CloudError> {
    let mut all = Vec::new();
    for kind in SCALABLE {
        let Some(resource) = api.optional(kind).await? else { continue };
        for namespace in namespaces {
            let read = |object: &_| Scalable::read(kind, object, &api.group);
            all.extend(api.list(&resource, *namespace, read).await?);
        }
    }
    Ok(all)
}

/// Owners are read first, so that a swap on an owner's version fails if it changed meanwhile.
async fn families(api: &Api, namespaces: &[Option<&str>]) -> Result<Families, CloudError> {
    let scalables = scalables(api, namespaces).await?;
    let (resource, mut machines) = (api.resource(MACHINE).await?, Vec::new());
    for namespace in namespaces {
        machines.extend(api.list(&resource, *namespace, |it| Member::read(it, &api.group)).await?);
    }
    Ok(gather(scalables, machines))
}

pub(super) fn gather(scalables: Vec<Scalable>, machines: Vec<Member>) -> Families {
    let (sets, groups): (Vec<_>, Vec<_>) =
        scalables.into_iter().partition(|it| it.deployment.is_some());
    let found =
        |group: Scalable| (group.id.clone(), Family { group, sets: vec![], members: vec![] });
    let mut families: HashMap<_, _> = groups.into_iter().map(found).collect();
    let mut deployments = HashMap::new();
    for set in sets {
        if let Some(family) = set.deployment.as_ref().and_then(|id| families.get_mut(id)) {
            deployments.insert(set.id.clone(), family.group.id.clone());
            family.sets.push(set);
        }
    }
    for machine in machines {
        let group = machine.owner.as_ref().map(|owner| deployments.get(owner).unwrap_or(owner));
        if let Some(family) = group.and_then(|id| families.get_mut(id)) {
            family.members.push(machine);
        }
    }
    families.values_mut().for_each(add_bare_instances);
    families.into_iter().map(|(id, family)| (id, Arc::new(family))).collect()
}

/// A pool's instance may have no Machine, or one that does not show its id yet.
fn add_bare_instances(family: &mut Family) {
    let known: HashSet<_> = family.members.iter().map(|it| it.instance.id.clone()).collect();
    let unnamed = known.iter().filter(|id| bellows_model::Instance::key_of(id).is_some()).count();
    let bare = family.group.provider_ids.iter().filter(|id| !known.contains(id.as_str()));
    let bare: Vec<_> = bare.map(|id| Member::without_machine(id)).collect();
    let kept = bare.len().saturating_sub(unnamed);
    family.members.extend(bare.into_iter().take(kept));
}
