//! An emulated cloud whose machines become Nodes, behind the protocol of any provider.

mod cce_v2;
mod cluster_api;
mod faults;
mod front;
mod group;
mod grpc;
mod ledger;
mod legacy;
mod lifecycle;
mod shared;
mod signature;
#[cfg(test)]
mod tests;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use futures::future::try_join_all;

pub use self::cluster_api::objects as capi;
use self::faults::Rule;
pub use self::faults::{Call, Fault, Supply};
pub use self::front::Dialect;
use self::front::Front;
pub use self::group::{Group, group};
pub use self::grpc::GrpcServer;
pub use self::ledger::{Machine, Order, Release, Status};
use self::shared::Shared;
use self::signature::Keys;
use crate::Cluster;

const CLUSTER_ID: &str = "c-emulated";
const KEYS: Keys = Keys { access: "emulated-access-key", secret: "emulated-secret-key" };

/// The cloud of one cluster. It stops when this is dropped.
pub struct Cloud {
    shared: Arc<Shared>,
    front: Front,
}

impl Cloud {
    /// The secret in the cloud config, for checking that it never leaks.
    pub const SECRET_KEY: &str = KEYS.secret;

    /// Registers the groups' first nodes, starts serving, and writes the cloud config.
    pub async fn start(cluster: &Cluster, groups: impl IntoIterator<Item = Group>) -> Result<Self> {
        Self::speaking(Dialect::Legacy, cluster, groups).await
    }

    /// Like [`Self::start`], for any provider.
    pub async fn speaking(
        dialect: Dialect,
        cluster: &Cluster,
        groups: impl IntoIterator<Item = Group>,
    ) -> Result<Self> {
        let shared = Arc::new(Shared::new(cluster.api().clone(), groups.into_iter().collect()));
        let members = shared.groups.iter().flat_map(|it| (0..it.initial).map(move |_| it));
        let machines: Vec<_> = members.map(|group| (group, shared.ledger().add(group))).collect();
        try_join_all(
            machines.into_iter().map(|(group, it)| lifecycle::preexist(&shared, group, it)),
        )
        .await?;

        let front = dialect.serve(&shared, cluster).await;
        Ok(Self { front: front.inspect_err(|_| shared.stop())?, shared })
    }

    /// The flags that point an autoscaler at this cloud and its groups.
    pub fn flags(&self) -> Vec<String> {
        let provider = format!("--cloud-provider={}", self.front.provider);
        let config = format!("--cloud-config={}", self.config().display());
        [provider, config].into_iter().chain(self.front.group_flags.clone()).collect()
    }

    /// The cloud config file.
    pub fn config(&self) -> &Path {
        &self.front.config
    }

    /// The id by which `bellows` knows a group.
    pub fn group_id(&self, group: &str) -> String {
        (self.front.group_id)(&self.known(group).id)
    }
}

/// What the cloud has, and what it was asked.
impl Cloud {
    /// A group's machines in every state, listed or not.
    pub fn machines(&self, group: &str) -> Vec<Machine> {
        self.shared.ledger().members(&self.known(group).id).cloned().collect()
    }

    /// How many of a group's machines are booting or running.
    pub fn size(&self, group: &str) -> usize {
        let alive = |it: &&Machine| matches!(it.status, Status::Creating | Status::Running);
        self.machines(group).iter().filter(alive).count()
    }

    /// Every order that was carried out.
    pub fn orders(&self) -> Vec<Order> {
        self.shared.ledger().orders.clone()
    }

    /// How many machines were ordered in all.
    pub fn ordered(&self) -> u32 {
        self.orders().iter().map(|order| order.count).sum()
    }

    /// How many machines were ordered from one group.
    pub fn ordered_from(&self, group: &str) -> u32 {
        let group = &self.known(group).id;
        self.orders().iter().filter(|order| order.group == *group).map(|order| order.count).sum()
    }

    /// Every machine that was released.
    pub fn releases(&self) -> Vec<Release> {
        self.shared.ledger().releases.clone()
    }

