//! A real control plane with an emulated cloud and kubelets, for tests, benchmarks and the demo.
//!
//! ```text
//! test --objects--> Cluster: etcd, API server, scheduler, controllers <--watches-- Bellows
//!                      ^                            ^                                 |
//!                      | pods start and stop        | Nodes come and go               |
//!                   Kubelets                      Cloud <--signed orders, releases----+
//! ```
//!
//! A [`Stage`] holds all of it:
//!
//! ```no_run
//! use bellows_testkit::{Stage, eventually_eq, group, pod};
//!
//! # async fn example(program: &str) {
//! let stage = Stage::new(program, [group("workers", 4, 16).nodes(1)]).await;
//! let _bellows = stage.bellows(&[]).await;
//! stage.create(pod("web").cpu("3").deployment(3)).await;
//! eventually_eq("ready pods", 3, async || stage.ready_pods().await.len()).await;
//! assert_eq!(stage.cloud.ordered(), 2);
//! # }
//! ```
//!
//! Replica autoscaling also needs [`Cluster::install_crds`], and [`MetricsApis`] or a
//! [`Prometheus`]. [`Cluster::start_hpa`] runs the native controller.
//!
//! Sandbox pools need the CRDs too, and [`Rights::pools`]. A [`real::Node`] runs real containers.
//! Apps need [`Rights::apps`], and a [`Relay`] shows what is written for them.
//!
//! A [`Browser`] looks at the dashboard.
//!
//! Methods that return no `Result` are assertions: they panic, and so fail the test.

mod address;
mod api;
mod apps;
mod archive;
mod autoscalers;
mod bellows;
pub mod binaries;
mod browser;
pub mod cargo;
mod cloud;
mod cluster;
mod customer;
mod dice;
mod helm;
mod kind;
mod kubelets;
mod kubevirt;
mod manifests;
mod manual;
mod metrics;
mod mirror;
mod node;
pub mod objects;
mod pools;
mod process;
mod prometheus;
mod python;
pub mod real;
mod relay;
mod stage;
mod usage;
mod wait;

pub use http::Method;
pub use serde_json::{Value, json};

pub use self::address::own_address;
pub use self::api::{Api, ApiError};
pub use self::apps::{
    AppBuilder, CREDENTIALS_NAMESPACE, add_on_service, app, instance, resource_plan, sidecar,
};
pub use self::archive::{Archive, sha256};
pub use self::autoscalers::{AutoscalerBuilder, autoscaler, metric, target};
pub use self::bellows::Bellows;
pub use self::browser::Browser;
pub use self::cloud::{
    Call, Cloud, Dialect, Fault, Group, GrpcServer, Machine, Order, Release, Status, Supply, capi,
    group,
};
pub use self::cluster::{
    Cluster, Component, Event, Rights, ScaleCall, ScaleLog, User, rule, widget_crd,
};
pub use self::customer::{Customer, Storefront};
pub use self::dice::Dice;
pub use self::helm::Helm;
pub use self::kind::Kind;
pub use self::kubelets::Kubelets;
pub use self::kubevirt::KubeVirt;
pub use self::manifests::{PodBuilder, config_map, namespace, pod, priority_class, quota, secret};
pub use self::manual::Page;
pub use self::metrics::{MetricsApis, Series, USAGE};
pub use self::mirror::{Mirror, platform};
pub use self::pools::{
    ClaimBuilder, PoolBuilder, TemplateBuilder, claim, pool, runtime_class, template,
};
pub use self::prometheus::Prometheus;
pub use self::python::Python;
pub use self::relay::{Relay, Write};
pub use self::stage::{QUICK_SCALE_DOWN, Stage};
pub use self::usage::Usage;
pub use self::wait::{consistently, eventually, eventually_eq};
