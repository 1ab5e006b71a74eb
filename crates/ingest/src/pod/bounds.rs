//! Cuts an enormous pod down as it is read. Planning compares a pod's rules with each other and with
//! every node and pod, so one megabyte of them would hold up the whole cluster.

use std::collections::BTreeSet;
use std::ops::Deref;

use serde::{Deserialize, Deserializer};

use super::Spec;
use crate::selector::MOST_COMPARISONS;
use crate::wire::Amounts;

/// Of tolerations, of host ports and of volumes.
const MOST_ENTRIES: usize = 1000;
/// Of pod affinity, anti-affinity and spread together.
const MOST_TERMS: usize = 100;
const MOST_RESOURCES: usize = 64;

/// A spec in which nothing is beyond its bound.
#[derive(Default)]
pub(super) struct Bounded<'a>(pub Spec<'a>);

impl<'a> Deref for Bounded<'a> {
    type Target = Spec<'a>;

    fn deref(&self) -> &Spec<'a> {
        &self.0
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Bounded<'a> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let mut spec = Spec::deserialize(input)?;
        let has_lost_own_needs = spec.cut_own_rules() | cut(&mut spec.tolerations.0);
        spec.hides_its_hold = spec.cut_anti_affinity()
            | spec.cut_ports()
            | cut(&mut spec.volumes.0)
            | spec.cut_resources();
        spec.is_enormous = has_lost_own_needs || spec.hides_its_hold;
        Ok(Self(spec))
    }
}

/// Empties a list that is too long, and says whether it was.
fn cut<T>(list: &mut Vec<T>) -> bool {
    let is_over = list.len() > MOST_ENTRIES;
    if is_over {
        list.clear();
    }
    is_over
}

/// Each `cut_` says whether it has left anything out.
impl<'a> Spec<'a> {
    fn has_too_many_rules(&self) -> bool {
        let spread = &self.topology_spread_constraints;
        let comparisons = self.node_selector.len()
            + self.affinity.comparisons()
            + spread.iter().map(|it| it.comparisons()).sum::<usize>();
        let terms = self.affinity.pod_terms().count() + spread.len();
        comparisons > MOST_COMPARISONS || terms > MOST_TERMS
    }

    /// Spares anti-affinity, the one rule that binds other pods too.
    fn cut_own_rules(&mut self) -> bool {
        let is_over = self.has_too_many_rules();
        if is_over {
            let anti_affinity = std::mem::take(&mut self.affinity.0.pod_anti_affinity);
            (self.node_selector, self.affinity, self.topology_spread_constraints) = <_>::default();
            self.affinity.0.pod_anti_affinity = anti_affinity;
        }
        is_over
    }

    fn cut_anti_affinity(&mut self) -> bool {
        let is_over = self.has_too_many_rules();
        if is_over {
            self.affinity.0.pod_anti_affinity = <_>::default();
        }
        is_over
    }

    fn cut_ports(&mut self) -> bool {
        let is_over = super::ports::count_on_host(self) > MOST_ENTRIES;
        if is_over {
            let containers = self.containers.0.iter_mut().chain(&mut self.init_containers.0);
            containers.for_each(|container| container.ports.0.clear());
        }
        is_over
    }

    fn cut_resources(&mut self) -> bool {
        let is_usual = |name: &str| matches!(name, "cpu" | "memory" | "ephemeral-storage");
        let names = self.amounts().flat_map(|amounts| amounts.iter().map(|(name, _)| name));
        let unusual: BTreeSet<&str> = names.filter(|name| !is_usual(name)).collect();
        let is_over = unusual.len() > MOST_RESOURCES;
        if is_over {
            self.amounts().for_each(|amounts| amounts.retain(is_usual));
        }
        is_over
    }

    fn amounts(&mut self) -> impl Iterator<Item = &mut Amounts<'a>> {
        let containers = self.containers.0.iter_mut().chain(&mut self.init_containers.0);
        let stated = containers.map(|it| &mut it.resources.0).chain([&mut self.resources.0]);
        stated.flat_map(|it| [&mut it.requests, &mut it.limits]).chain([&mut self.overhead])
    }
}

#[cfg(test)]
mod tests {
    use bellows_model::{Resource, Resources, Shape, Unmodelled};
    use serde_json::{Map, Value, json};

