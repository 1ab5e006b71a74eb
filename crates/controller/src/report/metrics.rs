//! `/metrics`, under Cluster Autoscaler's names.

use std::collections::BTreeMap;
use std::time::Duration;

use bellows_engine::{Counter, GpuKind, GroupStatus, Status, Task};
use bellows_model::Time;
use bellows_nodes::Limits;

use super::exposition::{Family, Histogram, Page};

pub struct Metrics {
    limits: Limits,
    per_group: bool,
    /// By the name of the function: how long it took, and when it last ran.
    functions: BTreeMap<&'static str, (Histogram, Time)>,
}

impl Metrics {
    pub fn new(limits: Limits, per_group: bool) -> Self {
        Self { limits, per_group, functions: BTreeMap::new() }
    }

    pub fn record_task(&mut self, task: Task, took: Duration, now: Time) {
        let function = match task {
            Task::Refresh => "updateClusterState",
            Task::Grow => "scaleUp",
            Task::Survey => "findUnneeded",
            Task::Shrink => "scaleDown",
        };
        for name in ["main", function] {
            let (histogram, last_run) = self.functions.entry(name).or_default();
            histogram.observe(took.as_secs_f64());
            *last_run = now;
        }
    }

    /// A standby has no status, and shows only its limits.
    pub fn render(&self, status: Option<&Status>) -> String {
        let mut page = Page::default();
        add_limits(&mut page, &self.limits);
        for (name, (histogram, last_run)) in &self.functions {
            family(&mut page, "histogram", "function_duration_seconds", "Time taken by each task.")
                .add_histogram(&[("function", name)], histogram);
            gauge(&mut page, "last_activity", "When each task last ran, in Unix seconds.")
                .add(&[("activity", name)], last_run.seconds());
        }
        if let Some(status) = status {
            add_counters(&mut page, &status.counters);
        }
        // Before the cluster has been read, zeros would look like an outage.
        if let Some(status) = status.filter(|status| status.running) {
            add_cluster(&mut page, status);
            add_costs(&mut page, status);
            for group in status.groups.iter().filter(|_| self.per_group) {
                add_group(&mut page, group);
            }
        }
        page.to_string()
    }
}

fn family<'a>(
    page: &'a mut Page,
    kind: &'static str,
    name: &str,
    help: &'static str,
) -> &'a mut Family {
    page.family(format!("cluster_autoscaler_{name}"), kind, help)
}

fn gauge<'a>(page: &'a mut Page, name: &str, help: &'static str) -> &'a mut Family {
    family(page, "gauge", name, help)
}

fn add_limits(page: &mut Page, limits: &Limits) {
    gauge(page, "max_nodes_count", "The most nodes allowed; 0 for no limit.")
        .add(&[], limits.nodes.unwrap_or(0));
    gauge(page, "cpu_limits_cores", "The limits on the cluster's cores.")
        .add(&[("direction", "minimum")], limits.cores.min)
        .add(&[("direction", "maximum")], limits.cores.max);
    gauge(page, "memory_limits_bytes", "The limits on the cluster's memory.")
        .add(&[("direction", "minimum")], limits.memory.min)
        .add(&[("direction", "maximum")], limits.memory.max);
}

fn add_cluster(page: &mut Page, status: &Status) {
    let nodes = status.cluster.nodes;
    gauge(page, "cluster_safe_to_autoscale", "1 if few enough nodes are unready.")
        .add(&[], u8::from(status.cluster.healthy));
    gauge(page, "nodes_count", "Machines by state.")
        .add(&[("state", "ready")], nodes.ready)
        .add(&[("state", "unready")], nodes.unready)
        .add(&[("state", "notStarted")], nodes.not_started)
        .add(&[("state", "suspended")], 0)
        .add(&[("state", "unregistered")], nodes.unregistered)
        .add(&[("state", "longUnregistered")], nodes.long_unregistered);
    gauge(page, "node_groups_count", "Groups that are scaled.")
        .add(&[("node_group_type", "autoscaled")], status.groups.len());
    gauge(page, "unschedulable_pods_count", "Pods that wait for a node.")
        .add(&[("type", "unschedulable")], status.unschedulable_pods)
        .add(&[("type", "scheduler_unprocessed")], status.untried_pods);
    gauge(page, "cluster_cpu_current_cores", "The cores of all nodes.").add(&[], status.cores);
    gauge(page, "cluster_memory_current_bytes", "The memory of all nodes.").add(&[], status.memory);
    gauge(page, "unneeded_nodes_count", "Nodes that are not needed.")
        .add(&[], status.cluster.candidates);
    gauge(page, "scale_down_in_cooldown", "1 while a delay holds back removals.")
        .add(&[], u8::from(status.in_cooldown));
    gauge(page, "pending_node_deletions", "Removals under way.").add(&[], status.removals);
    for (reason, count) in &status.unremovable {
        gauge(page, "unremovable_nodes_count", "Nodes that stay, by reason.")
            .add(&[("reason", reason)], count);
    }
}

fn add_costs(page: &mut Page, status: &Status) {
    let help = "The hourly price of all managed machines, those on order included.";
    page.family("bellows_hourly_cost".into(), "gauge", help).add(&[], status.hourly_cost);
    if let Some(cost) = status.dry_run_hourly_cost {
        let help = "The hourly price after everything that the dry run would do.";
        page.family("bellows_dry_run_hourly_cost".into(), "gauge", help).add(&[], cost);
    }
}

