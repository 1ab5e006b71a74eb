//! How soon a tenfold load has its pods when machines are slow, with look-ahead and without.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use bellows_testkit::{Component, Kind, MetricsApis, Order, Value, group, json, pod};
use futures::future::try_join_all;

use super::Options;
use super::report::{Figure, Outcome, Unit};
use super::rig::Rig;
use crate::load;

const APP: &str = "web";
const PODS_BEFORE: u32 = 4;
const PODS_AFTER: u32 = 40;
const PODS_PER_MACHINE: u32 = 4;
const MACHINES_BEFORE: u32 = PODS_BEFORE / PODS_PER_MACHINE;
const MACHINES_AFTER: u32 = PODS_AFTER / PODS_PER_MACHINE;
const SLOW_DOUBLING_SECONDS: u32 = 30;
const STEP: Duration = Duration::from_millis(250);

pub async fn measure(options: &Options, outcome: &mut Outcome) -> Result<()> {
    let boot = options.boot;
    outcome.begin(format!("{PODS_BEFORE} to {PODS_AFTER} pods, on machines that take {boot:?}"));
    let slow = json!({"scaleUp": load::doubling_every(SLOW_DOUBLING_SECONDS)});
    let policies = [("default", json!({})), ("slow", slow)];
    let variants = policies.iter().flat_map(|(_, behavior)| [(behavior, true), (behavior, false)]);
    // All are set up before any is timed, since starting a control plane takes much CPU.
    let mut trials =
        try_join_all(variants.map(|(behavior, on)| Trial::new(options, behavior, on))).await?;
    let climbs = try_join_all(trials.iter_mut().map(Trial::climb)).await?;

    for ((policy, _), pair) in policies.iter().zip(climbs.chunks(2)) {
        let span = pair.iter().map(|climb| climb.ready_after).max().unwrap_or_default();
        pair.iter().for_each(|climb| climb.report(policy, span, boot, outcome));
        let name = format!("{policy}: span of the machine-minutes");
        outcome.add(Figure::new(&name, span.as_secs_f64(), Unit::Seconds));
    }
    let needed = MACHINES_AFTER - MACHINES_BEFORE;
    for Trial { rig, .. } in &trials {
        let (bought, released) = (rig.cloud.ordered(), rig.cloud.released().len());
        ensure!(bought == needed, "{bought} machines were bought, and {needed} were needed");
        ensure!(released == 0, "{released} machines were released during the climb");
    }
    Ok(())
}

struct Trial<'a> {
    metrics: MetricsApis,
    rig: Rig<'a>,
    looks_ahead: bool,
}

impl<'a> Trial<'a> {
    /// A full cluster whose Autoscaler is at rest.
    async fn new(options: &'a Options, behavior: &Value, looks_ahead: bool) -> Result<Self> {
        // There is room for too many machines, so that buying them shows.
        let workers = group("workers", PODS_PER_MACHINE, 16).limits(1, 2 * MACHINES_AFTER);
        let workers = workers.nodes(MACHINES_BEFORE).boot_time(options.boot);
        let components = [Component::Scheduler, Component::Controllers];
        let mut rig = Rig::with(&components, options, [workers]).await?;
        rig.cluster.install_crds().await;
        let metrics = MetricsApis::start(&rig.cluster).await?;
        load::set(&metrics, APP, PODS_BEFORE);
        let autoscaler = load::follower(APP).spec("behavior", behavior.clone());
        rig.create([pod(APP).cpu("900m").deployment(PODS_BEFORE), autoscaler.into()]).await?;
        rig.until("the first pods to run", |rig| {
            rig.kubelets.ready_count() == PODS_BEFORE as usize
        })
        .await?;
        // A program that has bought before has measured this.
        let boot_time = format!("--boot-time={}ms", options.boot.as_millis());
        rig.start_program_with(&[boot_time, format!("--look-ahead={looks_ahead}")]).await?;
        rig.until("the first pass", |_| !metrics.reads(APP).is_empty()).await?;
        Ok(Self { metrics, rig, looks_ahead })
    }

    async fn climb(&mut self) -> Result<Climb> {
        let (rig, metrics) = (&mut self.rig, &self.metrics);
        // The clock starts at the first read of the new load, so where in its period each
        // Autoscaler happens to be does not count.
        let earlier = metrics.reads(APP).len();
        load::set(metrics, APP, PODS_AFTER);
        rig.until("the load to be read", |_| metrics.reads(APP).len() > earlier).await?;
        let began = *metrics.reads(APP).get(earlier).context("a read was forgotten")?;

        while rig.cluster.get(Kind::DEPLOYMENT, APP).await["spec"]["replicas"] != PODS_AFTER {
            rig.check_patience(began, "the count to reach the recommendation")?;
            rig.idle(STEP).await?;
        }
        let policy_delay = began.elapsed();
        rig.until("all pods to run", |rig| rig.kubelets.ready_count() == PODS_AFTER as usize)
            .await?;
        let (ready_after, orders) = (began.elapsed(), rig.cloud.orders());
        Ok(Climb { looks_ahead: self.looks_ahead, began, policy_delay, ready_after, orders })
    }
}

struct Climb {
    looks_ahead: bool,
    began: Instant,
    policy_delay: Duration,
    ready_after: Duration,
    orders: Vec<Order>,
}

impl Climb {
    fn report(&self, policy: &str, span: Duration, boot: Duration, outcome: &mut Outcome) {
        let switch = if self.looks_ahead { "on" } else { "off" };
        let figure =
            |name, value, unit| Figure::new(&format!("{policy}, {switch}: {name}"), value, unit);
        let ready = figure("enough ready pods", self.ready_after.as_secs_f64(), Unit::Seconds);
        let goal = (boot + self.policy_delay).as_secs_f64();
        outcome.add(if self.looks_ahead { ready.at_most(goal) } else { ready });
        outcome.add(figure("the policies' delay", self.policy_delay.as_secs_f64(), Unit::Seconds));
        outcome.add(figure("machine-minutes", self.machine_minutes(span), Unit::Minutes));
    }

    /// A machine is paid for from its order on.
    fn machine_minutes(&self, span: Duration) -> f64 {
        let end = self.began + span;
        let bought = self.orders.iter().map(|it| end.saturating_duration_since(it.at) * it.count);
        (span * MACHINES_BEFORE + bought.sum()).as_secs_f64() / 60.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn machines_count_from_their_order_to_the_end_of_the_span() {
        let (began, minute) = (Instant::now(), Duration::from_secs(60));
        let order =
            |count, after| Order { group: "workers".into(), count, at: began + minute * after };
        let orders = vec![order(2, 0), order(4, 2), order(8, 5)];
        let climb =
            Climb { looks_ahead: true, began, policy_delay: minute, ready_after: minute, orders };
        assert_eq!(climb.machine_minutes(minute * 3), 3.0 + 6.0 + 4.0);
    }
}
