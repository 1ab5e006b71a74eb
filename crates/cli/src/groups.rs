//! The groups of a cluster whose cloud is out of reach.
//!
//! ```text
//! --groups FILE, else the controller's report, else node labels --> --nodes, --prices --> groups
//! ```

mod file;
mod infer;
mod members;

use std::collections::BTreeSet;
use std::path::Path;

use bellows_engine::Settings;
use bellows_model::{Cluster, GroupSpec, KnownGroup, Name, Time, counted, keys, some_of};

pub use self::file::{GROUP_FIELDS, read_entries};
pub use self::members::enlist;
use crate::failure::Failure;
use crate::suggest::did_you_mean;

const NO_GROUPS: &str = "there are no groups to plan with, since the input has no worker node; \
    add the cluster with --live or -f SNAPSHOT, or describe its machines in --groups FILE:\n\n  \
    groups:\n  - {name: workers, max: 20, cpu: 8, memory: 32Gi, price: 0.38}";

/// The refusal of a plan that has no groups.
pub fn none_found() -> Failure {
    Failure::usage(NO_GROUPS.to_owned())
}

/// The groups, with the bounds and prices that the flags give them. `notes` says where each is from.
pub fn find(
    cluster: &Cluster,
    file: Option<&Path>,
    reported: &[KnownGroup],
    settings: &Settings,
    now: Time,
    notes: &mut Vec<String>,
) -> Result<Vec<KnownGroup>, Failure> {
    let (mut groups, price_source) = match file {
        Some(path) => {
            let entries = read_entries(path)?;
            let groups = enlist(&entries, cluster, reported);
            let blame = |problem| Failure::usage(format!("{}: {problem}", path.display()));
            (groups.map_err(blame)?, "--groups")
        }
        None if reported.is_empty() => (infer::groups(cluster, &settings.nodes), "node labels"),
        None => (members::with_newcomers(reported, cluster, now), "the controller"),
    };
    if file.is_none() && reported.is_empty() && !groups.is_empty() {
        notes.push(format!(
            "The groups were inferred from node labels: {}. Their bounds are not known, so each may \
             shrink to 0 and grow to {}; set them with --nodes=MIN:MAX:ID or --groups.",
            some_of(groups.iter().map(|group| &group.spec.id)),
            infer::MOST_NODES,
        ));
        notes.extend(groups.iter().filter_map(|group| unlike_members(cluster, group)));
    }
    settings.groups.iter().try_for_each(|bounds| set_bounds(&mut groups, bounds))?;
    notes.extend(outsiders(cluster, &groups));
    set_prices(&mut groups, settings, price_source, notes);
    Ok(groups)
}

fn set_bounds(groups: &mut [KnownGroup], bounds: &GroupSpec) -> Result<(), Failure> {
    let GroupSpec { id, min, max, .. } = bounds;
    if let Some(group) = groups.iter_mut().find(|group| group.spec.id == *id) {
        (group.spec.min, group.spec.max) = (*min, *max);
        return Ok(());
    }
    if groups.is_empty() {
        return Err(none_found());
    }
    let ids = || groups.iter().map(|group| &*group.spec.id);
    let hint = did_you_mean(id, ids(), "");
    let hint = hint.unwrap_or_else(|| format!("the groups are {}", some_of(ids())));
    Err(Failure::usage(format!("--nodes={min}:{max}:{id}: there is no such group; {hint}")))
}

/// A new machine copies one node, so a label that only some have may or may not be on it.
fn unlike_members(cluster: &Cluster, group: &KnownGroup) -> Option<String> {
    let model = &group.blueprint.labels;
    let mut differing = BTreeSet::new();
    for (_, node) in group.members.iter().filter_map(|name| cluster.node_named(name)) {
        let names = node.labels.iter().chain(model.iter()).map(|(key, _)| &**key);
        differing.extend(names.filter(|key| node.labels.get(key) != model.get(key)));
    }
    differing.remove(keys::HOSTNAME);
    (!differing.is_empty()).then(|| {
        format!(
            "The nodes of {} differ in these labels: {}. A new machine copies just one node; if \
             pods select by them, split the group with nodeSelector in --groups.",
            group.spec.id,
            some_of(differing)
        )
    })
}

fn outsiders(cluster: &Cluster, groups: &[KnownGroup]) -> Option<String> {
    let members: BTreeSet<&Name> = groups.iter().flat_map(|group| &group.members).collect();
    let names = cluster.nodes().map(|(_, node)| &node.name);
    let outside: BTreeSet<&Name> = names.filter(|name| !members.contains(name)).collect();
    (!outside.is_empty()).then(|| {
        let (count, names) = (counted(outside.len(), "node"), some_of(&outside));
        format!("In no group, and so neither priced nor removed: {count} ({names}).")
    })
}

/// As in the controller, a group's own price beats `--prices`, which may name an instance type.
fn set_prices(
    groups: &mut [KnownGroup],
    settings: &Settings,
    source: &str,
    notes: &mut Vec<String>,
) {
    let mut unused = settings.prices.clone();
    let (mut given, mut stated, mut guessed) = (0, 0, 0);
    let mut overruled = Vec::new();
    for group in groups.iter_mut() {
        let names = [Some(&group.spec.id), infer::instance_type(&group.blueprint.labels)];
        let price = names.iter().flatten().find_map(|name| settings.prices.get(*name)).copied();
        unused.retain(|name, _| !names.contains(&Some(name)));
        match (price, group.blueprint.price) {
            (Some(_), Some(_)) if !group.has_fallback_price => {
                overruled.push(group.spec.id.clone());
                stated += 1;
            }
            (Some(_), _) => (group.blueprint.price, given) = (price, given + 1),
            (None, Some(_)) => stated += 1,
            (None, None) => guessed += 1,
        }
    }
    let formula = "the default of 0.033 per core, 0.0045 per GiB and 0.7 per GPU";
    let sources = [(given, "--prices"), (stated, source), (guessed, formula)];
    let sources = sources.into_iter().filter(|(count, _)| *count > 0).map(|(count, source)| {
        match count == groups.len() {
            true => source.to_owned(),
            false => format!("{source} for {}", counted(count, "group")),
        }
    });
    if !groups.is_empty() {
        let sources = sources.collect::<Vec<_>>().join(", and from ");
        let mend = if guessed > 0 { "; give yours with --prices FILE" } else { "" };
        notes.push(format!("Hourly prices are from {sources}{mend}."));
    }
    if !overruled.is_empty() {
        let names = some_of(overruled);
        notes.push(format!("--prices is not used for {names}, since a group's own price wins."));
    }
    let specs: Vec<GroupSpec> = groups.iter().map(|group| group.spec.clone()).collect();
    notes.extend(crate::prices::strays(&unused, &specs));
}

#[cfg(test)]
mod tests {
    use bellows_model::Blueprint;

    use super::*;

    #[test]
    fn the_file_replaces_a_reported_price_unless_that_is_the_providers() {
        let mut groups =
            [("stated", false), ("assumed", true)].map(|(id, has_fallback_price)| KnownGroup {
                spec: GroupSpec { id: id.into(), ..GroupSpec::default() },
                blueprint: Blueprint { price: Some(1.0), ..Blueprint::default() },
                has_fallback_price,
                ..KnownGroup::default()
            });
        let prices = [("stated".into(), 7.0), ("assumed".into(), 7.0)].into();
        let settings = Settings { prices, ..Settings::default() };

        set_prices(&mut groups, &settings, "the controller", &mut Vec::new());

        assert_eq!(groups.map(|group| group.blueprint.price), [Some(1.0), Some(7.0)]);
    }
}
