//! What a group's machines look like, and what they cost.

use std::collections::BTreeMap;

use bellows_model::{Blueprint, Resource, Resources, Taint, TaintEffect};
use prost::Message;

use super::channel::Channel;
use super::status::optional;
use super::wire;
use crate::CloudError;

const HOSTNAME: &str = "kubernetes.io/hostname";
const HOUR: i64 = 3600;

pub(super) async fn describe(channel: &Channel, group: &str) -> Result<Blueprint, CloudError> {
    let request = wire::GroupId { id: group.to_owned() };
    let reply = optional(channel.call("NodeGroupTemplateNodeInfo", &request).await)?;
    let Some(template) = reply else { return Ok(Blueprint::default()) };
    let flawed = |flaw| CloudError::Doubtful(format!("the template cannot be read: {flaw}"));
    let node = node_in(template).map_err(flawed)?;
    let blueprint = blueprint(&node).map_err(flawed)?;
    // A group without a price can still grow.
    let price = hourly_price(channel, node).await.unwrap_or_else(|error| {
        tracing::warn!("group {group} has no price: {error}");
        None
    });
    Ok(Blueprint { price, ..blueprint })
}

fn node_in(template: wire::Template) -> Result<wire::Node, String> {
    if template.node.is_empty() {
        return template.older_node.ok_or_else(|| "it holds no Node".to_owned());
    }
    wire::Node::decode(template.node.as_slice()).map_err(|error| error.to_string())
}

fn blueprint(node: &wire::Node) -> Result<Blueprint, String> {
    let labels = node.metadata.iter().flat_map(|it| &it.labels).filter(|it| it.0 != HOSTNAME);
    let status = node.status.clone().unwrap_or_default();
    let allocatable =
        if status.allocatable.is_empty() { &status.capacity } else { &status.allocatable };
    let capacity = if status.capacity.is_empty() { allocatable } else { &status.capacity };
    Ok(Blueprint {
        labels: labels.map(|(key, value)| (key.as_str(), value.as_str())).collect(),
        taints: node.spec.iter().flat_map(|it| &it.taints).map(taint).collect(),
        capacity: resources(capacity)?,
        allocatable: resources(allocatable)?,
        price: None,
    })
}

fn taint(taint: &wire::Taint) -> Taint {
    let effect = TaintEffect::named_or_repelling(&taint.effect);
    Taint { key: taint.key.as_str().into(), value: taint.value.as_str().into(), effect }
}

fn resources(amounts: &BTreeMap<String, wire::Quantity>) -> Result<Resources, String> {
    let mut resources = Resources::default();
    for (name, quantity) in amounts {
        let quantity = quantity.text.parse().map_err(|error| format!("{name:?}: {error}"))?;
        let resource = Resource::named(name);
        resources.set(&resource, resource.amount(quantity));
    }
    Ok(resources)
}

async fn hourly_price(channel: &Channel, node: wire::Node) -> Result<Option<f64>, CloudError> {
    let wire::Metadata { name, labels, annotations } = node.metadata.unwrap_or_default();
    let provider_id = node.spec.unwrap_or_default().provider_id;
    let now = jiff::Timestamp::now().as_second();
    let at = |seconds| Some(wire::Seconds { seconds, nanos: 0 });
    let request = wire::PriceQuestion {
        node: Some(wire::NodeRef { provider_id, name, labels, annotations }),
        older_start: at(now),
        older_end: at(now + HOUR),
        start: at(now),
        end: at(now + HOUR),
    };
    let reply: Option<wire::Price> = optional(channel.call("PricingNodePrice", &request).await)?;
    // Zero cannot be told from a blank reply.
    Ok(reply.map(|it| it.price).filter(|price| price.is_finite() && *price > 0.0))
}
