//! Every namespace's pools, and the one door through which changes enter.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use bellows_api::apps::ResourcePlan;
use bellows_api::osgym::{Claim, ClaimPhase};
use bellows_model::{Forecast, Host, Key, Name, Time};

use crate::manifests::{Network, Shield};
use crate::objects::created;
use crate::round::Round;
use crate::sizing::Sizing;
use crate::space::{Arrival, Space};
use crate::{Failure, Job, Kind, PlanSight, Seen};

/// A claim that is first seen later than this after its creation is timed from its creation.
const WATCH_DELAY: Duration = Duration::from_secs(2);
const AFTER_CRASH: Duration = Duration::from_secs(10);

/// What the administrator has chosen.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Settings {
    /// Whom sandboxes may talk to; `None` to write no NetworkPolicy.
    pub network: Option<Network>,
    /// Makes the names of sandboxes differ from those that another leader gave.
    pub seed: u64,
    /// The ceilings and default requests of resource plans.
    pub plans: bellows_apps::Settings,
}

/// Whether KubeVirt's objects can be seen.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Hypervisor {
    /// It is not installed.
    #[default]
    Absent,
    /// It may be, but cannot be watched now, for this reason.
    Unseen(String),
    /// They can.
    Seen,
}

/// What is to be done now.
#[derive(Debug, Default)]
pub struct Plan {
    /// The calls.
    pub jobs: Vec<Job>,
    /// For the node planner: by pool, the pods that it is about to have.
    pub forecasts: Vec<(Key, Option<Forecast>)>,
}

/// One pool's counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Gauges {
    /// Its waiting and bound claims.
    pub demand: u32,
    /// The size that it is heading for.
    pub target: u32,
    /// Its sandboxes that are on their way to being ready.
    pub starting: u32,
    /// Those that can be claimed.
    pub ready: u32,
    /// Those that are claimed.
    pub claimed: u32,
}

/// What holds for all namespaces.
#[derive(Debug, Default)]
pub(crate) struct Surroundings {
    pub settings: Settings,
    pub hypervisor: Hypervisor,
    pub shield: Option<Shield>,
    /// Why NetworkPolicies cannot be seen.
    pub shield_trouble: Option<String>,
    pub sizing: Sizing,
    hosts: BTreeMap<Name, Host>,
}

impl Surroundings {
    /// `None` for a node that the watch has not shown yet, which is too new to be closing.
    pub fn host(&self, node: &str) -> Option<&Host> {
        self.hosts.get(node)
    }
}

/// The state of all pools. [`Self::plan`] may be called only while all watches are current.
#[derive(Debug, Default)]
pub struct Pools {
    around: Surroundings,
    spaces: BTreeMap<Name, Space>,
    /// The namespaces in which something has changed since their last round.
    stirred: BTreeSet<Name>,
    has_new_addresses: bool,
    /// Those of the hosts that are remembered only for the pods that are still on them.
    deleted_nodes: BTreeSet<Name>,
    /// Numbers arrivals, jobs and sandboxes.
    counter: u64,
}

impl Pools {
    /// Starts with no objects.
    pub fn new(settings: Settings) -> Self {
        let around = Surroundings { settings, ..Surroundings::default() };
        Self { around, has_new_addresses: true, ..Self::default() }
    }

    /// Takes an object that is new or has changed.
    pub fn apply(&mut self, namespace: &Name, seen: Seen, now: Time) {
        self.counter += 1;
        let order = self.counter;
        self.stirred.insert(namespace.clone());
        let space = self.spaces.entry(namespace.clone()).or_default();
        let (kind, name, version) = seen.identity();
        space.ledger.observe(&(kind, name.into()), Some(version));
        if let Seen::Claim(claim) = &seen
            && claim.status.phase.unwrap_or_default() == ClaimPhase::Pending
        {
            let created = created(&claim.metadata);
            let at = if now.since(created) > WATCH_DELAY { created } else { now };
            let arrival = Arrival { order, at, ..Arrival::default() };
            space.memory.arrivals.entry(claim.metadata.uid.clone()).or_insert(arrival);
        }
        space.objects.apply(seen, &self.around);
    }

    /// Takes note of a pool that cannot be read. Its last good version, if any, goes on serving.
    pub fn set_unreadable_pool(&mut self, key: &Key) {
        self.stir(&key.namespace).objects.unreadable_pools.insert(key.name.clone());
    }

    /// Forgets an object that was deleted.
    pub fn remove(&mut self, kind: Kind, key: &Key) {
        let space = self.stir(&key.namespace);
        space.ledger.observe(&(kind, key.name.clone()), None);
        space.objects.remove(kind, &key.name);
    }

