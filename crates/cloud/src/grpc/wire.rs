//! The messages, with only the fields that are used. Those named `older_` were dropped for 1.35.
//! No number was used again, so both sets are sent and both are read.

use std::collections::BTreeMap;

use prost::Message;

/// The request of every call that only names a group.
#[derive(Clone, PartialEq, Message)]
pub(super) struct GroupId {
    #[prost(string, tag = 1)]
    pub id: String,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct Groups {
    #[prost(message, repeated, tag = 1)]
    pub groups: Vec<Group>,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct Group {
    #[prost(string, tag = 1)]
    pub id: String,
    #[prost(int32, tag = 2)]
    pub min: i32,
    #[prost(int32, tag = 3)]
    pub max: i32,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct GpuLabel {
    #[prost(string, tag = 1)]
    pub label: String,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct TargetSize {
    #[prost(int32, tag = 1)]
    pub size: i32,
}

/// The request of IncreaseSize and of DecreaseTargetSize.
#[derive(Clone, PartialEq, Message)]
pub(super) struct Resize {
    #[prost(int32, tag = 1)]
    pub delta: i32,
    #[prost(string, tag = 2)]
    pub id: String,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct DeleteNodes {
    #[prost(message, repeated, tag = 1)]
    pub nodes: Vec<NodeRef>,
    #[prost(string, tag = 2)]
    pub id: String,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct GroupForNode {
    #[prost(message, optional, tag = 1)]
    pub node: Option<NodeRef>,
}

/// The reply of NodeGroupForNode.
#[derive(Clone, PartialEq, Message)]
pub(super) struct Owner {
    #[prost(message, optional, tag = 1)]
    pub group: Option<Group>,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct NodeRef {
    #[prost(string, tag = 1)]
    pub provider_id: String,
    #[prost(string, tag = 2)]
    pub name: String,
    #[prost(btree_map = "string, string", tag = 3)]
    pub labels: BTreeMap<String, String>,
    #[prost(btree_map = "string, string", tag = 4)]
    pub annotations: BTreeMap<String, String>,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct Instances {
    #[prost(message, repeated, tag = 1)]
    pub instances: Vec<Instance>,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct Instance {
    #[prost(string, tag = 1)]
    pub id: String,
    #[prost(message, optional, tag = 2)]
    pub status: Option<InstanceStatus>,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct InstanceStatus {
    #[prost(int32, tag = 1)]
    pub state: i32,
    #[prost(message, optional, tag = 2)]
    pub error: Option<InstanceError>,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct InstanceError {
    #[prost(string, tag = 1)]
    pub code: String,
    #[prost(string, tag = 2)]
    pub message: String,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct Template {
    #[prost(message, optional, tag = 1)]
    pub older_node: Option<Node>,
    #[prost(bytes = "vec", tag = 2)]
    pub node: Vec<u8>,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct PriceQuestion {
    #[prost(message, optional, tag = 1)]
    pub node: Option<NodeRef>,
    #[prost(message, optional, tag = 2)]
    pub older_start: Option<Seconds>,
    #[prost(message, optional, tag = 3)]
    pub older_end: Option<Seconds>,
    #[prost(message, optional, tag = 4)]
    pub start: Option<Seconds>,
    #[prost(message, optional, tag = 5)]
    pub end: Option<Seconds>,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct Price {
    #[prost(double, tag = 1)]
    pub price: f64,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct OptionsQuestion {
    #[prost(string, tag = 1)]
    pub id: String,
    #[prost(message, optional, tag = 2)]
    pub defaults: Option<Options>,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct OptionsAnswer {
    #[prost(message, optional, tag = 1)]
    pub options: Option<Options>,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct Options {
    #[prost(double, tag = 1)]
    pub utilization: f64,
    #[prost(double, tag = 2)]
    pub gpu_utilization: f64,
    #[prost(message, optional, tag = 3)]
    pub older_unneeded: Option<Nanoseconds>,
    #[prost(message, optional, tag = 4)]
    pub older_unready: Option<Nanoseconds>,
    #[prost(message, optional, tag = 5)]
    pub older_provision: Option<Nanoseconds>,
    #[prost(bool, tag = 6)]
    pub is_all_or_nothing: bool,
    #[prost(bool, tag = 7)]
    pub ignore_daemons: bool,
    #[prost(message, optional, tag = 8)]
    pub unneeded: Option<Seconds>,
    #[prost(message, optional, tag = 9)]
    pub unready: Option<Seconds>,
    #[prost(message, optional, tag = 10)]
    pub provision: Option<Seconds>,
}

/// Protobuf's Duration and Timestamp, and Kubernetes' Time.
#[derive(Clone, PartialEq, Message)]
pub(super) struct Seconds {
    #[prost(int64, tag = 1)]
    pub seconds: i64,
    #[prost(int32, tag = 2)]
    pub nanos: i32,
}

/// Kubernetes' Duration.
#[derive(Clone, PartialEq, Message)]
pub(super) struct Nanoseconds {
    #[prost(int64, tag = 1)]
    pub nanos: i64,
}

/// Kubernetes' Node.
#[derive(Clone, PartialEq, Message)]
pub(super) struct Node {
    #[prost(message, optional, tag = 1)]
    pub metadata: Option<Metadata>,
    #[prost(message, optional, tag = 2)]
    pub spec: Option<NodeSpec>,
    #[prost(message, optional, tag = 3)]
    pub status: Option<NodeStatus>,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct Metadata {
    #[prost(string, tag = 1)]
    pub name: String,
    #[prost(btree_map = "string, string", tag = 11)]
    pub labels: BTreeMap<String, String>,
    #[prost(btree_map = "string, string", tag = 12)]
    pub annotations: BTreeMap<String, String>,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct NodeSpec {
    #[prost(string, tag = 3)]
    pub provider_id: String,
    #[prost(message, repeated, tag = 5)]
    pub taints: Vec<Taint>,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct Taint {
    #[prost(string, tag = 1)]
    pub key: String,
    #[prost(string, tag = 2)]
    pub value: String,
    #[prost(string, tag = 3)]
    pub effect: String,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct NodeStatus {
    #[prost(btree_map = "string, message", tag = 1)]
    pub capacity: BTreeMap<String, Quantity>,
    #[prost(btree_map = "string, message", tag = 2)]
    pub allocatable: BTreeMap<String, Quantity>,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct Quantity {
    #[prost(string, tag = 1)]
    pub text: String,
}
