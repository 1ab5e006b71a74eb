//! What the controller has done, and whether it is at work.

use std::time::Duration;

use bellows_controller::Decision;
use bellows_model::{Key, Time};
use serde_json::Value;

use super::answer::{Answer, ago};
use super::subject::Topic;
use crate::operate;
use crate::report::Report;

const MOST_DECISIONS: usize = 5;
/// The status is written once in `--scan-interval`, which is 10 s by default.
const LONGEST_SILENCE: Duration = Duration::from_secs(120);

/// The last ones about an object, oldest first.
pub fn decisions<'a>(report: &'a Report, topic: Topic, key: &Key) -> Vec<&'a Decision> {
    let is_about = |it: &&Decision| match topic {
        Topic::Node => it.nodes.iter().any(|node| **node == *key.name),
        _ => *it.kind == *topic.kind() && *it.namespace == *key.namespace && *it.name == *key.name,
    };
    let mut found: Vec<_> = report.journal.iter().filter(is_about).collect();
    found.sort_by_key(|it| it.time);
    found.split_off(found.len().saturating_sub(MOST_DECISIONS))
}

/// The answer for an object that only the journal knows.
pub fn gone(topic: Topic, key: &Key, decisions: &[&Decision], now: Time) -> Answer {
    let saving = |it: &Decision| Some(it.message.split_once(", which saves ")?.1.to_owned());
    let removal = decisions.iter().rev().find_map(|it| Some((it.time, saving(it)?)));
    let Some((time, saving)) = removal.filter(|_| topic == Topic::Node) else {
        let words = if topic == Topic::Pod { "has finished or is gone" } else { "is gone" };
        return Answer::new(topic, key, words);
    };
    let mut answer =
        Answer::new(topic, key, format!("is gone: Bellows removed it {}", ago(time, now)));
    answer.detail("when", format!("{:.0}", time.timestamp()));
    let start = format!("node {}: ", key.name);
    if let Some((_, cause)) = decisions.iter().rev().find_map(|it| it.message.split_once(&start)) {
        answer.detail("why", cause);
    }
    answer.detail("saves", saving);
    answer.remedy("raise --scale-down-unneeded-time or the group's minimum, to keep such nodes");
    answer
}

/// The pauses that are in force.
pub fn pauses(report: &Report, now: Time) -> impl Iterator<Item = String> {
    let pauses = report.pauses.iter().filter(move |it| it.until.is_none_or(|until| until > now));
    pauses.map(operate::show_pause)
}

/// A warning, unless a controller has lately written its status among these objects.
pub fn silence(objects: &[Value], now: Time) -> Option<String> {
    let outcome = "so this is what would happen, and not what will";
    match objects.iter().filter_map(written_at).max() {
        Some(time) if now.since(time) <= LONGEST_SILENCE => None,
        Some(time) => Some(format!(
            "No controller seems to run: its status is from {}, {outcome}.",
            ago(time, now)
        )),
        None => Some(format!(
            "No controller seems to scale nodes, {outcome}. If one does, name its namespace with \
             --controller-namespace."
        )),
    }
}

fn written_at(config_map: &Value) -> Option<Time> {
    let status: Value = serde_saphyr::from_str(config_map["data"]["status"].as_str()?).ok()?;
    let time = status["time"].as_str()?.strip_suffix(" +0000 UTC")?;
    format!("{time}Z").parse::<jiff::Timestamp>().ok().map(Time::from)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_status_that_is_old_or_absent_means_that_no_controller_runs() {
        let status = [json!({"data": {"status": "time: 1970-01-01 00:01:00.5 +0000 UTC\n"}})];
        assert_eq!(silence(&status, Time::from_seconds(90)), None);
        assert!(silence(&status, Time::from_seconds(660)).unwrap().contains("from 10m ago"));
        assert!(silence(&[], Time::default()).unwrap().contains("--controller-namespace"));
    }
}
