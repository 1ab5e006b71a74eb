//! The variants' figures side by side, for the terminal and for the page.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::time::Duration;

use bellows_model::Human;
use bellows_sim::{AutoscalerOutcome, Outcome, Waits};

use super::{Comparison, Variant};
use crate::print::{self, Style};

pub struct Section {
    pub title: String,
    /// A label, and a figure for each variant.
    pub rows: Vec<(String, Vec<String>)>,
}

type Percentile = fn(&Waits) -> f64;

const PERCENTILES: [(&str, Percentile); 4] = [
    ("Wait, median", |waits| waits.p50),
    ("Wait, 90th percentile", |waits| waits.p90),
    ("Wait, 99th percentile", |waits| waits.p99),
    ("Wait, longest", |waits| waits.max),
];

pub fn sections(comparison: &Comparison) -> Vec<Section> {
    let outcomes = || comparison.variants.iter().map(|variant| &variant.outcome);
    let Some(first) = outcomes().next() else { return Vec::new() };
    let row = |label: &str, figure: &dyn Fn(&Outcome) -> String| {
        (label.to_owned(), outcomes().map(figure).collect::<Vec<_>>())
    };
    let waits = |of: fn(&Outcome) -> Waits| {
        PERCENTILES.map(|(label, percentile)| row(label, &|it| span(percentile(&of(it)))))
    };

    let mut machines = vec![row("Cost", &|it| format!("{:.2}", it.cost))];
    if outcomes().count() > 1 {
        let (label, mut changes) = row("Against the first", &|it| change(it.cost, first.cost));
        changes.iter_mut().take(1).for_each(String::clear);
        machines.push((label, changes));
    }
    machines.push(row("Peak nodes", &|it| it.peak_nodes.to_string()));
    machines.push(row("CPU requested", &|it| format!("{:.0}%", it.cpu_requested * 100.0)));
    if outcomes().flat_map(|it| &it.groups).any(|group| group.failed > 0) {
        let failed = |it: &Outcome| it.groups.iter().map(|it| u64::from(it.failed)).sum::<u64>();
        machines.push(row("Lost to stock-outs", &|it| failed(it).to_string()));
    }

    let mut pods = vec![row("Created", &|it| it.pod_waits.count.to_string())];
    pods.extend(waits(|it| it.pod_waits));
    pods.push(row("Evictions", &|it| it.evictions.to_string()));
    pods.push(row("Without a node at the end", &|it| it.pods_unplaced.to_string()));
    if outcomes().any(|it| it.pods_unfinished > 0) {
        pods.push(row("Unfinished at the end", &|it| it.pods_unfinished.to_string()));
    }

    let mut sections = vec![
        Section { title: "Machines".into(), rows: machines },
        Section { title: "Pods".into(), rows: pods },
    ];
    if first.claims.is_some() {
        let claims = |it: &Outcome| it.claims.clone().unwrap_or_default();
        let mut rows = vec![
            row("Created", &|it| claims(it).count.to_string()),
            row("Warm hits", &|it| warm_share(it).unwrap_or_default()),
        ];
        rows.extend(waits(|it| it.claims.as_ref().map(|it| it.waits).unwrap_or_default()));
        rows.push(row("Peak sandboxes", &|it| claims(it).peak_sandboxes.to_string()));
        rows.push(row("Not served", &|it| claims(it).unserved.to_string()));
        if outcomes().any(|it| claims(it).unfinished > 0) {
            rows.push(row("Unfinished at the end", &|it| claims(it).unfinished.to_string()));
        }
        sections.push(Section { title: "Claims".into(), rows });
    }
    let names: BTreeSet<_> = outcomes().flat_map(|it| &it.autoscalers).map(|it| &it.name).collect();
    for name in names {
        let row = |label, figure: fn(&AutoscalerOutcome) -> String| {
            row(label, &|it| {
                it.autoscalers.iter().find(|it| it.name == *name).map(figure).unwrap_or_default()
            })
        };
        let rows = vec![
            row("Peak replicas", |it| it.peak_replicas.to_string()),
            row("Replica-hours", |it| format!("{:.1}", it.replica_hours)),
            row("Time over target", |it| span(it.seconds_over_target)),
        ];
        sections.push(Section { title: format!("Autoscaler {name}"), rows });
    }
    if first.groups.len() > 1 {
        let groups = first.groups.iter().map(|group| {
            row(&group.id, &|it| {
                let same = it.groups.iter().find(|it| it.id == group.id);
                format!("{:.2}", same.map_or(0.0, |it| it.cost))
            })
        });
        sections.push(Section { title: "Cost by group".into(), rows: groups.collect() });
    }
    sections
}

