//! The parts of a template that reach past a sandbox.

use bellows_api::osgym::{PodOptions, Runtime, Variable, VmTemplate, Volume};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Leave, images, probes};
use crate::refusal::{Refusal, Result};

/// Cua's Terraform provider always names this Secret.
const USUAL_PULL_SECRET: &str = "ecr-credentials";

/// Something that an administrator may allow a key's templates.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Privilege {
    /// A plain container, or a RuntimeClass other than gvisor.
    AnyRuntime,
    /// The macos runtime.
    Macos,
    /// Nested virtualization.
    NestedVirtualization,
    /// A node selector and tolerations.
    Placement,
    /// Folders of the node.
    HostPath,
    /// Secrets, ConfigMaps and volume claims of the namespace, by name.
    References,
    /// Probes that may leave the sandbox.
    AnyProbe,
    /// Images from the nodes' own network, or from outside `--tenant-registry`.
    AnyRegistry,
}

impl Privilege {
    /// What an administrator's key has.
    pub const ALL: [Self; 8] = [
        Self::AnyRuntime,
        Self::Macos,
        Self::NestedVirtualization,
        Self::Placement,
        Self::HostPath,
        Self::References,
        Self::AnyProbe,
        Self::AnyRegistry,
    ];

    /// As users write it.
    pub fn name(self) -> &'static str {
        match self {
            Self::AnyRuntime => "any-runtime",
            Self::Macos => "macos",
            Self::NestedVirtualization => "nested-virtualization",
            Self::Placement => "placement",
            Self::HostPath => "host-path",
            Self::References => "references",
            Self::AnyProbe => "any-probe",
            Self::AnyRegistry => "any-registry",
        }
    }

    /// Whether it is given to the sandbox's code, so that other code would gain by it.
    fn trusts_the_code(self) -> bool {
        matches!(self, Self::AnyRuntime | Self::HostPath | Self::References)
    }
}

/// One field that needs a privilege.
#[derive(PartialEq)]
struct Need {
    privilege: Privilege,
    field: String,
    value: Value,
}

/// Without a privilege, a field that needs it may stay as it was, while nothing is gained by it.
pub fn check(
    old: Option<&VmTemplate>,
    new: &VmTemplate,
    Leave { privileges: granted, registries }: Leave<'_>,
) -> Result<()> {
    let had = old.map(|old| needs(old, registries)).unwrap_or_default();
    for need in needs(new, registries).into_iter().filter(|need| !granted.contains(&need.privilege))
    {
        let (field, privilege) = (&need.field, need.privilege.name());
        let problem = match old.filter(|_| had.contains(&need)) {
            None => format!("{field:.200} needs"),
            Some(old) => match gainful_change(old, new, need.privilege) {
                Some(changed) => {
                    format!("{changed} cannot change while {field:.200} is set without")
                }
                None => continue,
            },
        };
        return Err(Refusal::forbidden(format!(
            "spec.vmTemplate.{problem} the privilege {privilege}; an administrator grants it with \
             `bellows keys create --allow {privilege}`"
        )));
    }
    Ok(())
}

/// A changed field that would put a kept privilege to a new use.
fn gainful_change(old: &VmTemplate, new: &VmTemplate, kept: Privilege) -> Option<&'static str> {
    let [old_pod, new_pod] = [old, new].map(|it| it.pod.clone().unwrap_or_default());
    let [old_probes, new_probes] = [old, new].map(|it| it.probes.clone().unwrap_or_default());
    let confinement = [
        ("runtime", old.runtime != new.runtime),
        ("runtimeClassName", old.runtime_class_name != new.runtime_class_name),
        ("nodeSelector", old.node_selector != new.node_selector),
    ];
    let code = [
        ("containerDiskImage", old.container_disk_image != new.container_disk_image),
        ("command", old.command != new.command),
        ("services", old.services != new.services),
        ("pod.env", old_pod.env != new_pod.env),
        ("pod.volumes", old_pod.volumes != new_pod.volumes),
        ("probes", old_probes != new_probes),
    ];
    let matters = |(field, _): &(&str, bool)| {
        // A probe's port and path are as much its aim as its host is.
        kept.trusts_the_code() || (kept == Privilege::AnyProbe && *field == "probes")
    };
    let mut watched = confinement.into_iter().chain(code.into_iter().filter(matters));
    watched.find(|(_, has_changed)| *has_changed).map(|(field, _)| field)
}

