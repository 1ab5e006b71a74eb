//! The kinds of object that tests use, and where the API server keeps them.

use serde_json::{Value, json};

use crate::objects::split_key;

/// A kind of Kubernetes object. A custom resource needs only another value of this type.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Kind {
    /// As in a manifest: `apps/v1`.
    pub api_version: &'static str,
    /// As in a manifest: `Deployment`.
    pub name: &'static str,
    /// As in a URL: `deployments`.
    pub plural: &'static str,
    /// Whether its objects live in namespaces.
    pub namespaced: bool,
}

macro_rules! kinds {
    ($($constant:ident $version:literal $name:literal $plural:literal $namespaced:literal;)*) => {
        impl Kind {
            $(
                #[doc = concat!($name, " in `", $version, "`.")]
                pub const $constant: Kind = Kind {
                    api_version: $version,
                    name: $name,
                    plural: $plural,
                    namespaced: $namespaced,
                };
            )*
            /// Everything that is wiped between tests, in that order.
            pub(crate) const ALL: &[Kind] = &[$(Kind::$constant),*];
        }
    };
}

kinds! {
    API_SERVICE "apiregistration.k8s.io/v1" "APIService" "apiservices" false;
    ADMISSION_BINDING "admissionregistration.k8s.io/v1" "ValidatingAdmissionPolicyBinding"
        "validatingadmissionpolicybindings" false;
    ADMISSION_POLICY "admissionregistration.k8s.io/v1" "ValidatingAdmissionPolicy"
        "validatingadmissionpolicies" false;
    CRD "apiextensions.k8s.io/v1" "CustomResourceDefinition" "customresourcedefinitions" false;
    AUTOSCALER "bellows.dev/v1alpha1" "Autoscaler" "autoscalers" true;
    RESOURCE_PLAN "bellows.dev/v1alpha1" "ResourcePlan" "resourceplans" false;
    ADD_ON_TEMPLATE "bellows.dev/v1alpha1" "AddOnTemplate" "addontemplates" false;
    ADD_ON_SERVICE "bellows.dev/v1alpha1" "AddOnService" "addonservices" false;
    APP "paas.bk.tencent.com/v1alpha2" "BkApp" "bkapps" true;
    TEMPLATE "osgym.cua.ai/v1alpha1" "OSGymSandboxTemplate" "osgymsandboxtemplates" true;
    POOL "osgym.cua.ai/v1alpha1" "OSGymSandboxWarmPool" "osgymsandboxwarmpools" true;
    SANDBOX "osgym.cua.ai/v1alpha1" "OSGymSandbox" "osgymsandboxes" true;
    CLAIM "osgym.cua.ai/v1alpha1" "OSGymSandboxClaim" "osgymsandboxclaims" true;
    VM "kubevirt.io/v1" "VirtualMachine" "virtualmachines" true;
    VMI "kubevirt.io/v1" "VirtualMachineInstance" "virtualmachineinstances" true;
    MACHINE_DEPLOYMENT "cluster.x-k8s.io/v1beta2" "MachineDeployment" "machinedeployments" true;
    MACHINE_SET "cluster.x-k8s.io/v1beta2" "MachineSet" "machinesets" true;
    MACHINE_POOL "cluster.x-k8s.io/v1beta2" "MachinePool" "machinepools" true;
    MACHINE "cluster.x-k8s.io/v1beta2" "Machine" "machines" true;
    MACHINE_TEMPLATE "infrastructure.cluster.x-k8s.io/v1beta2" "EmulatedMachineTemplate"
        "emulatedmachinetemplates" true;
    WIDGET "bellows.test/v1" "Widget" "widgets" true;
    HPA "autoscaling/v2" "HorizontalPodAutoscaler" "horizontalpodautoscalers" true;
    DEPLOYMENT "apps/v1" "Deployment" "deployments" true;
    REPLICA_SET "apps/v1" "ReplicaSet" "replicasets" true;
    STATEFUL_SET "apps/v1" "StatefulSet" "statefulsets" true;
    DAEMON_SET "apps/v1" "DaemonSet" "daemonsets" true;
    CONTROLLER_REVISION "apps/v1" "ControllerRevision" "controllerrevisions" true;
    JOB "batch/v1" "Job" "jobs" true;
    REPLICATION_CONTROLLER "v1" "ReplicationController" "replicationcontrollers" true;
    PDB "policy/v1" "PodDisruptionBudget" "poddisruptionbudgets" true;
    POD "v1" "Pod" "pods" true;
    POD_TEMPLATE "v1" "PodTemplate" "podtemplates" true;
    NODE "v1" "Node" "nodes" false;
    SERVICE "v1" "Service" "services" true;
    ENDPOINT_SLICE "discovery.k8s.io/v1" "EndpointSlice" "endpointslices" true;
    NETWORK_POLICY "networking.k8s.io/v1" "NetworkPolicy" "networkpolicies" true;
    CONFIG_MAP "v1" "ConfigMap" "configmaps" true;
    SECRET "v1" "Secret" "secrets" true;
    LEASE "coordination.k8s.io/v1" "Lease" "leases" true;
    PVC "v1" "PersistentVolumeClaim" "persistentvolumeclaims" true;
    PV "v1" "PersistentVolume" "persistentvolumes" false;
    STORAGE_CLASS "storage.k8s.io/v1" "StorageClass" "storageclasses" false;
    CSI_NODE "storage.k8s.io/v1" "CSINode" "csinodes" false;
    CSI_DRIVER "storage.k8s.io/v1" "CSIDriver" "csidrivers" false;
    CSI_CAPACITY "storage.k8s.io/v1" "CSIStorageCapacity" "csistoragecapacities" true;
    VOLUME_ATTACHMENT "storage.k8s.io/v1" "VolumeAttachment" "volumeattachments" false;
    RESOURCE_CLAIM "resource.k8s.io/v1" "ResourceClaim" "resourceclaims" true;
    DEVICE_CLASS "resource.k8s.io/v1" "DeviceClass" "deviceclasses" false;
    RESOURCE_QUOTA "v1" "ResourceQuota" "resourcequotas" true;
    LIMIT_RANGE "v1" "LimitRange" "limitranges" true;
    PRIORITY_CLASS "scheduling.k8s.io/v1" "PriorityClass" "priorityclasses" false;
    RUNTIME_CLASS "node.k8s.io/v1" "RuntimeClass" "runtimeclasses" false;
    SERVICE_ACCOUNT "v1" "ServiceAccount" "serviceaccounts" true;
    ROLE_BINDING "rbac.authorization.k8s.io/v1" "RoleBinding" "rolebindings" true;
    ROLE "rbac.authorization.k8s.io/v1" "Role" "roles" true;
    CLUSTER_ROLE_BINDING "rbac.authorization.k8s.io/v1" "ClusterRoleBinding"
        "clusterrolebindings" false;
    CLUSTER_ROLE "rbac.authorization.k8s.io/v1" "ClusterRole" "clusterroles" false;
    EVENT "v1" "Event" "events" true;
    NAMESPACE "v1" "Namespace" "namespaces" false;
}

