//! An emulated Baidu CCE: the four legacy calls over real HTTP, with machines that become Nodes.

mod faults;
mod group;
mod ledger;
mod lifecycle;
mod server;
mod signature;
#[cfg(test)]
mod tests;

use std::fs;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::Result;
use futures::future::try_join_all;
use serde_json::json;
use tokio::net::TcpListener;
use tokio::task::JoinSet;
use tokio::time::sleep;

use self::faults::Rule;
pub use self::faults::{Call, Fault, Supply};
pub use self::group::{Group, group};
use self::ledger::Ledger;
pub use self::ledger::{Machine, Order, Release, Status};
use self::signature::Keys;
use crate::{Api, Cluster};

const CLUSTER_ID: &str = "c-emulated";
const KEYS: Keys = Keys { access: "emulated-access-key", secret: "emulated-secret-key" };

/// The cloud of one cluster. It stops when this is dropped.
pub struct Cloud {
    shared: Arc<Shared>,
    address: SocketAddr,
    config: PathBuf,
}

impl Cloud {
    /// The secret in the cloud config, for checking that it never leaks.
    pub const SECRET_KEY: &str = KEYS.secret;

    /// Registers the groups' first nodes, starts serving, and writes the cloud config.
    pub async fn start(cluster: &Cluster, groups: impl IntoIterator<Item = Group>) -> Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let shared = Arc::new(Shared {
            api: cluster.api().clone(),
            groups: groups.into_iter().collect(),
            ledger: Mutex::default(),
            tasks: Mutex::new(Some(JoinSet::new())),
        });
        let config = cluster.folder().join("cloud.config");
        let cloud = Self { shared: shared.clone(), address: listener.local_addr()?, config };
        cloud.write_config()?;

        let members = shared.groups.iter().flat_map(|it| (0..it.initial).map(move |_| it));
        let machines: Vec<_> = members.map(|group| (group, shared.ledger().add(group))).collect();
        try_join_all(
            machines.into_iter().map(|(group, it)| lifecycle::preexist(&shared, group, it)),
        )
        .await?;

        let serving = axum::serve(listener, server::router(shared.clone()));
        shared.spawn(async { drop(serving.await) });
        Ok(cloud)
    }

    /// The flags that point an autoscaler at this cloud and its groups.
    pub fn flags(&self) -> Vec<String> {
        let provider = "--cloud-provider=baiducloud".to_owned();
        let config = format!("--cloud-config={}", self.config.display());
        let groups = self.shared.groups.iter();
        let groups = groups.map(|it| format!("--nodes={}:{}:{}", it.min, it.max, it.id));
        [provider, config].into_iter().chain(groups).collect()
    }

    /// The cloud config file.
    pub fn config(&self) -> &Path {
        &self.config
    }

    fn write_config(&self) -> Result<()> {
        let config = json!({
            "ClusterId": CLUSTER_ID,
            "MasterId": "m-emulated",
            "Region": "bj",
            "Endpoint": self.address.to_string(),
            "AccessKeyID": KEYS.access,
            "SecretAccessKey": KEYS.secret,
        });
        Ok(fs::write(&self.config, format!("{config:#}"))?)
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

    /// How many requests were not properly signed.
    pub fn bad_signatures(&self) -> usize {
        self.shared.ledger().bad_signatures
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
        self.shared.tasks().take();
    }
}

struct Shared {
    api: Api,
    groups: Vec<Group>,
    ledger: Mutex<Ledger>,
    tasks: Mutex<Option<JoinSet<()>>>,
}

impl Shared {
    fn group(&self, id: &str) -> Option<&Group> {
        self.groups.iter().find(|group| group.id == id)
    }

    fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.ledger.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn tasks(&self) -> MutexGuard<'_, Option<JoinSet<()>>> {
        self.tasks.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        if let Some(tasks) = self.tasks().as_mut() {
            tasks.spawn(task);
        }
    }

    fn launch(self: &Arc<Self>, group: &Group, count: u32) {
        let mut ledger = self.ledger();
        for _ in 0..count {
            self.spawn(lifecycle::boot(self.clone(), group.clone(), ledger.add(group)));
        }
    }

    /// Waits for the test to lift a hold.
    async fn until(&self, lifted: impl Fn(&Ledger) -> bool) {
        while !lifted(&self.ledger()) {
            sleep(Duration::from_millis(20)).await;
        }
    }
}
