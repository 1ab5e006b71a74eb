//! What a sandbox is made from.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::PodOptions;
use crate::FreeForm;

/// What sandboxes are made from. A ResourcePlan that the annotation bellows.dev/plan names replaces
/// cpuCores and memory.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TemplateSpec {
    /// The virtual machine or pod.
    pub vm_template: VmTemplate,
}

/// A virtual machine or a pod.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct VmTemplate {
    /// The VM's disk image, or the pod's image.
    #[schemars(length(min = 1, max = 2048))]
    pub container_disk_image: String,
    /// What runs it.
    #[serde(default)]
    pub runtime: Runtime,
    /// Its cores. A pod requests them and is limited to them.
    #[serde(default = "default_cores")]
    #[schemars(range(min = 1))]
    pub cpu_cores: u32,
    /// Its memory, as a quantity. A pod requests it and is limited to it.
    #[serde(default = "default_memory")]
    #[schemars(length(min = 1, max = 64))]
    pub memory: String,
    /// How a VM boots. Windows needs efi.
    #[serde(default)]
    pub firmware: Firmware,
    /// Whether a VM gets the host's CPU model, and so can run VMs itself.
    #[serde(default)]
    pub nested_virtualization: bool,
    /// A Secret for pulling the image. A public image is pulled even if it does not exist.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 253))]
    pub image_pull_secret: Option<String>,
    /// A readinessProbe and a livenessProbe, as a container has them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub probes: Option<FreeForm>,
    /// Each gives every sandbox a Service named SANDBOX-NAME, on port 80.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 32))]
    #[schemars(extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["name"]))]
    pub services: Vec<Service>,
    /// Replaces the entrypoint of a pod's image.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub command: Vec<String>,
    /// A pod's RuntimeClass; by default gvisor or cua-macos-native. Empty means a plain container.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 253))]
    pub runtime_class_name: Option<String>,
    /// A pod's nodes; by default those labelled cua.ai/gvisor=enabled or cua.ai/macos=true.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub node_selector: Option<BTreeMap<String, String>>,
    /// A pod's tolerations; by default the taint cua.ai/macos for macos, and otherwise none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tolerations: Option<Vec<FreeForm>>,
    /// When a pod's image is pulled; IfNotPresent by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub image_pull_policy: Option<PullPolicy>,
    /// Keeps a token fresh at /var/run/cua/oidc/token in a VM, through cloud-init.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub oidc: Option<Oidc>,
    /// More for a pod: a plain container, environment values, GPUs and volumes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pod: Option<PodOptions>,
}

fn default_cores() -> u32 {
    4
}

fn default_memory() -> String {
    "4Gi".to_owned()
}

impl VmTemplate {
    /// Whether it runs under the cluster's ordinary container runtime, and so shares its kernel.
    pub fn is_plain(&self) -> bool {
        self.pod.as_ref().is_some_and(|pod| pod.plain)
            || (self.runtime != Runtime::Kubevirt && self.runtime_class_name.as_deref() == Some(""))
    }

    /// Whether it is a virtual machine, and not a pod.
    pub fn is_vm(&self) -> bool {
        self.runtime == Runtime::Kubevirt && !self.is_plain()
    }
}

/// What runs a sandbox.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Runtime {
    /// a KubeVirt VirtualMachine.
    #[default]
    Kubevirt,
    /// a pod on a Mac.
    Macos,
    /// a pod under gVisor.
    Gvisor,
}

/// How a VM boots.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Firmware {
    #[default]
    Bios,
    Efi,
}

/// When an image is pulled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[expect(missing_docs, reason = "the words are Kubernetes's own")]
pub enum PullPolicy {
    Always,
    #[default]
    IfNotPresent,
    Never,
}

/// A port of a sandbox that can be called.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Service {
    /// Its name. With a sandbox's name it must fit 63 characters.
    #[schemars(length(max = 54), regex(pattern = "^[a-z0-9]([-a-z0-9]*[a-z0-9])?$"))]
    pub name: String,
    /// The port in the sandbox.
    #[schemars(range(min = 1, max = 65535))]
    pub target_port: u32,
    /// Its protocol.
    #[serde(default)]
    pub protocol: Protocol,
}

/// A transport protocol.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
#[expect(missing_docs, reason = "the words are Kubernetes's own")]
pub enum Protocol {
    #[default]
    Tcp,
    Udp,
}

/// Where a VM gets its token.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Oidc {
    /// A Secret with client_id and client_secret. Whoever holds the sandbox can read it.
    #[schemars(length(min = 1, max = 253))]
    pub credentials_secret: String,
    /// The URL that gives tokens for those credentials.
    #[schemars(length(min = 1, max = 2048))]
    pub token_url: String,
    /// An AWS role that the token may assume.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 2048))]
    pub aws_role_arn: Option<String>,
    /// The AWS region.
    #[serde(default = "default_region")]
    #[schemars(length(max = 64))]
    pub aws_region: String,
    /// The time between two tokens.
    #[serde(default = "default_refresh")]
    #[schemars(range(min = 60))]
    pub refresh_interval_seconds: u32,
}

fn default_region() -> String {
    "us-west-2".to_owned()
}

fn default_refresh() -> u32 {
    1800
}
