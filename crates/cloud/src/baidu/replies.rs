//! Turns CCE's replies into the model.

use std::collections::HashSet;

use bellows_model::{
    Blueprint, GIB, Instance, InstanceState, Labels, Listing, MIB, Resource, Resources, keys,
};
use serde_json::Value;

use super::{GPU_LABEL, ID_SCHEME};
use crate::json::Fields;

pub(super) const PODS_PER_NODE: i64 = 110;
/// What kube-proxy requests on every node.
pub(super) const RESERVED_CPU: i64 = 100;
/// The kubelet's default hard eviction threshold.
pub(super) const RESERVED_MEMORY: i64 = 100 * MIB;

/// Labels that every kubelet sets: the name, its older spelling, and the usual value.
pub(super) const PLATFORM: [(&str, &str, &str); 2] = [
    ("kubernetes.io/os", "beta.kubernetes.io/os", "linux"),
    ("kubernetes.io/arch", "beta.kubernetes.io/arch", "amd64"),
];

fn fields(reply: &Value) -> Result<Fields<'_>, String> {
    Fields::of(reply).ok_or_else(|| "it is not a JSON object".to_owned())
}

pub(super) fn listing(reply: &Value) -> Result<Listing, String> {
    let reply = fields(reply)?;
    if !reply.mentions("instanceList") {
        return Err("it has no instanceList".to_owned());
    }
    let (mut instances, mut seen) = (Vec::new(), HashSet::new());
    for entry in reply.objects("instanceList")? {
        let id = entry.text("id")?.trim();
        // A machine that has no id yet can be neither matched with a node nor released.
        if let Some(state) = state(entry.text("status")?)
            && !id.is_empty()
            && seen.insert(id)
        {
            instances.push(Instance { id: format!("{ID_SCHEME}{id}").into(), state });
        }
    }
    Ok(Listing::from_iter(instances))
}

/// `None` for a machine that is gone.
fn state(status: &str) -> Option<InstanceState> {
    Some(match status.to_ascii_uppercase().as_str() {
        "RUNNING" => InstanceState::Running,
        "DELETING" => InstanceState::Deleting,
        "DELETED" => return None,
        failed @ ("CREATE_FAILED" | "ERROR") => InstanceState::Failed(failed.into()),
        _ => InstanceState::Creating,
    })
}

pub(super) fn blueprint(reply: &Value) -> Result<Blueprint, String> {
    let reply = fields(reply)?;
    let amount = |key| reply.count(key).map(i64::from);
    let capacity = Resources::default()
        .with(Resource::Cpu, amount("cpu")? * 1000)
        .with(Resource::Memory, amount("memory")? * GIB)
        .with(Resource::Storage, amount("ephemeralStorage")? * GIB)
        .with(Resource::Pods, PODS_PER_NODE)
        .with(Resource::named(keys::NVIDIA_GPU), amount("gpuCount")?);
    if capacity.cpu == 0 || capacity.memory == 0 {
        return Err("it states no cpu or no memory".to_owned());
    }
    let mut allocatable = capacity.clone();
    allocatable.cpu -= RESERVED_CPU;
    allocatable.memory -= RESERVED_MEMORY;
    allocatable.storage -= capacity.storage / 10;
    let labels = labels(reply, capacity.gpus() > 0)?;
    Ok(Blueprint { labels, taints: Vec::new(), capacity, allocatable, price: None })
}

fn labels(reply: Fields<'_>, has_gpus: bool) -> Result<Labels, String> {
    let mut tags = Vec::new();
    for tag in reply.objects("tags")? {
        tags.push((tag.text("key")?, tag.text("value")?));
    }
    tags.retain(|(key, _)| !key.is_empty());

    let mut implied = Vec::new();
    for (name, older, usual) in PLATFORM {
        let tagged = tags.iter().find(|(key, _)| [name, older].contains(key));
        let value = tagged.map_or(usual, |(_, value)| value);
        implied.extend([(name, value), (older, value)]);
    }
    if has_gpus
        && let card = reply.text("gpuCard")?
        && !card.is_empty()
    {
        implied.push((GPU_LABEL, card));
    }
    Ok(implied.into_iter().chain(tags).collect())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn every_status_has_a_state() {
        let statuses = ["running", "CREATING", "", "NOVEL", "DELETING", "DELETED", "CREATE_FAILED"];
        let entries = statuses.map(|status| json!({"ID": format!("i-{status}"), "Status": status}));
        let instances = listing(&json!({"InstanceList": entries})).unwrap().instances;
        assert_eq!(&*instances[0].id, "cce://i-running");
        use InstanceState::*;
        assert_eq!(
            instances.into_iter().map(|instance| instance.state).collect::<Vec<_>>(),
            [Running, Creating, Creating, Creating, Deleting, Failed("CREATE_FAILED".into())]
        );
    }

    #[test]
    fn only_a_stated_list_can_be_empty() {
        for empty in [json!(null), json!([])] {
            assert_eq!(listing(&json!({"instanceList": empty})), Ok(Listing::default()));
        }
        for reply in [json!({}), json!(null), json!({"instanceList": {}})] {
            assert!(listing(&reply).is_err(), "{reply}");
        }
    }

    #[test]
    fn nameless_and_repeated_machines_are_left_out() {
        let entries = json!([{"id": "i-1", "status": null}, {"id": "i-1"}, {"id": ""}, null]);
        assert_eq!(listing(&json!({"instanceList": entries})).unwrap().instances.len(), 1);
    }

    #[test]
    fn a_blueprint_reserves_a_little_and_has_the_kubelets_labels() {
        let made = blueprint(&json!({
            "CPU": 8, "memory": 32, "ephemeralStorage": 100, "gpuCount": 2, "gpuCard": "nTeslaP4",
            "tags": [{"Key": "kubernetes.io/arch", "Value": "arm64"}, {"key": "team"}],
        }))
        .unwrap();
        let Resources { cpu, memory, storage, pods, .. } = made.allocatable;
        assert_eq!((cpu, memory, storage, pods), (7900, 32 * GIB - 100 * MIB, 90 * GIB, 110));
        assert_eq!((made.capacity.cpu, made.allocatable.gpus()), (8000, 2));
        let expected = [
            ("baidu/nvidia_name", "nTeslaP4"),
            ("beta.kubernetes.io/arch", "arm64"),
            ("beta.kubernetes.io/os", "linux"),
            ("kubernetes.io/arch", "arm64"),
            ("kubernetes.io/os", "linux"),
            ("team", ""),
        ];
        assert_eq!(made.labels, Labels::from_iter(expected));
    }

    #[test]
    fn a_card_without_gpus_earns_no_label() {
        let made = blueprint(&json!({"cpu": 1, "memory": 1, "gpuCard": "nTeslaP4", "tags": null}));
        assert_eq!(made.unwrap().labels.get(GPU_LABEL), None);
    }

    #[test]
    fn a_machine_of_no_or_impossible_size_is_an_error() {
        for (cpu, memory) in [(0, 8), (4, 0), (-1, 8), (4, i64::MAX)] {
            assert!(blueprint(&json!({"cpu": cpu, "memory": memory})).is_err(), "{cpu} {memory}");
        }
    }
}
