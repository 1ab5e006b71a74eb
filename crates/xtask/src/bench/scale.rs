//! What a large, full cluster costs the program: at rest, and when a burst of pods arrives.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use bellows_testkit::{Group, Value, group, json, pod};

use super::Options;
use super::report::{Figure, Outcome, Unit};
use super::rig::{Rig, owned_by};

const GOAL_PEAK_MIB: f64 = 60.0;
const GOAL_REST_CPU_A_MINUTE: f64 = 0.1;
const GOAL_SECONDS_AFTER_LAST_POD: f64 = 1.0;

pub const GROUPS: u32 = 10;
pub const RESIDENTS_PER_NODE: u32 = 30;
const RESIDENT_APPS: u32 = 300;
/// A new machine holds one pod of each app of the burst, and no more pods than that.
const BURST_APPS: u32 = 15;
const NODES_PER_NEW_MACHINE: u32 = 5;
/// No machine boots, so the program must keep counting those on order as room.
const BOOT_TIME: Duration = Duration::from_secs(86_400);

#[derive(Clone, Copy)]
pub enum Burst {
    AntiAffine,
    Plain,
}

impl Burst {
    fn goal_cpu_seconds(self) -> f64 {
        match self {
            Self::AntiAffine => 2.0,
            Self::Plain => 1.0,
        }
    }

    fn pod(self, number: u32) -> Value {
        let app = format!("burst-{}", number % BURST_APPS);
        let replica = pod(&format!("{app}-{number}")).label("app", &app).memory("2Gi");
        let replica = match self {
            // Sixteen of these would fit, so ignoring the anti-affinity buys too few.
            Self::AntiAffine => replica.cpu("1").one_per_node(),
            Self::Plain => replica.cpu("1050m"),
        };
        owned_by(&app, replica)
    }
}

pub async fn measure(burst: Burst, options: &Options, outcome: &mut Outcome) -> Result<()> {
    let (nodes, residents) = (options.nodes, options.nodes * RESIDENTS_PER_NODE);
    let needed = nodes / NODES_PER_NEW_MACHINE;
    let newcomers = needed * BURST_APPS;
    outcome.begin(format!("{nodes} nodes and {residents} pods, then {newcomers} more pods"));
    let mut rig = Rig::new(options, (0..GROUPS).map(|index| workers(index, nodes))).await?;
    fill(&mut rig).await?;
    rig.start_program().await?;

    let rest = Duration::from_secs(options.rest.into());
    rig.idle(rest).await?;
    let (began, before) = (Instant::now(), rig.cpu_seconds()?);
    rig.idle(rest).await?;
    let a_minute = (rig.cpu_seconds()? - before) * 60.0 / began.elapsed().as_secs_f64();
    let at_rest = Figure::new("CPU a minute at rest", a_minute, Unit::Seconds);
    outcome.add(at_rest.at_most(GOAL_REST_CPU_A_MINUTE));

    // A program that never buys enough still has these two figures.
    let served = serve(burst, needed, rest / 2, &mut rig, outcome).await;
    let bought = rig.cloud.ordered();
    outcome.add(Figure::new("machines bought", bought, Unit::Count).exactly(needed));
    outcome.add(Figure::new("peak memory", rig.peak_mib()?, Unit::Mib).at_most(GOAL_PEAK_MIB));
    served?;
    ensure!(bought == needed, "{bought} machines were bought, and {needed} were needed");
    Ok(())
}

/// Creates the burst and times its orders, then leaves time for a needless one.
async fn serve(
    burst: Burst,
    needed: u32,
    aftermath: Duration,
    rig: &mut Rig<'_>,
    outcome: &mut Outcome,
) -> Result<()> {
    let (began, before) = (Instant::now(), rig.cpu_seconds()?);
    rig.create((0..needed * BURST_APPS).map(|number| burst.pod(number))).await?;
    let created = Instant::now();
    outcome.add(Figure::new("creating the burst", (created - began).as_secs_f64(), Unit::Seconds));

    let what = format!("{needed} machines to be ordered");
    rig.until(&what, |rig| rig.cloud.ordered() >= needed).await?;
    let cpu = rig.cpu_seconds()? - before;
    let last_order = rig.cloud.orders().last().map_or(created, |order| order.at);
    let delay = last_order.saturating_duration_since(created).as_secs_f64();
    let delay = Figure::new("last pod to last order", delay, Unit::Seconds);
    outcome.add(delay.at_most(GOAL_SECONDS_AFTER_LAST_POD));
    let cpu = Figure::new("CPU until the last order", cpu, Unit::Seconds);
    outcome.add(cpu.at_most(burst.goal_cpu_seconds()));

    rig.until_scheduler_is_through().await?;
    rig.idle(aftermath).await?;
    let cpu = rig.cpu_seconds()? - before;
    outcome.add(Figure::new("CPU for the burst and its aftermath", cpu, Unit::Seconds));
    Ok(())
}

fn group_id(index: u32) -> String {
    format!("workers-{index}")
}

/// One of the like groups that share `nodes` between them.
pub fn workers(index: u32, nodes: u32) -> Group {
    let share = (nodes + index) / GROUPS;
    group(&group_id(index), 16, 64).limits(1, nodes).nodes(share).boot_time(BOOT_TIME)
}

/// Leaves every node a tenth of a core.
pub async fn fill(rig: &mut Rig<'_>) -> Result<()> {
    let machines: Vec<_> = (0..GROUPS).flat_map(|it| rig.cloud.machines(&group_id(it))).collect();
    let seats = machines.iter().flat_map(|it| (0..RESIDENTS_PER_NODE).map(|_| &it.node));
    let count = seats.clone().count();
    rig.create((0..).zip(seats).map(|(number, node)| resident(number, node))).await?;
    rig.until("the first pods to run", |rig| rig.kubelets.ready_count() == count).await
}

fn resident(number: u32, node: &str) -> Value {
    let app = format!("app-{}", number % RESIDENT_APPS);
    let replica = pod(&format!("{app}-{number}")).label("app", &app);
    let mut replica = owned_by(&app, replica.cpu("530m").memory("1Gi").on_node(node));
    // Real pods are mostly fields that an autoscaler has no use for.
    replica["spec"]["containers"][0]["env"] = (0..10)
        .map(|it| json!({"name": format!("OPTION_{it}"), "value": format!("{app}-{it}")}))
        .collect();
    replica
}
