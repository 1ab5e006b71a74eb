//! The record, for people.

use std::fmt;
use std::time::Duration;

use super::calls::Act;
use super::judge;
use super::memory::Trend;
use super::record::{Blow, Fault, Record};

const MOST_SHOWN: usize = 40;

pub struct Report<'a> {
    record: &'a Record,
    pub violations: Vec<String>,
}

impl<'a> Report<'a> {
    pub fn of(record: &'a Record) -> Self {
        Self { record, violations: judge::violations(record) }
    }

    fn fail_overs(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let record = self.record;
        writeln!(out, "\nFail-over in seconds: least, median, most")?;
        writeln!(out, "  {:<10}{:>6}  {:<20}to its first action", "", "times", "to a new holder")?;
        for (name, fault) in
            [("kill -9", Fault::Kill), ("SIGSTOP", Fault::LongPause), ("SIGTERM", Fault::Terminate)]
        {
            let blows = || record.blows_of(fault);
            let held = spread(blows().filter_map(|it| Some(record.successor(it)?.0 - it.at)));
            let acted = spread(blows().filter_map(|it| Some(record.next_action(it)? - it.at)));
            writeln!(out, "  {name:<10}{:>6}  {held:<20}{acted}", blows().count())?;
        }

        let pauses = || record.blows_of(Fault::LongPause);
        let in_hand: Vec<_> = pauses().filter_map(|it| it.in_hand.as_ref()).collect();
        let woken: usize = pauses().map(|it| writes_on_waking(record, it)).sum();
        writeln!(
            out,
            "\nLeaders that woke without the Lease made {woken} writes or cloud changes."
        )?;
        writeln!(out, "They had in hand: {in_hand:?}")?;

        let restarts = record.blows_of(Fault::Restart).filter(|it| it.until != Duration::MAX);
        let (outlived, fatal): (Vec<_>, Vec<_>) = restarts.partition(|blow| {
            let next = record.holds.iter().find(|(at, _)| *at > blow.until);
            next.is_some_and(|(_, holder)| *holder == blow.leader)
        });
        for (verb, blows) in [("outlived", outlived), ("was replaced after", fatal)] {
            let lengths = spread(blows.iter().map(|it| it.until - it.at));
            let count = blows.len();
            writeln!(out, "The leader {verb} {count} restarts, ready after (s): {lengths}")?;
        }
        Ok(())
    }
}

impl fmt::Display for Report<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "\nWhat happened")?;
        for (what, count) in judge::tally(self.record) {
            writeln!(out, "  {count:>6}  {what}")?;
        }
        let casualties = self.record.casualties.len();
        writeln!(out, "  {casualties:>6}  pods on a machine at its release")?;
        self.fail_overs(out)?;
        if let Some(trend) = Trend::of(self.record) {
            writeln!(out, "\nMemory: {trend}.")?;
        }
        if let Some(Ok(time)) = self.record.rest {
            writeln!(out, "Nothing was left {time:.0?} after the work was removed.")?;
        }
        writeln!(out, "\n{} violations", self.violations.len())?;
        self.violations.iter().take(MOST_SHOWN).try_for_each(|it| writeln!(out, "  {it}"))
    }
}

fn writes_on_waking(record: &Record, pause: &Blow) -> usize {
    let later = record.calls.iter().filter(|it| it.replica == pause.leader && it.at >= pause.until);
    later.filter(|call| call.act.needs_lease()).count()
}

fn spread(times: impl Iterator<Item = Duration>) -> String {
    let mut seconds: Vec<_> = times.map(|time| time.as_secs_f64()).collect();
    seconds.sort_by(f64::total_cmp);
    match (seconds.first(), seconds.get(seconds.len() / 2), seconds.last()) {
        (Some(least), Some(median), Some(most)) => format!("{least:.1}, {median:.1}, {most:.1}"),
        _ => "-".into(),
    }
}

/// One line, and the latest violation so far.
pub fn progress(record: &Record, now: Duration) -> String {
    let count = |act: Act| record.calls.iter().filter(|call| call.act == act).count();
    let leader = record.last_hold().map_or(0, |(_, leader)| leader);
    let mib = record.memory.iter().rfind(|it| it.1 == leader).map_or(0.0, |it| it.2);
    let breaches = judge::breaches(record);
    format!(
        "{:>3}m  replica {leader} leads in {mib:.1} MiB; {} faults, {} orders, {} releases, \
         {} rescales, {} claims, {} apps; {} violations{}",
        now.as_secs() / 60,
        record.blows.len() + record.spoilt.values().sum::<usize>(),
        count(Act::Order),
        count(Act::Release),
        count(Act::Scale),
        record.claims.len(),
        record.running_apps.len(),
        breaches.len(),
        breaches.last().map(|it| format!(", such as: {it}")).unwrap_or_default(),
    )
}

/// Every violation, and then every call, fault, exit and change of a group's size, and some
/// samples of memory.
pub fn timeline(record: &Record) -> String {
    let calls = record.calls.iter().map(|call| {
        (call.at, format!("replica {}: {:?} -> {:?}", call.replica, call.act, call.code))
    });
    let blows = record.blows.iter().map(|blow| (blow.at, format!("{blow:?}")));
    let exits = record.exits.iter().map(|exit| (exit.at, format!("{exit:?}")));
    let waves = record.waves.iter().map(|wave| (wave.at, format!("{wave:?}")));
    let sizes = record.sizes.iter().map(|(at, group, size)| (*at, format!("{group} has {size}")));
    let memory = record.memory.iter().filter(|(at, ..)| at.as_millis() % 10_000 < 500);
    let memory = memory.map(|(at, it, mib)| (*at, format!("replica {it} has {mib:.1} MiB")));
    let mut lines: Vec<_> = calls.chain(blows).chain(exits).chain(waves).collect();
    lines.extend(sizes.chain(memory));
    lines.sort_by_key(|(at, _)| *at);
    let lines = lines.iter().map(|(at, line)| format!("{:>9.3} {line}", at.as_secs_f64()));
    judge::violations(record).into_iter().chain(lines).map(|line| line + "\n").collect()
}
