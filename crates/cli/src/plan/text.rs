//! A plan, for people.

use std::collections::BTreeMap;

use bellows_engine::{Cost, Proposal};
use bellows_model::{GIB, Name, counted, some_of};

use super::usage::{Gap, Usage};
use super::{Answer, GroupLine};
use crate::print::{Style, plain, table};

const HOURS_A_MONTH: f64 = 730.0;
const ROWS_SHOWN: usize = 25;

pub fn of(answer: &Answer, style: Style) -> String {
    let Answer { proposal, groups, usage, notes } = answer;
    let is_still =
        proposal.add.is_empty() && proposal.remove.is_empty() && proposal.replace.is_empty();
    let sections = [
        Some(section(style.bold("Groups now:"), groups.iter().map(group))),
        is_still.then(|| "No machine would be added or removed.\n".to_owned()),
        additions(proposal, style),
        removals(proposal, style),
        replacements(proposal, style),
        unplaceable(proposal, style),
        Some(cost(&proposal.cost, style)),
        usage.as_ref().map(|usage| requested_and_used(usage, style)),
        (!notes.is_empty()).then(|| notes.iter().map(|it| style.dim(&plain(it)) + "\n").collect()),
    ];
    sections.into_iter().flatten().collect::<Vec<_>>().join("\n")
}

fn section<const N: usize>(heading: String, mut rows: impl Iterator<Item = [String; N]>) -> String {
    let shown = table(rows.by_ref().take(ROWS_SHOWN));
    format!("{heading}\n{shown}{}", rest(rows.count()))
}

fn rest(count: usize) -> String {
    if count == 0 { String::new() } else { format!("  and {count} more; -o json lists all\n") }
}

/// Small machines cost fractions of a cent.
fn hourly(price: f64) -> String {
    format!("{price:.3}/h")
}

fn group(group: &GroupLine) -> [String; 4] {
    let GroupLine { name, nodes, min, max, price } = group;
    [name.clone(), counted(*nodes, "node"), format!("{min} to {max}"), hourly(*price) + " each"]
}

fn additions(proposal: &Proposal, style: Style) -> Option<String> {
    let machines: usize = proposal.add.iter().map(|it| it.count).sum();
    let rows = proposal.add.iter().map(|it| {
        [
            format!("{} x {}", it.count, it.group),
            format!("+{}", hourly(it.hourly_cost)),
            it.reason.clone(),
        ]
    });
    (machines > 0)
        .then(|| section(style.green(&format!("Add {}:", counted(machines, "machine"))), rows))
}

fn removals(proposal: &Proposal, style: Style) -> Option<String> {
    let rows = proposal.remove.iter().map(|it| {
        [
            it.node.to_string(),
            it.group.to_string(),
            format!("-{}", hourly(it.hourly_cost)),
            it.reason.clone(),
        ]
    });
    let heading = style.yellow(&format!("Remove {}:", counted(rows.len(), "node")));
    (rows.len() > 0).then(|| section(heading, rows))
}

fn replacements(proposal: &Proposal, style: Style) -> Option<String> {
    let nodes: usize = proposal.replace.iter().map(|it| it.nodes.len()).sum();
    let rows = proposal.replace.iter().map(|it| {
        let mut machines: BTreeMap<&Name, usize> = BTreeMap::new();
        it.with.iter().for_each(|group| *machines.entry(group).or_default() += 1);
        let with = match machines.is_empty() {
            true => "nothing".to_owned(),
            false => some_of(machines.iter().map(|(group, count)| format!("{count} x {group}"))),
        };
        let saving = format!("-{}", hourly(it.hourly_saving));
        [some_of(&it.nodes), format!("with {with}"), saving, it.reason.clone()]
    });
    (nodes > 0)
        .then(|| section(style.yellow(&format!("Replace {}:", counted(nodes, "node"))), rows))
}

fn unplaceable(proposal: &Proposal, style: Style) -> Option<String> {
    let mut by_reason: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    for pod in &proposal.unplaceable {
        by_reason.entry(&pod.reason).or_default().push(format!("{}/{}", pod.namespace, pod.name));
    }
    let mut by_reason: Vec<_> = by_reason.into_iter().collect();
    by_reason.sort_by_key(|(_, pods)| std::cmp::Reverse(pods.len()));
    let shown = by_reason.iter().take(ROWS_SHOWN);
    let lines =
        shown.map(|(reason, pods)| format!("  {}\n    {}\n", plain(&some_of(pods)), plain(reason)));
    let heading = format!("{} would still wait:", counted(proposal.unplaceable.len(), "pod"));
    let more = rest(by_reason.iter().skip(ROWS_SHOWN).map(|(_, pods)| pods.len()).sum());
    (!by_reason.is_empty())
        .then(|| format!("{}\n{}{more}", style.red(&heading), lines.collect::<String>()))
}

fn cost(cost: &Cost, style: Style) -> String {
    let row = |name: &str, price: f64, is_compared: bool| {
        let change = (price - cost.before) * HOURS_A_MONTH;
        let change = match change.abs() {
            _ if !is_compared => String::new(),
            ..0.005 => "the same".to_owned(),
            size if change > 0.0 => format!("{size:.2} more"),
            size => format!("saves {size:.2} ({:.0}%)", 100.0 * (1.0 - price / cost.before)),
        };
        [name.to_owned(), hourly(price), format!("{:.2} a month", price * HOURS_A_MONTH), change]
    };
    let rows = [row("before", cost.before, false), row("after", cost.after, true)];
    let consolidated = cost.if_consolidated.map(|price| row("with --consolidate", price, true));
    section(style.bold("Cost:"), rows.into_iter().chain(consolidated))
}

fn requested_and_used(usage: &Usage, style: Style) -> String {
    let row = |name: &str, Gap { requested, used, .. }: &Gap| {
        let cores = |millis: i64| millis as f64 / 1000.0;
        let gib = |bytes: i64| bytes as f64 / GIB as f64;
        [
            name.to_owned(),
            format!("{:.2} of {:.2} cores", cores(used.millicores), cores(requested.millicores)),
            format!("{:.2} of {:.2} GiB", gib(used.bytes), gib(requested.bytes)),
        ]
    };
    let total = row(&format!("{} in all", counted(usage.pods, "pod")), &usage.total);
    let widest = usage.widest.iter().map(|gap| row(&gap.name, gap));
    section(
        style.bold("Used of what is requested, at one moment:"),
        [total].into_iter().chain(widest),
    )
}
