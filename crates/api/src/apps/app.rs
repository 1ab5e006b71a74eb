//! What a BkApp asks for.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{EnvOverlay, Process};

use crate::osgym::PullPolicy;
use crate::{FreeForm, NameReference};

/// An application.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AppSpec {
    /// Its image.
    #[serde(default)]
    pub build: Build,
    /// Each becomes a Deployment named APP--PROCESS.
    #[schemars(length(min = 1))]
    pub processes: Vec<Process>,
    /// Its environment variables.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub configuration: Option<Configuration>,
    /// Files for every process and the hook.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub mounts: Vec<Mount>,
    /// The AddOnServices of which it needs an instance.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub addons: Vec<Addon>,
    /// What runs before a release.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hooks: Option<Hooks>,
    /// Where its pods may run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub schedule: Option<Schedule>,
    /// How its pods look names up.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub domain_resolution: Option<DomainResolution>,
    /// What differs by the annotation bkapp.paas.bk.tencent.com/environment.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub env_overlay: Option<EnvOverlay>,
    /// Ignored: it belongs to BlueKing's platform.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub svc_discovery: Option<FreeForm>,
    /// Ignored: it belongs to BlueKing's platform.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub observability: Option<FreeForm>,
}

/// An application's image.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Build {
    /// The image of every process and of the hook.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub image: String,
    /// When it is pulled; IfNotPresent by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub image_pull_policy: Option<PullPolicy>,
    /// A Secret with username and password, in the app's namespace or offered to it.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub image_credentials_name: String,
    /// Ignored: Bellows builds no image.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dockerfile: Option<String>,
    /// Ignored: Bellows builds no image.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub build_target: Option<String>,
    /// Ignored: Bellows builds no image.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub args: Option<FreeForm>,
}

/// Settings for every process and the hook.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Configuration {
    /// Environment variables.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub env: Vec<NamedValue>,
}

/// A name and its value.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct NamedValue {
    /// The name.
    pub name: String,
    /// The value.
    #[serde(default)]
    pub value: String,
}

/// A volume, and where it appears.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Mount {
    /// The volume's name.
    pub name: String,
    /// An absolute path other than /.
    pub mount_path: String,
    /// Mounts only these entries, each at MOUNTPATH/ENTRY.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sub_paths: Vec<String>,
    /// What it holds.
    pub source: MountSource,
}

/// Exactly one object in the app's namespace.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct MountSource {
    /// A ConfigMap.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub config_map: Option<NameReference>,
    /// A Secret.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub secret: Option<NameReference>,
    /// A PersistentVolumeClaim.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub persistent_storage: Option<NameReference>,
}

/// A service of which the app needs an instance.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Addon {
    /// The AddOnService, without regard to case.
    pub name: String,
    /// Its plan. Needed only if the specs leave more than one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plan: Option<String>,
    /// What the plan must have.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub specs: Vec<NamedValue>,
    /// Ignored: an instance serves one app.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shared_from_module: Option<String>,
}

/// What runs around a release.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Hooks {
    /// Must succeed within 15 minutes before any process is changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pre_release: Option<Hook>,
}

/// A command in the app's image.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Hook {
    /// Replaces the image's entrypoint.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub command: Vec<String>,
    /// Its arguments.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub args: Vec<String>,
}

/// Where pods may run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Schedule {
    /// Labels that their nodes must have.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub node_selector: BTreeMap<String, String>,
    /// Tolerations, as a pod has them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tolerations: Vec<FreeForm>,
}

/// How pods look names up.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DomainResolution {
    /// At most two addresses, asked besides the cluster's own.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub nameservers: Vec<String>,
    /// Entries for /etc/hosts.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub host_aliases: Vec<HostAlias>,
}

/// An entry for /etc/hosts.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct HostAlias {
    /// The address.
    pub ip: String,
    /// Its names.
    pub hostnames: Vec<String>,
}