fn add_group(page: &mut Page, group: &GroupStatus) {
    let id = ("node_group", &*group.id);
    gauge(page, "node_group_min_count", "A group's least size.").add(&[id], group.min);
    gauge(page, "node_group_max_count", "A group's greatest size.").add(&[id], group.max);
    gauge(page, "node_group_target_count", "A group's size, with machines on order.")
        .add(&[id], group.target);
    gauge(page, "node_group_healthiness", "1 if few enough of a group's nodes are unready.")
        .add(&[id], u8::from(group.activity.healthy));
    let reason = group.backoff.as_ref().map_or("", |(code, _)| code);
    gauge(page, "node_group_backoff_status", "1 while a group is backing off.")
        .add(&[id, ("reason", reason)], u8::from(group.backoff.is_some()));
}

fn add_counters(page: &mut Page, counters: &BTreeMap<Counter, u64>) {
    // A counter that first appears above zero loses that increase in `rate()`.
    let plain = GpuKind::default;
    let usual = [Counter::ScaledUp(plain()), Counter::UnregisteredRemoved]
        .into_iter()
        .chain(["empty", "underutilized", "unready"].map(|it| Counter::ScaledDown(it, plain())))
        .chain(["succeeded", "failed"].map(Counter::Evicted))
        .chain(["cloudProviderError", "apiCallError"].map(Counter::Error))
        .chain(
            ["cloudProviderError", "apiCallError", "timeout"]
                .map(|reason| Counter::FailedScaleUp(reason, plain())),
        );
    let mut all: BTreeMap<Counter, u64> = usual.map(|counter| (counter, 0)).collect();
    all.extend(counters.clone());
    for (counter, count) in &all {
        let (name, help, labels) = describe(counter);
        family(page, "counter", name, help).add(&labels, count);
    }
}

fn describe(counter: &Counter) -> (&'static str, &'static str, Vec<(&'static str, &str)>) {
    match counter {
        Counter::ScaledUp(gpu) => ("scaled_up_nodes_total", "Machines ordered.", with(None, gpu)),
        Counter::ScaledDown(reason, gpu) => {
            ("scaled_down_nodes_total", "Nodes removed.", with(Some(reason), gpu))
        }
        Counter::FailedScaleUp(reason, gpu) => {
            ("failed_scale_ups_total", "Orders that failed.", with(Some(reason), gpu))
        }
        Counter::Evicted(result) => {
            ("evicted_pods_total", "Evictions.", vec![("eviction_result", result)])
        }
        Counter::Error(kind) => ("errors_total", "Calls that failed.", vec![("type", kind)]),
        Counter::UnregisteredRemoved => (
            "old_unregistered_nodes_removed_count",
            "Machines deleted because they never registered.",
            Vec::new(),
        ),
        Counter::Skipped(direction, limit) => (
            "skipped_scale_events_count",
            "Steps not taken because of a limit.",
            vec![("direction", direction), ("reason", limit)],
        ),
    }
}

fn with<'a>(reason: Option<&'a str>, gpu: &'a GpuKind) -> Vec<(&'static str, &'a str)> {
    let hardware =
        [("gpu_resource_name", &*gpu.resource), ("gpu_name", &*gpu.name), ("dra_drivers", "")];
    reason.map(|reason| ("reason", reason)).into_iter().chain(hardware).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn status() -> Status {
        let group = GroupStatus { id: "g".into(), target: 4, ..GroupStatus::default() };
        let counters = [(Counter::Evicted("failed"), 2), (Counter::Skipped("up", "Cpu"), 3)].into();
        Status {
            running: true,
            groups: vec![group],
            hourly_cost: 1.5,
            counters,
            ..Status::default()
        }
    }

    #[test]
    fn metrics_have_the_names_that_dashboards_ask_for() {
        let mut metrics = Metrics::new(Limits::default(), true);
        metrics.record_task(Task::Grow, Duration::from_millis(20), Time::from_seconds(77));
        let text = metrics.render(Some(&status()));
        for sample in [
            r#"evicted_pods_total{eviction_result="failed"} 2"#,
            r#"evicted_pods_total{eviction_result="succeeded"} 0"#,
            r#"skipped_scale_events_count{direction="up",reason="Cpu"} 3"#,
            "old_unregistered_nodes_removed_count 0",
            r#"node_group_target_count{node_group="g"} 4"#,
            r#"function_duration_seconds_bucket{function="scaleUp",le="0.01"} 0"#,
            r#"function_duration_seconds_bucket{function="scaleUp",le="0.05"} 1"#,
            r#"function_duration_seconds_count{function="main"} 1"#,
            r#"last_activity{activity="main"} 77"#,
        ] {
            assert!(text.contains(&format!("\ncluster_autoscaler_{sample}\n")), "{sample}\n{text}");
        }
        assert!(text.contains("\nbellows_hourly_cost 1.5\n") && !text.contains("dry_run"));
    }

    #[test]
    fn groups_are_shown_only_on_request_and_a_standby_shows_no_cluster() {
        let metrics = Metrics::new(Limits::default(), false);
        assert!(!metrics.render(Some(&status())).contains("node_group=\""));
        assert!(!metrics.render(None).contains("safe_to_autoscale"));
    }
}
