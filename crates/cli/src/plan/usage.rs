//! What pods request, against what the metrics API says they use.

use std::collections::BTreeMap;

use bellows_model::{Key, Quantity, Resource, Resources};
use bellows_nodes::default_price;
use serde::Serialize;
use serde_json::Value;

use crate::picture::Picture;
use crate::study::family_of;

const WIDEST_SHOWN: usize = 5;

/// Only the running pods that were measured count, on both sides.
#[derive(Serialize)]
pub struct Usage {
    pub pods: usize,
    pub total: Gap,
    /// The workloads whose unused requests are worth the most.
    pub widest: Vec<Gap>,
}

#[derive(Default, Serialize)]
pub struct Gap {
    #[serde(skip_serializing_if = "String::is_empty")]
    pub name: String,
    pub requested: Amount,
    pub used: Amount,
}

#[derive(Clone, Copy, Default, Serialize)]
pub struct Amount {
    pub millicores: i64,
    pub bytes: i64,
}

impl Amount {
    fn add(&mut self, other: Self) {
        self.millicores = self.millicores.saturating_add(other.millicores);
        self.bytes = self.bytes.saturating_add(other.bytes);
    }
}

impl Gap {
    fn worth(&self) -> f64 {
        let mut unused = Resources::default();
        unused.cpu = self.requested.millicores.saturating_sub(self.used.millicores).max(0);
        unused.memory = self.requested.bytes.saturating_sub(self.used.bytes).max(0);
        default_price(&unused)
    }
}

impl Usage {
    pub fn of(picture: &Picture) -> Option<Self> {
        let (mut pods, mut total) = (0, Gap::default());
        let mut gaps: BTreeMap<String, Gap> = BTreeMap::new();
        for metrics in picture.others.iter().filter(|object| object["kind"] == "PodMetrics") {
            let field = |name: &str| metrics["metadata"][name].as_str().unwrap_or("default");
            let found = picture.cluster.pod_named(&Key::new(field("namespace"), field("name")));
            let Some(((_, pod), used)) = found.zip(used(metrics)) else { continue };
            let name = match family_of(&picture.cluster, pod) {
                Some((kind, key)) => format!("{kind:?} {key}"),
                None => format!("other pods in {}", pod.namespace),
            };
            let requests = &pod.shape.requests;
            for gap in [&mut total, gaps.entry(name).or_default()] {
                gap.requested.add(Amount { millicores: requests.cpu, bytes: requests.memory });
                gap.used.add(used);
            }
            pods += 1;
        }
        let named = gaps.into_iter().map(|(name, gap)| Gap { name, ..gap });
        let mut widest: Vec<Gap> = named.filter(|gap| gap.worth() > 0.0).collect();
        widest.sort_by(|a, b| b.worth().total_cmp(&a.worth()));
        widest.truncate(WIDEST_SHOWN);
        (pods > 0).then_some(Self { pods, total, widest })
    }
}

/// `None` if a figure cannot be read, which must not pass for no use.
fn used(metrics: &Value) -> Option<Amount> {
    let mut sum = Amount::default();
    for container in metrics["containers"].as_array().filter(|all| !all.is_empty())? {
        let amount = |resource: Resource| {
            let quantity: Quantity =
                container["usage"][resource.to_string()].as_str()?.parse().ok()?;
            Some(resource.amount(quantity))
        };
        sum.add(Amount { millicores: amount(Resource::Cpu)?, bytes: amount(Resource::Memory)? });
    }
    Some(sum)
}
