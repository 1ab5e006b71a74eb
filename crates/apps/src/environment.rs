//! An app as one environment sees it. Each value comes with the field that set it.

use std::collections::BTreeMap;

use bellows_api::apps::{Autoscaling, BkApp, EnvOverlay, Mount, Process};

use crate::{annotations, keys};

static NO_OVERLAY: EnvOverlay = EnvOverlay {
    replicas: Vec::new(),
    res_quotas: Vec::new(),
    env_variables: Vec::new(),
    autoscaling: Vec::new(),
    mounts: Vec::new(),
};

#[derive(Clone, Copy)]
pub(crate) struct Environment<'a> {
    app: &'a BkApp,
    pub overlay: &'a EnvOverlay,
    /// Empty for an app that names none. No overlay has that name.
    pub name: &'a str,
}

impl<'a> Environment<'a> {
    pub fn of(app: &'a BkApp) -> Self {
        let name = annotations::text(&app.metadata, keys::ENVIRONMENT).unwrap_or_default();
        Self { app, overlay: app.spec.env_overlay.as_ref().unwrap_or(&NO_OVERLAY), name }
    }

    pub fn plan(self, process: &Process) -> Option<(&'a str, String)> {
        let mut plans = self.overlay.res_quotas.iter().enumerate();
        let (index, item) =
            plans.find(|(_, it)| it.env_name == self.name && it.process == process.name)?;
        Some((&item.plan, format!("spec.envOverlay.resQuotas[{index}].plan")))
    }

    pub fn replicas(self, index: usize, process: &Process) -> (u32, String) {
        let mut counts = self.overlay.replicas.iter().enumerate();
        let found = counts.find(|(_, it)| it.env_name == self.name && it.process == process.name);
        match (found, process.replicas) {
            (Some((at, item)), _) => (item.count, format!("spec.envOverlay.replicas[{at}]")),
            (None, Some(count)) => (count, format!("spec.processes[{index}].replicas")),
            (None, None) => (1, "the default".to_owned()),
        }
    }

    pub fn autoscaling(self, index: usize, process: &Process) -> Option<(Autoscaling, String)> {
        let mut bounds = self.overlay.autoscaling.iter().enumerate();
        let found = bounds.find(|(_, it)| it.env_name == self.name && it.process == process.name);
        let Some((at, item)) = found else {
            let field = format!("spec.processes[{index}].autoscaling");
            return Some((process.autoscaling.clone()?, field));
        };
        let (min_replicas, max_replicas) = (item.min_replicas, item.max_replicas);
        let bounds = Autoscaling { min_replicas, max_replicas, policy: item.policy.clone() };
        Some((bounds, format!("spec.envOverlay.autoscaling[{at}]")))
    }

    /// By name. Of two with one name the later wins, as in a container.
    pub fn variables(self) -> BTreeMap<&'a str, (&'a str, String)> {
        let mut variables = BTreeMap::new();
        let own = self.app.spec.configuration.iter().flat_map(|it| &it.env);
        for (index, item) in own.enumerate() {
            let field = format!("spec.configuration.env[{index}]");
            variables.insert(item.name.as_str(), (item.value.as_str(), field));
        }
        for (index, item) in self.overlay.env_variables.iter().enumerate() {
            if item.env_name == self.name {
                let field = format!("spec.envOverlay.envVariables[{index}]");
                variables.insert(item.name.as_str(), (item.value.as_str(), field));
            }
        }
        variables
    }

    /// The app's own mounts that no overlay replaces, and then the overlay's.
    pub fn mounts(self) -> Vec<(Mount, String)> {
        let overlays = self.overlaid_mounts().filter(|(name, ..)| *name == self.name);
        let overlays: Vec<_> = overlays.map(|(_, mount, field)| (mount, field)).collect();
        let is_replaced = |name: &str| overlays.iter().any(|(mount, _)| mount.name == name);
        let own = self.app.spec.mounts.iter().enumerate().filter(|(_, it)| !is_replaced(&it.name));
        let mut mounts: Vec<_> =
            own.map(|(index, mount)| (mount.clone(), format!("spec.mounts[{index}]"))).collect();
        mounts.extend(overlays);
        mounts
    }

    /// The mounts of every environment, each after its environment's name.
    pub fn overlaid_mounts(self) -> impl Iterator<Item = (&'a str, Mount, String)> {
        self.overlay.mounts.iter().enumerate().map(|(index, item)| {
            let mount = Mount {
                name: item.name.clone(),
                mount_path: item.mount_path.clone(),
                sub_paths: item.sub_paths.clone(),
                source: item.source.clone(),
            };
            (item.env_name.as_str(), mount, format!("spec.envOverlay.mounts[{index}]"))
        })
    }
}