/// The patterns name every field, so that a new one does not compile until it is judged here.
fn needs(template: &VmTemplate, registries: &[String]) -> Vec<Need> {
    let VmTemplate {
        runtime,
        runtime_class_name,
        nested_virtualization,
        node_selector,
        tolerations,
        image_pull_secret,
        oidc,
        probes,
        pod,
        container_disk_image,
        cpu_cores: _,
        memory: _,
        firmware: _,
        services: _,
        command: _,
        image_pull_policy: _,
    } = template;
    let mut needs = Needs::default();
    needs.unless(
        Privilege::Macos,
        "runtime",
        json!(runtime),
        &[json!(Runtime::Kubevirt), json!(Runtime::Gvisor)],
    );
    let mut classes = vec![json!("gvisor")];
    let mut selectors = vec![json!({"cua.ai/gvisor": "enabled"})];
    if *runtime == Runtime::Macos {
        classes = vec![json!("cua-macos-native")];
        selectors = vec![json!({"cua.ai/macos": "true"})];
    }
    needs.unless(Privilege::AnyRuntime, "runtimeClassName", json!(runtime_class_name), &classes);
    needs.unless(Privilege::Placement, "nodeSelector", json!(node_selector), &selectors);
    needs.unless(Privilege::Placement, "tolerations", json!(tolerations), &[json!([])]);
    needs.if_set(
        Privilege::NestedVirtualization,
        "nestedVirtualization",
        json!(nested_virtualization),
    );
    let usual = [json!(""), json!(USUAL_PULL_SECRET)];
    needs.unless(Privilege::References, "imagePullSecret", json!(image_pull_secret), &usual);
    needs.if_set(Privilege::References, "oidc", json!(oidc));
    for (field, value) in probes.iter().flat_map(|probes| probes::unusual(&probes.0)) {
        needs.0.push(Need { privilege: Privilege::AnyProbe, field, value });
    }
    if !images::is_open(container_disk_image, registries) {
        needs.if_set(Privilege::AnyRegistry, "containerDiskImage", json!(container_disk_image));
    }
    pod.iter().for_each(|pod| needs.of_pod(pod));
    needs.0
}

#[derive(Default)]
struct Needs(Vec<Need>);

impl Needs {
    fn of_pod(&mut self, PodOptions { plain, env, volumes, gpus: _ }: &PodOptions) {
        self.if_set(Privilege::AnyRuntime, "pod.plain", json!(plain));
        for Variable { secret_key_ref, config_map_key_ref, name: _, value: _ } in env {
            self.if_set(Privilege::References, "pod.env.secretKeyRef", json!(secret_key_ref));
            self.if_set(
                Privilege::References,
                "pod.env.configMapKeyRef",
                json!(config_map_key_ref),
            );
        }
        for volume in volumes {
            let Volume {
                config_map,
                secret,
                persistent_volume_claim,
                host_path,
                scratch: _,
                mount_path: _,
            } = volume;
            self.if_set(Privilege::References, "pod.volumes.configMap", json!(config_map));
            self.if_set(Privilege::References, "pod.volumes.secret", json!(secret));
            let claim = json!(persistent_volume_claim);
            self.if_set(Privilege::References, "pod.volumes.persistentVolumeClaim", claim);
            self.if_set(Privilege::HostPath, "pod.volumes.hostPath", json!(host_path));
        }
    }

    fn if_set(&mut self, privilege: Privilege, field: &str, value: Value) {
        self.unless(privilege, field, value, &[json!(false)]);
    }

    fn unless(&mut self, privilege: Privilege, field: &str, value: Value, harmless: &[Value]) {
        if !value.is_null() && !harmless.contains(&value) {
            self.0.push(Need { privilege, field: field.to_owned(), value });
        }
    }
}
