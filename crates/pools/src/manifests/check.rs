//! What the schema cannot check of a template.

use bellows_api::osgym::{PodOptions, VmTemplate, Volume};
use bellows_model::Quantity;
use serde_json::Value;

use super::oidc;

pub(super) const PROBES: [&str; 2] = ["readinessProbe", "livenessProbe"];

/// Says what is wrong with a template, beginning with the field.
pub(crate) fn check(template: &VmTemplate) -> Result<(), String> {
    positive("memory", &template.memory)?;
    for (name, probe) in template.probes.iter().flat_map(|probes| &probes.0) {
        check_probe(name, probe, template.is_vm())?;
    }
    let options = template.pod.as_ref().filter(|options| **options != PodOptions::default());
    if template.is_vm() && options.is_some() {
        return Err("pod: a VM cannot have these; set runtime: gvisor or pod.plain: true".into());
    }
    if !template.is_vm() && template.oidc.is_some() {
        return Err("oidc: only a VM can have it; remove it, or set runtime: kubevirt".into());
    }
    template.oidc.iter().try_for_each(oidc::check)?;
    options.into_iter().try_for_each(|options| check_volumes(&options.volumes))
}

fn check_probe(name: &str, probe: &Value, is_vm: bool) -> Result<(), String> {
    if !PROBES.contains(&name) {
        return Err(format!("probes: {name:?} is unknown; use {}", PROBES.join(" or ")));
    }
    if !probe.is_object() && !probe.is_null() {
        return Err(format!("probes.{name}: write an object like {{tcpSocket: {{port: 8000}}}}"));
    }
    if is_vm && !probe["grpc"].is_null() {
        return Err(format!("probes.{name}.grpc: KubeVirt has none; use tcpSocket or httpGet"));
    }
    // Such a probe would be accepted, and never pass.
    match ["tcpSocket", "httpGet"].into_iter().find(|way| probe[way]["port"].is_string()) {
        Some(way) => Err(format!("probes.{name}.{way}.port: use a number; ports have no names")),
        None => Ok(()),
    }
}

fn check_volumes(volumes: &[Volume]) -> Result<(), String> {
    for (index, volume) in volumes.iter().enumerate() {
        if let Some(limit) = volume.scratch.as_ref().and_then(|it| it.size_limit.as_ref()) {
            positive(&format!("pod.volumes[{index}].scratch.sizeLimit"), limit)?;
        }
        if volumes.iter().take(index).any(|earlier| earlier.mount_path == volume.mount_path) {
            return Err(format!("pod.volumes[{index}].mountPath: an earlier volume has it too"));
        }
    }
    Ok(())
}

fn positive(field: &str, text: &str) -> Result<(), String> {
    match text.parse::<Quantity>() {
        Ok(amount) if amount.millis() > 0 => Ok(()),
        Ok(_) => Err(format!("{field}: must be above 0")),
        Err(error) => Err(format!("{field}: {error}")),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_flaw_is_told_with_its_field() {
        let oidc = |field: &str, text: &str| {
            let mut oidc = json!({"credentialsSecret": "s", "tokenUrl": "https://example.test/t"});
            oidc[field] = text.into();
            json!({"oidc": oidc})
        };
        let probe = |probe| json!({"probes": {"livenessProbe": probe}});
        let volumes = |volumes| json!({"pod": {"plain": true, "volumes": volumes}});
        let scratch = |limit| json!({"mountPath": "/a", "scratch": {"sizeLimit": limit}});
        let mut pod_with_oidc = oidc("awsRegion", "eu-west-1");
        pod_with_oidc["runtime"] = "gvisor".into();
        for (mut template, field) in [
            (json!({"memory": "4 GB"}), Some("memory")),
            (json!({"memory": "0"}), Some("memory")),
            (json!({"probes": {"startupProbe": {}}}), Some("probes")),
            (probe(json!("yes")), Some("probes.livenessProbe")),
            (probe(json!({"grpc": {"port": 1}})), Some("probes.livenessProbe.grpc")),
            (probe(json!({"httpGet": {"port": "web"}})), Some("probes.livenessProbe.httpGet.port")),
            (probe(json!({"httpGet": 7})), None),
            (probe(Value::Null), None),
            (json!({"pod": {"gpus": 1}}), Some("pod")),
            (volumes(json!([scratch("-1")])), Some("pod.volumes[0].scratch.sizeLimit")),
            (volumes(json!([scratch("1"), scratch("1")])), Some("pod.volumes[1].mountPath")),
            (pod_with_oidc, Some("oidc")),
            (oidc("tokenUrl", "example.test/t"), Some("oidc.tokenUrl")),
            (oidc("awsRegion", "us west"), Some("oidc.awsRegion")),
            (oidc("awsRoleArn", "arn:\nX=1"), Some("oidc.awsRoleArn")),
            (oidc("awsRoleArn", "arn:aws:iam::123456789012:role/team/a+b@c"), None),
        ] {
            template["containerDiskImage"] = "image".into();
            let flaw = check(&serde_json::from_value(template.clone()).unwrap()).err();
            assert_eq!(flaw.as_deref().and_then(|it| it.split(": ").next()), field, "{template}");
        }
    }
}