    use super::*;
    use crate::testing::read_one;

    fn list(count: usize, item: impl Fn(usize) -> Value) -> Value {
        (0..count).map(item).collect()
    }

    fn table(count: usize) -> Map<String, Value> {
        (0..count).map(|number| (format!("example.test/n{number}"), json!("1"))).collect()
    }

    /// Specs with each bounded part at its bound, plus `extra`.
    fn specs(extra: usize) -> [Value; 8] {
        let required = "requiredDuringSchedulingIgnoredDuringExecution";
        let (entries, terms) = (MOST_ENTRIES + extra, MOST_TERMS + extra);
        let term = |number| json!({"topologyKey": format!("k{number}"), "labelSelector": {}});
        let values = list(MOST_COMPARISONS + extra - 2, |number| number.to_string().into());
        let zones =
            json!([{"matchExpressions": [{"key": "k", "operator": "In", "values": values}]}]);
        [
            json!({"nodeSelector": table(MOST_COMPARISONS + extra)}),
            json!({"affinity": {"nodeAffinity": {required: {"nodeSelectorTerms": zones}}}}),
            json!({"affinity": {"podAntiAffinity": {required: list(terms, term)}}}),
            json!({"topologySpreadConstraints": list(terms, term)}),
            json!({"tolerations": list(entries, |number| json!({"key": number.to_string()}))}),
            json!({"volumes": list(entries, |number| json!({"name": number.to_string()}))}),
            json!({"containers": [{"ports": list(entries, |it| json!({"hostPort": it + 1}))}]}),
            json!({"containers": [{"resources": {"limits": table(MOST_RESOURCES + extra)}}]}),
        ]
    }

    #[test]
    fn a_pod_at_every_bound_is_modelled() {
        for (number, spec) in specs(0).into_iter().enumerate() {
            assert_eq!(read_one!(Pod, Pod, {"spec": spec}).shape.unmodelled, None, "{number}");
        }
    }

    #[test]
    fn a_pod_beyond_any_bound_keeps_only_its_size_and_so_does_a_template() {
        let requests = Resources::default().with(Resource::Cpu, 2000).with(Resource::Pods, 1);
        let expected = Shape { requests, unmodelled: Some(Unmodelled::Enormous), ..<_>::default() };
        for (number, mut spec) in specs(1).into_iter().enumerate() {
            spec["initContainers"] = json!([{"resources": {"requests": {"cpu": "2"}}}]);
            assert_eq!(*read_one!(Pod, Pod, {"spec": spec}).shape, expected, "{number}");

            let job = read_one!(Job, Workload, {"spec": {"template": {"spec": spec}}});
            assert_eq!(job.template.unwrap().shape.unmodelled, expected.unmodelled, "{number}");
        }
    }

    #[test]
    fn what_is_within_its_own_bound_is_not_cut() {
        let [selecting, .., mut spec, _] = specs(1);
        let term = json!({"topologyKey": "zone", "labelSelector": {}});
        let apart = json!({"requiredDuringSchedulingIgnoredDuringExecution": [term]});
        spec["nodeSelector"] = selecting["nodeSelector"].clone();
        spec["affinity"] = json!({"podAntiAffinity": apart});
        spec["tolerations"] = json!([{"key": "dedicated"}]);
        spec["volumes"] = json!([{"name": "data", "persistentVolumeClaim": {"claimName": "c"}}]);

        let pod = read_one!(Pod, Pod, {"spec": spec});

        let kept = [pod.shape.anti_affinity.len(), pod.shape.tolerations.len(), pod.claims.len()];
        assert_eq!((kept, pod.shape.host_ports.len()), ([1, 1, 1], 0));
    }

    #[test]
    fn a_bound_pod_fills_its_node_if_the_cut_bears_on_others_unless_it_is_a_daemon() {
        let fills = |owner_kind: &str| {
            specs(1).map(|mut spec| {
                spec["nodeName"] = "a".into();
                let metadata =
                    json!({"ownerReferences": [{"kind": owner_kind, "controller": true}]});
                read_one!(Pod, Pod, {"metadata": metadata, "spec": spec}).shape.requests.pods > 1
            })
        };
        assert_eq!(fills("Job"), [false, false, true, false, false, true, true, true]);
        assert_eq!(fills("DaemonSet"), [false; 8]);
    }
}
