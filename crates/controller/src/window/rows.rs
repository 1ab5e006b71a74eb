//! The dashboard's tables. A row holds instants and no ages, so that it changes seldom.

use bellows_api::apps::{AppPhase, BkApp};
use bellows_api::osgym::{Claim, ClaimPhase};
use bellows_api::{Truth, autoscaler};
use bellows_engine::{Overview, Status};
use bellows_model::{Key, Name, Time};
use serde::Serialize;
use serde_json::json;
use serde_json::value::{RawValue, to_raw_value};

use super::lookout::Scene;
use crate::clock::wall_time;

#[derive(Default)]
pub struct Rows(Vec<Box<RawValue>>);

impl Rows {
    pub fn add(&mut self, table: &str, rows: impl IntoIterator<Item = impl Serialize>) {
        self.0.extend(rows.into_iter().filter_map(|row| to_raw_value(&(table, row)).ok()));
    }

    pub fn add_summary(&mut self, scene: &Scene, status: Option<&Status>, is_dry_run: bool) {
        let overview = scene.overview.as_deref();
        let summary = json!({
            "version": env!("CARGO_PKG_VERSION"),
            "now": wall_time(),
            "replica": scene.role,
            "isDryRun": is_dry_run,
            "trouble": scene.trouble.as_ref().or(status.and_then(|it| it.trouble.as_ref())),
            "message": status.and_then(|it| it.message.as_ref()),
            "takenAt": overview.map(|(taken_at, _)| taken_at),
            "waitingCount": overview.map(|(_, it)| it.waiting_count),
            "hourlyCost": overview.map(|(_, it)| it.hourly_cost),
            "dryRunHourlyCost": status.and_then(|it| it.dry_run_hourly_cost),
        });
        self.add("summary", [summary]);
    }

    pub fn add_overview(&mut self, overview: &Overview, taken_at: Time) {
        let waiting = overview.waiting.iter().map(|pod| {
            let since = taken_at.seconds().saturating_sub_unsigned(pod.waited_seconds);
            json!({
                "namespace": pod.namespace,
                "name": pod.name,
                "since": Time::from_seconds(since),
                "isRefused": pod.is_refused,
                "reason": pod.reason,
            })
        });
        self.add("groups", &overview.groups);
        self.add("nodes", &overview.nodes);
        self.add("waiting", waiting);
    }

    pub fn finish(self) -> Vec<Box<RawValue>> {
        self.0
    }
}

#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct AutoscalerRow {
    namespace: Name,
    name: Name,
    pub current: u32,
    pub desired: u32,
    pub state: String,
    climbing_to: Option<u32>,
    metrics: Option<String>,
    /// The message of the condition that the state comes from.
    reason: Option<String>,
}

impl AutoscalerRow {
    pub fn new(key: &Key, status: &autoscaler::Status) -> Self {
        let state = status.state.clone().unwrap_or_default();
        let condition = status.conditions.iter().flatten().find(|it| it.reason == state);
        Self {
            namespace: key.namespace.clone(),
            name: key.name.clone(),
            current: status.current_replicas.unwrap_or(0),
            desired: status.desired_replicas.unwrap_or(0),
            climbing_to: status.climbing_to,
            metrics: status.metrics_summary.clone(),
            reason: condition.map(|it| it.message.clone()),
            state,
        }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PoolRow {
    pub namespace: Name,
    pub name: Name,
    pub target: u32,
    pub starting: u32,
    pub ready: u32,
    pub claimed: u32,
    pub warm_binds: u64,
    pub cold_binds: u64,
}

#[derive(Serialize)]
pub struct AppRow {
    namespace: Name,
    name: Name,
    phase: Option<AppPhase>,
    processes: Vec<String>,
    /// Unless it runs, the message of the first condition that does not hold.
    reason: Option<String>,
}

impl AppRow {
    pub fn new((key, app): (&Key, &BkApp)) -> Self {
        let status = &app.status;
        let is_running = status.phase == Some(AppPhase::Running);
        let unmet = status.conditions.iter().find(|it| it.status != Truth::True);
        Self {
            namespace: key.namespace.clone(),
            name: key.name.clone(),
            phase: status.phase,
            processes: status.processes.iter().map(|it| it.name.clone()).collect(),
            reason: unmet.filter(|_| !is_running).map(|it| it.message.clone()),
        }
    }
}

#[derive(Serialize)]
pub struct ClaimRow {
    namespace: String,
    name: String,
    template: String,
    phase: ClaimPhase,
    since: Option<Time>,
    sandbox: Option<String>,
    reason: Option<String>,
}

impl ClaimRow {
    /// Few enough that copying them holds up no bind.
    const MOST: usize = 1000;

    /// Those that wait come first, so that they are the last to be left out.
    pub fn list<'a>(claims: impl Iterator<Item = (&'a Name, &'a Claim)> + Clone) -> Vec<Self> {
        let waits = |claim: &Claim| claim.status.phase.unwrap_or_default() == ClaimPhase::Pending;
        let waiting = claims.clone().filter(|(_, claim)| waits(claim));
        let others = claims.filter(|(_, claim)| !waits(claim));
        waiting.chain(others).take(Self::MOST).map(Self::new).collect()
    }

    fn new((namespace, claim): (&Name, &Claim)) -> Self {
        let status = &claim.status;
        Self {
            namespace: namespace.to_string(),
            name: claim.metadata.name.clone(),
            template: claim.spec.sandbox_template_ref.name.clone(),
            phase: status.phase.unwrap_or_default(),
            since: claim.metadata.creation_timestamp.map(|at| at.0.into()),
            sandbox: status.sandbox.as_ref().map(|it| it.name.clone()),
            reason: status.conditions.last().map(|it| it.message.clone()),
        }
    }
}