    /// Takes a node that is new or has changed, or `None` for one that was deleted.
    pub fn set_host(&mut self, name: &Name, host: Option<Host>) {
        let hosts = &mut self.around.hosts;
        if hosts.get(name) == host.as_ref() {
            return;
        }
        if let Some(host) = host {
            hosts.insert(name.clone(), host);
            self.deleted_nodes.remove(name);
        } else {
            // Pods outlast their node for a while, and still look ready.
            hosts.insert(name.clone(), Host { is_closing: true, addresses: Vec::new() });
            self.deleted_nodes.insert(name.clone());
            let spaces = self.spaces.values();
            let in_use: BTreeSet<&Name> = spaces.flat_map(|it| it.objects.nodes()).collect();
            for forgotten in self.deleted_nodes.extract_if(.., |name| !in_use.contains(name)) {
                hosts.remove(&forgotten);
            }
        }
        self.has_new_addresses = true;
        self.stirred.extend(self.spaces.keys().cloned());
    }

    /// Takes how well KubeVirt can be seen.
    pub fn set_hypervisor(&mut self, hypervisor: Hypervisor) {
        if self.around.hypervisor != hypervisor {
            self.around.hypervisor = hypervisor;
            self.stirred.extend(self.spaces.keys().cloned());
        }
    }

    /// Takes why NetworkPolicies may not be watched. No sandbox starts meanwhile; all else goes on.
    pub fn set_shield_trouble(&mut self, trouble: Option<String>) {
        if self.around.shield_trouble != trouble {
            self.around.shield_trouble = trouble;
            self.stirred.extend(self.spaces.keys().cloned());
        }
    }

    /// Takes a resource plan that is new or has changed.
    pub fn set_plan(&mut self, plan: ResourcePlan) {
        self.around.sizing.set(plan);
    }

    /// Forgets a resource plan that was deleted.
    pub fn remove_plan(&mut self, name: &str) {
        self.around.sizing.remove(name);
    }

    /// Takes how well resource plans can be seen. Sizes stay as they are until that is current.
    pub fn set_plan_sight(&mut self, sight: PlanSight) {
        self.around.sizing.see(sight);
    }

    /// Takes the answer to a job: nothing, or the step that failed and how.
    pub fn answer(&mut self, job: &Job, failure: Option<&(usize, Failure)>, now: Time) {
        self.stir(&job.namespace).ledger.close(job.id, failure, now);
    }

    /// Looks at every namespace in which something has changed or fallen due.
    pub fn plan(&mut self, now: Time) -> Plan {
        self.plan_guarded(now, |_, round| {
            round();
            true
        })
    }

    /// Like [`Self::plan`]. `guard` runs each namespace's round, and says whether that came to its
    /// end. One that did not is tried again later, and the others go on.
    pub fn plan_guarded(
        &mut self,
        now: Time,
        guard: impl Fn(&Name, &mut dyn FnMut()) -> bool,
    ) -> Plan {
        if std::mem::take(&mut self.has_new_addresses) {
            let addresses = self.around.hosts.values().flat_map(|host| &host.addresses);
            let network = self.around.settings.network.as_ref();
            self.around.shield = network.map(|network| Shield::new(network, addresses));
        }
        if self.around.sizing.refresh() {
            for (namespace, space) in &mut self.spaces {
                if space.objects.resize_templates(&self.around) {
                    self.stirred.insert(namespace.clone());
                }
            }
        }
        let (mut plan, stirred) = (Plan::default(), std::mem::take(&mut self.stirred));
        self.spaces.retain(|namespace, space| {
            if stirred.contains(namespace) || space.due.is_some_and(|due| due <= now) {
                let (around, counter) = (&self.around, &mut self.counter);
                let mut round = || Round::play(namespace, space, around, counter, &mut plan, now);
                if !guard(namespace, &mut round) {
                    space.due = Some(now + AFTER_CRASH);
                }
            }
            !(space.objects.is_empty() && space.ledger.is_empty())
        });
        plan
    }

    /// When the next plan is due, unless something changes before.
    pub fn due(&self) -> Option<Time> {
        self.spaces.values().filter_map(|space| space.due).min()
    }

    /// Every pool's counts at its last round.
    pub fn gauges(&self) -> impl Iterator<Item = (Key, Gauges)> {
        self.spaces.iter().flat_map(|(namespace, space)| {
            let pools = space.memory.pools.iter();
            pools.map(|(name, pool)| (Key::new(namespace.clone(), name.clone()), pool.gauges))
        })
    }

    /// Every claim as it was last seen, with its namespace.
    pub fn claims(&self) -> impl Iterator<Item = (&Name, &Claim)> + Clone {
        self.spaces.iter().flat_map(|(namespace, space)| {
            space.objects.claims.values().map(move |claim| (namespace, &**claim))
        })
    }

    fn stir(&mut self, namespace: &Name) -> &mut Space {
        self.stirred.insert(namespace.clone());
        self.spaces.entry(namespace.clone()).or_default()
    }
}