pub fn change(value: f64, base: f64) -> String {
    if base > 0.0 { format!("{:+.1}%", (value / base - 1.0) * 100.0) } else { String::new() }
}

pub fn warm_share(outcome: &Outcome) -> Option<String> {
    let claims = outcome.claims.as_ref().filter(|claims| claims.count > 0)?;
    Some(format!("{:.1}%", claims.warm_hits as f64 / claims.count as f64 * 100.0))
}

/// In tenths of a second while they matter.
pub fn span(seconds: f64) -> String {
    let whole = Duration::from_secs(seconds.round() as u64);
    match (seconds, whole.as_secs() / 3600) {
        (..9.95, _) => format!("{seconds:.1}s"),
        (_, hours @ 48..) if hours % 24 == 0 => format!("{}d", hours / 24),
        (_, hours @ 48..) => format!("{}d {}h", hours / 24, hours % 24),
        _ => Human(whole).to_string(),
    }
}

pub fn length(comparison: &Comparison) -> f64 {
    comparison.variants.iter().map(|variant| variant.outcome.seconds).fold(0.0, f64::max)
}

/// Such as "6h from 2026-01-05 08:00 UTC".
pub fn period(comparison: &Comparison) -> String {
    format!("{} from {}", span(length(comparison)), comparison.start.strftime("%F %R UTC"))
}

/// What sets a variant apart.
pub fn settings(variant: &Variant) -> impl Iterator<Item = &String> {
    variant.flags.iter().chain(&variant.manifests)
}

/// What the figures alone would hide.
pub fn warnings(comparison: &Comparison) -> impl Iterator<Item = String> {
    let unplaced = comparison.variants.iter().filter_map(|Variant { name, outcome, .. }| {
        Some(format!("In {name}, a pod still waits: {}", outcome.unplaced_reason.as_ref()?))
    });
    let unfinished = |Variant { outcome, .. }: &Variant| {
        (outcome.pods_unfinished, outcome.claims.as_ref().map(|claims| claims.unfinished))
    };
    let counts: BTreeSet<_> = comparison.variants.iter().map(unfinished).collect();
    let unequal = "The costs do not compare: the variants left different amounts of work \
                   unfinished. Give a longer spec.length, unless that work fits nowhere.";
    (counts.len() > 1).then(|| unequal.to_owned()).into_iter().chain(unplaced)
}

pub fn text(comparison: &Comparison) -> String {
    let style = Style::of_output();
    let names = comparison.variants.iter().map(|it| print::plain(&it.name));
    let (names, sections): (Vec<_>, _) = (names.collect(), sections(comparison));
    let rows = || sections.iter().flat_map(|section| &section.rows);
    let width = |text: &String| text.chars().count();
    let label_width = rows().map(|(label, _)| width(label)).max().unwrap_or(0);
    let line = |label: &str, cells: &[String]| {
        let mut line = format!("  {:label_width$}", print::plain(label));
        for (index, (cell, name)) in cells.iter().zip(&names).enumerate() {
            let column = rows().filter_map(|(_, cells)| cells.get(index)).chain([name]);
            let _ = write!(line, "   {cell:>0$}", column.map(width).max().unwrap_or(0));
        }
        line.trim_end().to_owned()
    };

    let title = format!("{}: {}", print::plain(&comparison.scenario), period(comparison));
    let mut lines = vec![title, String::new(), style.bold(&line("", &names))];
    for section in &sections {
        lines.push(style.bold(&print::plain(&section.title)));
        lines.extend(section.rows.iter().map(|(label, cells)| line(label, cells)));
    }
    let remarks: Vec<_> = warnings(comparison).map(|it| print::plain(&it)).collect();
    if !remarks.is_empty() {
        lines.push(String::new());
    }
    [lines, remarks].concat().join("\n") + "\n"
}