impl Kind {
    /// The CRD that serves it, with namespaces, in this API group and these versions.
    pub(crate) fn crd(self, group: &str, versions: Vec<Value>) -> Value {
        json!({
            "apiVersion": Self::CRD.api_version,
            "kind": Self::CRD.name,
            "metadata": {"name": format!("{}.{group}", self.plural)},
            "spec": {
                "group": group,
                "scope": "Namespaced",
                "names": {"kind": self.name, "plural": self.plural},
                "versions": versions,
            },
        })
    }

    /// Whether a CRD defines it: the built-in groups have no dot, or end in `.k8s.io`.
    pub(crate) fn is_custom(self) -> bool {
        self.api_version.contains('.') && !self.api_version.contains(".k8s.io/")
    }

    /// The URL path of all such objects in `namespace`, or in the whole cluster.
    pub fn collection(self, namespace: Option<&str>) -> String {
        let Self { api_version, plural, .. } = self;
        let root = if api_version.contains('/') { "apis" } else { "api" };
        match namespace.filter(|_| self.namespaced) {
            Some(namespace) => format!("/{root}/{api_version}/namespaces/{namespace}/{plural}"),
            None => format!("/{root}/{api_version}/{plural}"),
        }
    }

    /// The URL path of `NAMESPACE/NAME`, or of `NAME` in the default namespace.
    pub fn path(self, key: &str) -> String {
        let (namespace, name) = split_key(key);
        format!("{}/{name}", self.collection(Some(namespace)))
    }
}
