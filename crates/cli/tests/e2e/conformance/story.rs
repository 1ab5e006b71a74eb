//! What the chapters share: the stage, the running `bellows`, and the books of what it should do.

use std::collections::BTreeMap;

use bellows_testkit::{
    Bellows, Dialect, Group, Kind, PodBuilder, Stage, eventually, eventually_eq, group, pod,
};

use crate::support::*;

/// Scale-down is eager in every chapter, so that a wrong removal would not be long in coming.
const EAGER: &str = "--scale-down-unneeded-time=500ms --scale-down-delay-after-add=0s";

pub struct Story {
    bellows: Bellows,
    pub stage: Stage,
    books: Books,
}

#[derive(Clone, Debug, Default, PartialEq)]
struct Books {
    bought: BTreeMap<String, u32>,
    released: Vec<String>,
    killed_pods: Vec<String>,
}

/// A group that only the pods of [`pod_for`] with its name can use.
pub fn pool(name: &str) -> Group {
    group(name, 4, 16).tag("pool", name)
}

/// A pod that needs a machine to itself.
pub fn pod_for(pool: &str) -> PodBuilder {
    pod(&format!("for-{pool}")).cpu("3").selects("pool", pool)
}

impl Story {
    /// A bare pod keeps each of the first nodes, until [`Self::vacate`].
    pub async fn begin(dialect: Dialect, groups: impl IntoIterator<Item = Group>) -> Self {
        let stage = Stage::speaking(dialect, env!("CARGO_BIN_EXE_bellows"), groups).await;
        let stage = stage.expect("a control plane and a cloud");
        let nodes = stage.nodes().await;
        for node in &nodes {
            stage.create(pod(&format!("keeps-{node}")).on_node(node)).await;
        }
        await_ready(&stage, nodes.len()).await;
        Self { bellows: start(&stage, "").await, stage, books: Books::default() }
    }

    pub fn kill(&mut self) {
        self.bellows.kill();
    }

    pub async fn start_again(&mut self, flags: &str) {
        self.bellows = start(&self.stage, flags).await;
    }

    pub async fn vacate(&self, node: &str) {
        self.stage.delete(Kind::POD, &format!("keeps-{node}")).await;
    }

    pub async fn await_served(&self, pool: &str, pods: usize) {
        let prefix = format!("for-{pool}");
        eventually_eq(&format!("ready pods for {pool}"), pods, async || {
            self.stage.ready_pods().await.iter().filter(|pod| pod.starts_with(&prefix)).count()
        })
        .await;
    }

    /// Enters a purchase in the books.
    pub fn bought(&mut self, group: &str, count: u32) {
        *self.books.bought.entry(group.to_owned()).or_default() += count;
    }

    /// Enters a purchase in the books, and waits for it.
    pub async fn buys(&mut self, group: &str, count: u32) {
        self.bought(group, count);
        let (cloud, due) = (&self.stage.cloud, self.books.bought[group]);
        eventually(&format!("{group} is grown"), async || cloud.ordered_from(group) >= due).await;
        self.audit();
    }

    /// Enters a release in the books, and waits for it.
    pub async fn releases(&mut self, node: &str) {
        self.books.released.push(node.to_owned());
        let (cloud, due) = (&self.stage.cloud, self.books.released.len());
        eventually(&format!("{node} is released"), async || cloud.releases().len() >= due).await;
        self.audit();
    }

    /// The cloud has sold and released exactly what the books say, since the story began.
    #[track_caller]
    pub fn audit(&self) {
        let cloud = &self.stage.cloud;
        let mut bought = BTreeMap::new();
        for order in cloud.orders() {
            *bought.entry(order.group).or_default() += order.count;
        }
        let done = Books { bought, released: cloud.released(), killed_pods: cloud.killed_pods() };
        assert_eq!(done, self.books, "what the cloud did (left), and what it should have done");
    }

    pub async fn nothing_more_happens(&mut self) {
        for_a_while("bellows runs", async || {
            self.audit();
            self.bellows.check_alive().is_ok()
        })
        .await;
    }
}

async fn start(stage: &Stage, flags: &str) -> Bellows {
    let bellows = stage.bellows(&[&SHRINK[..], &[EAGER, flags]].concat()).await;
    await_running(&bellows).await;
    bellows
}