    /// The node names of the released machines.
    pub fn released(&self) -> Vec<String> {
        self.releases().into_iter().map(|release| release.machine.node).collect()
    }

    /// Pods that died with their machine without having been evicted.
    pub fn killed_pods(&self) -> Vec<String> {
        self.releases().into_iter().flat_map(|release| release.killed).collect()
    }

    /// How many properly signed calls of this kind arrived, failed ones included.
    pub fn calls(&self, call: Call) -> usize {
        self.shared.ledger().calls.get(&call).copied().unwrap_or_default()
    }

    /// How many requests of any kind arrived.
    pub fn requests(&self) -> usize {
        self.shared.ledger().requests
    }

    /// How many calls are kept waiting by [`Fault::Hang`].
    pub fn hanging_calls(&self) -> usize {
        self.shared.ledger().hanging
    }

    /// The most that were ever kept waiting at once.
    pub fn most_hanging_calls(&self) -> usize {
        self.shared.ledger().most_hanging
    }

    /// How many requests were not properly signed.
    pub fn bad_signatures(&self) -> usize {
        self.shared.ledger().bad_signatures
    }

    /// The last request of each kind that [`Dialect::CceV2`] got, by the kind's name: its `method`,
    /// `path`, `query`, `headers` and `body`.
    pub fn sample_requests(&self) -> serde_json::Value {
        serde_json::json!(self.shared.ledger().samples)
    }

    /// A misspelt group would otherwise make a test pass for the wrong reason.
    fn known(&self, id: &str) -> &Group {
        self.shared.group(id).unwrap_or_else(|| panic!("the emulated cloud has no group {id:?}"))
    }
}

/// Making it misbehave.
impl Cloud {
    /// Spoils the next such call. Several of these queue up.
    pub fn fail_once(&self, call: Call, fault: Fault) {
        self.shared.ledger().rules.push(Rule { call, fault, group: None, once: true });
    }

    /// Spoils every such call until [`Self::mend`].
    pub fn fail(&self, call: Call, fault: Fault) {
        self.shared.ledger().rules.push(Rule { call, fault, group: None, once: false });
    }

    /// Spoils every such call about one group until [`Self::mend`].
    pub fn fail_group(&self, group: &str, call: Call, fault: Fault) {
        let group = Some(self.known(group).id.clone());
        self.shared.ledger().rules.push(Rule { call, fault, group, once: false });
    }

    /// Ends this call's faults, and answers the requests that hang.
    pub fn mend(&self, call: Call) {
        let mut ledger = self.shared.ledger();
        ledger.rules.retain(|rule| rule.call != call);
        *ledger.mendings.entry(call).or_default() += 1;
    }

    /// Decides the fate of the group's machines that have not booted yet.
    pub fn set_supply(&self, group: &str, supply: Supply) {
        let group = self.known(group).id.clone();
        self.shared.ledger().supply.insert(group, supply);
    }

    /// Leaves new machines out of listings for so long. They boot and register regardless.
    pub fn list_late(&self, delay: Duration) {
        self.shared.ledger().listing_delay = delay;
    }

    /// Lists every machine from now on.
    pub fn list_now(&self) {
        let mut ledger = self.shared.ledger();
        ledger.listing_delay = Duration::ZERO;
        ledger.machines.values_mut().for_each(|machine| machine.unlisted_for = Duration::ZERO);
    }

    /// While true, released machines stay `DELETING` and keep their Nodes.
    pub fn set_deletions_stuck(&self, stuck: bool) {
        self.shared.ledger().deletions_stuck = stuck;
    }

    /// While true, every call is answered with 503.
    pub fn set_down(&self, down: bool) {
        self.shared.ledger().down = down;
    }

    /// Boots machines as somebody at the cloud's console would. No order is recorded.
    pub fn add_machines(&self, group: &str, count: u32) {
        self.shared.launch(self.known(group), count);
    }
}

impl Drop for Cloud {
    fn drop(&mut self) {
        // No machine may register in the next test's cluster.
        self.shared.stop();
    }
}
