//! All that a tenant has, read in its turn, and whether a change fits beside it.

use std::collections::HashMap;

use bellows_api::apps::PLAN_ANNOTATION;
use bellows_api::osgym::{
    CLAIMS, Claim, ClaimPhase, DEDICATED_LABEL, POOL_LABEL, POOLS, Pool, SANDBOXES, Sandbox,
    TEMPLATES, Template,
};
use bellows_model::GIB;
use futures::{StreamExt, TryStreamExt, stream};

use super::NAMESPACES_AT_ONCE;
use super::usage::{Amounts, Inventory, Owner, is_dedicated, size_of, sum};
use crate::admission::Spec;
use crate::cluster::{Cluster, collection};
use crate::fleet::Fleet;
use crate::names::Name;
use crate::refusal::{Refusal, Result};
use crate::{Limits, namespaces};

#[derive(Default)]
pub struct Holdings(pub(super) HashMap<Name, Inventory>);

impl Holdings {
    pub async fn read(fleet: &Fleet, tenant: &Name) -> Result<Self> {
        let read = |namespace: Name| async move {
            inventory(&fleet.cluster, &namespace).await.map(|inventory| (namespace, inventory))
        };
        let each = stream::iter(namespaces::names(fleet, tenant).await?).map(read);
        each.buffer_unordered(NAMESPACES_AT_ONCE).try_collect().await.map(Self)
    }

    /// How many pools and templates there are.
    pub fn objects(&self) -> usize {
        let pools =
            |it: &Inventory| it.demands.keys().filter(|it| matches!(it, Owner::Pool(_))).count();
        self.0.values().map(|it| it.templates.len() + pools(it)).sum()
    }

    /// Refuses an object that raises some amount to above its limit.
    pub fn check(&self, limits: &Limits, namespace: &Name, name: &str, spec: &Spec) -> Result<()> {
        let mut changed = self.0.get(namespace).cloned().unwrap_or_default();
        changed.put(name, spec);
        if let Some(template) = self.0.get(namespace).and_then(|it| it.more_of_planned(&changed)) {
            return Err(Refusal::forbidden(format!(
                "an administrator has sized the template {template} with {PLAN_ANNOTATION}, which \
                 a tenant's limits cannot count; ask them for more sandboxes, or use another template"
            )));
        }
        let others =
            self.0.iter().filter(|(other, _)| *other != namespace).map(|(_, it)| it.usage());
        let before = sum(self.0.values().map(Inventory::usage));
        compare(limits, before, sum(others.chain([changed.usage()])))
    }
}

fn compare(limits: &Limits, before: Amounts, after: Amounts) -> Result<()> {
    let rows = [
        ("sandboxes", "sandboxes", u64::from(limits.sandboxes), 1),
        ("cores", "cores", limits.cores.into(), 1),
        ("GiB of memory", "memory", limits.memory, GIB),
        ("GPUs", "gpus", limits.gpus.into(), 1),
    ];
    for ((what, flag, limit, unit), (before, after)) in
        rows.into_iter().zip(before.into_iter().zip(after))
    {
        if after > before && after > limit.into() {
            let [after, limit] = [after, limit.into()].map(|amount| amount as f64 / unit as f64);
            return Err(Refusal::forbidden(format!(
                "this would let the tenant use {after} {what}, over its limit of {limit}; a pool \
                 counts at its greatest size, so lower replicas or autoscaling.maxPoolSize, or ask \
                 an administrator to raise --tenant-max-{flag}"
            )));
        }
    }
    Ok(())
}

async fn inventory(cluster: &Cluster, namespace: &Name) -> Result<Inventory> {
    let [templates, pools, claims, sandboxes] =
        [TEMPLATES, POOLS, CLAIMS, SANDBOXES].map(|kind| collection(kind, namespace));
    let (templates, pools, claims) = tokio::try_join!(
        cluster.list::<Template>(&templates, ""),
        cluster.list::<Pool>(&pools, ""),
        cluster.list::<Claim>(&claims, ""),
    )?;
    // These come last, so that whatever was started for an object that has just gone is seen.
    let sandboxes: Vec<Sandbox> = cluster.list(&sandboxes, "").await?;

    let mut inventory = Inventory::default();
    for Template { metadata, spec, .. } in templates {
        if metadata.annotations.contains_key(PLAN_ANNOTATION) {
            inventory.planned.insert(metadata.name.clone());
        }
        inventory.put(&metadata.name, &Spec::Template(Box::new(spec.vm_template)));
    }
    for Pool { metadata, spec, .. } in pools {
        inventory.put(&metadata.name, &Spec::Pool(spec));
    }
    let mut claim_names = HashMap::new();
    for Claim { metadata, spec, status } in claims {
        if is_dedicated(&spec) && status.phase.unwrap_or_default() == ClaimPhase::Pending {
            inventory.put(&metadata.name, &Spec::Claim(spec));
        }
        claim_names.insert(metadata.uid, metadata.name);
    }
    for Sandbox { metadata, spec, .. } in sandboxes {
        let claim = metadata.labels.get(DEDICATED_LABEL).and_then(|uid| claim_names.get(uid));
        let pool = metadata.labels.get(POOL_LABEL).cloned().map(Owner::Pool);
        let owner = pool.or(claim.cloned().map(Owner::Claim)).unwrap_or(Owner::Nobody);
        inventory.sandboxes.entry(owner).or_default().push(size_of(&spec.vm_template));
    }
    Ok(inventory)
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::*;

    #[test]
    fn a_tenant_gets_no_further_sandbox_of_a_template_that_a_plan_sizes() {
        let pool = |template: &str, replicas: u32| {
            let spec = json!({"replicas": replicas, "sandboxTemplateRef": {"name": template}});
            Spec::Pool(from_value(spec).unwrap())
        };
        let claim = |pool: &str| {
            let spec = json!({"warmpool": pool, "sandboxTemplateRef": {"name": "sized"}});
            Spec::Claim(from_value(spec).unwrap())
        };
        let mut inventory = Inventory { planned: ["sized".into()].into(), ..Inventory::default() };
        inventory.put("old", &pool("sized", 2));
        inventory.put("other", &pool("free", 2));
        let namespace = Name::new("a").unwrap();
        let holdings = Holdings([(namespace.clone(), inventory)].into());
        for (name, spec, is_allowed) in [
            ("old", pool("sized", 3), false),
            ("new", pool("sized", 1), false),
            ("other", pool("sized", 2), false),
            ("alone", claim("none"), false),
            ("pooled", claim("old"), true),
            ("old", pool("sized", 1), true),
            ("other", pool("free", 3), true),
        ] {
            let verdict = holdings.check(&Limits::default(), &namespace, name, &spec);
            assert_eq!(verdict.is_ok(), is_allowed, "{name}: {spec:?}");
        }
    }
}
