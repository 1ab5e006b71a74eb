//! The watches of apps, each started only when it is needed.

use std::sync::Arc;

use bellows_apps::keys;
use bellows_apps::operator::Kind;
use bellows_engine::Sight;
use bellows_ingest::read_metadata;
use bellows_model::Key;
use tokio::sync::watch;
use tokio::task::JoinSet;

use super::World;
use crate::api::{Api, Resource};
use crate::watch::{Keeper, View, follow_objects, follow_once_live, follow_once_open, open_gate};

/// How well each kind is seen.
pub(super) struct Views {
    apps: View,
    /// Plans, templates and services. Their CRDs may be absent.
    catalog: Vec<View>,
    children: Vec<View>,
    autoscalers: View,
}

pub(super) fn start_watches(world: &Arc<World>, api: &Api, tasks: &mut JoinSet<()>) -> Views {
    let view = |kind: Kind| View::new(Resource::custom(kind.identity()));
    let keeper = |kind| Objects { world: world.clone(), kind };
    let apps = view(Kind::App);
    tasks.spawn(follow_objects(api.clone(), apps.clone(), keeper(Kind::App)));
    // A cluster without the CRDs is asked about one of them only.
    let catalog = [Kind::Plan, Kind::Template, Kind::AddOnService].map(|kind| {
        let view = view(kind);
        tasks.spawn(follow_once_live(api.clone(), view.clone(), keeper(kind), apps.clone()));
        view
    });
    let mut once_needed = |kind| {
        // A credential has no label of ours.
        let view = if kind == Kind::Secret { view(kind) } else { view(kind).with_label(keys::APP) };
        let is_needed = world.is_needed.subscribe();
        tasks.spawn(follow_once_open(api.clone(), view.clone(), keeper(kind), is_needed));
        view
    };
    let children = [Kind::Secret, Kind::Pod, Kind::Deployment, Kind::Service].map(&mut once_needed);
    let autoscalers = once_needed(Kind::Autoscaler);
    Views { apps, catalog: catalog.into(), children: children.into(), autoscalers }
}

impl Views {
    pub fn subscribe(&self) -> Vec<watch::Receiver<Sight>> {
        let all = self.catalog.iter().chain(&self.children).chain([&self.apps, &self.autoscalers]);
        all.map(View::subscribe).collect()
    }

    pub fn are_current(&self, is_needed: bool) -> bool {
        let sees_children = self.children.iter().all(|view| view.sight() == Sight::Live)
            && !matches!(self.autoscalers.sight(), Sight::Listing | Sight::Stale(_));
        self.apps.sight() == Sight::Live
            && self.catalog.iter().all(|view| view.check().is_ok())
            && (sees_children || !is_needed)
    }

    /// Why no Autoscaler can be written. All else goes on without them.
    pub fn no_autoscalers(&self) -> Option<String> {
        match self.autoscalers.sight() {
            Sight::Absent => Some("their CRD is missing; apply what `bellows crds` prints".into()),
            Sight::Forbidden => self.autoscalers.check().err(),
            _ => None,
        }
    }
}

/// Keeps the objects of one kind.
struct Objects {
    world: Arc<World>,
    kind: Kind,
}

impl Keeper for Objects {
    const LOSS: &'static str = "BkApps cannot use them";

    fn apply(&mut self, json: &str) -> Result<(Key, String), String> {
        let identity = read_metadata(json).map_err(|error| error.to_string())?;
        let object = serde_json::from_str(json).map_err(|error| error.to_string())?;
        if matches!(self.kind, Kind::App | Kind::AddOnService) {
            open_gate(&self.world.is_needed);
        }
        self.world.change(|operator| operator.apply(self.kind, &object))?;
        Ok(identity)
    }

    fn remove(&mut self, key: &Key) {
        self.world.change(|operator| operator.remove(self.kind, key));
    }
}
