//! Which objects are groups, by `--nodes` and `--node-group-auto-discovery`.

#[cfg(test)]
mod fuzz;

use std::collections::BTreeSet;

use bellows_model::{GroupSpec, Requirement};

use super::bounds;
use super::objects::{GroupId, Scalable};
use crate::Setup;

pub(super) struct Selection {
    named: Vec<(GroupId, GroupSpec)>,
    filters: Vec<Filter>,
}

#[derive(Default)]
struct Filter {
    namespace: Option<String>,
    cluster: Option<String>,
    labels: Vec<(String, String)>,
}

impl Selection {
    pub fn new(setup: &Setup) -> Result<Self, String> {
        let mut named = Vec::new();
        for spec in &setup.groups {
            let id = GroupId::parse(&spec.id).map_err(|error| format!("--nodes: {error}"))?;
            named.push((id, spec.clone()));
        }
        let filters = setup.discovery.iter().map(|text| Filter::parse(text));
        let mut filters = filters.collect::<Result<Vec<_>, _>>()?;
        if filters.is_empty() && named.is_empty() {
            filters.push(Filter::default());
        }
        Ok(Self { named, filters })
    }

    /// The least and the greatest size, if it is a group to scale.
    pub fn limits(&self, group: &Scalable) -> Result<Option<(u32, u32)>, String> {
        match self.named(&group.id.to_string()) {
            Some(named) => Ok(Some((named.min, named.max))),
            None if self.admits(group) => bounds::limits(group),
            None => Ok(None),
        }
    }

    fn named(&self, id: &str) -> Option<&GroupSpec> {
        self.named.iter().map(|(_, spec)| spec).find(|spec| &*spec.id == id)
    }

    pub fn named_ids(&self) -> impl Iterator<Item = &str> {
        self.named.iter().map(|(_, spec)| &*spec.id)
    }

    fn admits(&self, group: &Scalable) -> bool {
        self.filters.iter().any(|filter| {
            filter.namespace.as_ref().is_none_or(|it| *it == group.id.namespace)
                && filter.cluster.as_ref().is_none_or(|it| *it == group.cluster)
                && filter.labels.iter().all(|(key, value)| group.labels[key] == **value)
        })
    }

    /// Where to look. `None` is the whole cluster.
    pub fn namespaces(&self) -> Vec<Option<&str>> {
        let named = self.named.iter().map(|(id, _)| Some(id.namespace.as_str()));
        let all: BTreeSet<_> =
            self.filters.iter().map(|it| it.namespace.as_deref()).chain(named).collect();
        if all.contains(&None) { vec![None] } else { all.into_iter().collect() }
    }
}

impl Filter {
    fn parse(text: &str) -> Result<Self, String> {
        let wrong = || {
            format!(
                "--node-group-auto-discovery={text}: write it as \
                 clusterapi:namespace=NAME,clusterName=NAME,LABEL=VALUE, with each part optional, \
                 none twice, and only what Kubernetes allows in a label on either side of an ="
            )
        };
        let mut filter = Self::default();
        let parts = text.strip_prefix("clusterapi:").ok_or_else(wrong)?.split(',');
        for part in parts.map(str::trim).filter(|part| !part.is_empty()) {
            let (key, value) = part.split_once('=').ok_or_else(wrong)?;
            // What no object can carry would find no group, and not say why.
            if !Requirement::equals(key, value).is_well_formed() {
                return Err(wrong());
            }
            let slot = match key {
                "namespace" => &mut filter.namespace,
                "clusterName" => &mut filter.cluster,
                _ => {
                    filter.labels.push((key.to_owned(), value.to_owned()));
                    continue;
                }
            };
            if value.is_empty() || slot.replace(value.to_owned()).is_some() {
                return Err(wrong());
            }
        }
        Ok(filter)
    }
}
