//! Slips in a manifest's pod spec that the API server refuses, and the model would read past.

use bellows_model::Quantity;
use serde_json::Value;

/// Where a Pod, a workload and a CronJob have their pod spec.
const SPECS: [&str; 3] = ["/spec", "/spec/template/spec", "/spec/jobTemplate/spec/template/spec"];
/// The fields that bear on a plan. No other field of Kubernetes is within two edits of one.
const POD_FIELDS: [&str; 15] = [
    "affinity",
    "containers",
    "hostNetwork",
    "initContainers",
    "nodeName",
    "nodeSelector",
    "overhead",
    "priorityClassName",
    "resources",
    "runtimeClassName",
    "schedulerName",
    "schedulingGates",
    "tolerations",
    "topologySpreadConstraints",
    "volumes",
];
const AFFINITIES: [&str; 3] = ["nodeAffinity", "podAffinity", "podAntiAffinity"];
const CONTAINER_FIELDS: [&str; 3] = ["ports", "resources", "restartPolicy"];
const AMOUNTS: [&str; 2] = ["requests", "limits"];

pub fn check(manifest: &Value) -> Result<(), String> {
    for pointer in SPECS {
        if let Some(spec) = manifest.pointer(pointer).filter(|it| it["containers"].is_array()) {
            check_pod(spec, &pointer.trim_start_matches('/').replace('/', "."))?;
        }
    }
    Ok(())
}

fn check_pod(spec: &Value, path: &str) -> Result<(), String> {
    check_spelling(spec, &POD_FIELDS, path)?;
    check_spelling(&spec["affinity"], &AFFINITIES, &format!("{path}.affinity"))?;
    check_resources(spec, path)?;
    for list in ["containers", "initContainers"] {
        for (index, container) in spec[list].as_array().into_iter().flatten().enumerate() {
            let path = format!("{path}.{list}[{index}]");
            check_spelling(container, &CONTAINER_FIELDS, &path)?;
            check_resources(container, &path)?;
        }
    }
    Ok(())
}

fn check_spelling(object: &Value, known: &[&str], path: &str) -> Result<(), String> {
    for field in object.as_object().into_iter().flat_map(|fields| fields.keys()) {
        let edits =
            |name: &str| strsim::damerau_levenshtein(&field.to_lowercase(), &name.to_lowercase());
        let nearest = known.iter().min_by_key(|name| edits(name));
        if let Some(meant) = nearest.filter(|name| **name != field && edits(name) <= 2) {
            let field = field.escape_debug();
            return Err(format!("{path}.{field}: there is no such field; did you mean {meant}?"));
        }
    }
    Ok(())
}

fn check_resources(owner: &Value, path: &str) -> Result<(), String> {
    let (resources, path) = (&owner["resources"], format!("{path}.resources"));
    check_spelling(resources, &AMOUNTS, &path)?;
    for list in AMOUNTS {
        let mut amounts = resources[list].as_object().into_iter().flatten();
        if let Some((name, _)) = amounts.find(|(_, amount)| is_negative(amount)) {
            let name = name.escape_debug();
            return Err(format!("{path}.{list}.{name} is negative; write 0 or more"));
        }
    }
    Ok(())
}

fn is_negative(amount: &Value) -> bool {
    match amount.as_str() {
        Some(text) => text.parse().is_ok_and(|it: Quantity| it < Quantity::default()),
        None => amount.as_f64().is_some_and(|it| it < 0.0),
    }
}
