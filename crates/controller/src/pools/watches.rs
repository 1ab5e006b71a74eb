//! The watches of pools, each started only when it is needed.

use std::sync::Arc;

use bellows_api::{apps, osgym};
use bellows_engine::Sight;
use bellows_pools::{Hypervisor, Kind, PlanSight};
use tokio::sync::watch;
use tokio::task::JoinSet;

use super::keepers::{Hosts, Objects, Plans};
use super::{World, resource};
use crate::Options;
use crate::api::Resource;
use crate::watch::{View, follow_objects, follow_once_live, follow_once_open};

/// How well each kind is seen.
pub(super) struct Views {
    /// Those without which nothing is done.
    vital: Vec<View>,
    kubevirt: Vec<View>,
    /// Vital too, but a role that forbids it stops only new sandboxes.
    policies: Option<View>,
    /// Only templates that name a plan depend on this one.
    plans: View,
}

pub(super) fn start_watches(
    world: &Arc<World>,
    options: &Options,
    tasks: &mut JoinSet<()>,
) -> Views {
    let plans = View::new(Resource::custom(apps::PLANS));
    let gate = world.needs_plans.subscribe();
    tasks.spawn(follow_once_open(world.api.clone(), plans.clone(), Plans(world.clone()), gate));
    let mut views = Views { vital: Vec::new(), kubevirt: Vec::new(), policies: None, plans };
    let keeper = |kind| Objects { world: world.clone(), kind };
    let pools = View::new(resource(Kind::Pool));
    tasks.spawn(follow_objects(world.api.clone(), pools.clone(), keeper(Kind::Pool)));
    // A cluster without the CRDs is asked about one of them only.
    for kind in [Kind::Template, Kind::Sandbox, Kind::Claim] {
        let view = View::new(resource(kind));
        tasks.spawn(follow_once_live(world.api.clone(), view.clone(), keeper(kind), pools.clone()));
        views.vital.push(view);
    }
    views.vital.push(pools);

    let is_needed = || world.is_needed.subscribe();
    let shields = options.sandbox_network.as_ref().map(|_| Kind::NetworkPolicy);
    for kind in [Kind::Pod, Kind::Vm, Kind::Vmi].into_iter().chain(shields) {
        let view = View::new(resource(kind)).with_label(osgym::SANDBOX_LABEL);
        tasks.spawn(follow_once_open(world.api.clone(), view.clone(), keeper(kind), is_needed()));
        match kind {
            Kind::Vm | Kind::Vmi => views.kubevirt.push(view),
            Kind::NetworkPolicy => views.policies = Some(view),
            _ => views.vital.push(view),
        }
    }
    let nodes = View::new(Resource::NODES);
    let hosts = Hosts { world: world.clone(), rules: options.settings.nodes.clone() };
    tasks.spawn(follow_once_open(world.api.clone(), nodes.clone(), hosts, is_needed()));
    views.vital.push(nodes);
    views
}

impl Views {
    pub fn subscribe(&self) -> Vec<watch::Receiver<Sight>> {
        let others = self.kubevirt.iter().chain(&self.policies).chain([&self.plans]);
        self.vital.iter().chain(others).map(View::subscribe).collect()
    }

    pub fn are_current(&self) -> bool {
        self.vital.iter().all(|view| view.sight() == Sight::Live)
            && self.policies.iter().all(|it| matches!(it.sight(), Sight::Live | Sight::Forbidden))
    }

    pub fn shield_trouble(&self) -> Option<String> {
        self.policies.as_ref()?.check().err()
    }

    pub fn plan_sight(&self) -> PlanSight {
        let trouble = || self.plans.check().err().unwrap_or_default();
        match self.plans.sight() {
            Sight::Live | Sight::Absent => PlanSight::Seen,
            Sight::Listing => PlanSight::Listing,
            Sight::Stale(_) => PlanSight::Stale(trouble()),
            Sight::Forbidden => PlanSight::Forbidden(trouble()),
        }
    }

    pub fn hypervisor(&self) -> Hypervisor {
        match self.kubevirt.iter().find_map(|view| view.check().err()) {
            Some(trouble) => Hypervisor::Unseen(trouble),
            None if self.kubevirt.iter().any(|view| view.sight() == Sight::Absent) => {
                Hypervisor::Absent
            }
            None => Hypervisor::Seen,
        }
    }
}
