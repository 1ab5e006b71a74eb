//! Tells what happens in the demo's cluster: nodes and replicas that come and go, and why.

use std::collections::{BTreeSet, HashSet};
use std::time::Instant;

use anyhow::Result;
use bellows_testkit::objects::{name, text};
use bellows_testkit::{Api, Event, Kind};

const SOURCE: &str = "cluster-autoscaler";

pub struct Narrator {
    began: Instant,
    nodes: BTreeSet<String>,
    told: HashSet<Event>,
}

impl Narrator {
    pub fn new() -> Self {
        Self { began: Instant::now(), nodes: BTreeSet::new(), told: HashSet::new() }
    }

    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    pub fn has_told(&self, reason: &str) -> bool {
        self.told.iter().any(|event| event.reason == reason)
    }

    pub fn has_said(&self, words: &str) -> bool {
        self.told.iter().any(|event| event.message.contains(words))
    }

    /// Prints what is new since the last call.
    pub async fn catch_up(&mut self, api: &Api) -> Result<()> {
        let mut events = api.list_where(Kind::EVENT, &format!("source={SOURCE}")).await?;
        for Kind { name, .. } in [Kind::AUTOSCALER, Kind::POOL] {
            let about = format!("involvedObject.kind={name}");
            events.extend(api.list_where(Kind::EVENT, &about).await?);
        }
        events.sort_by(|a, b| {
            text(&a["metadata"]["creationTimestamp"]).cmp(text(&b["metadata"]["creationTimestamp"]))
        });
        let news = events.iter().map(Event::from).filter(|event| self.told.insert(event.clone()));
        for line in summarize(news) {
            self.say(&line);
        }

        let nodes = api.list(Kind::NODE).await?.iter().map(|node| name(node).to_owned()).collect();
        let before = std::mem::replace(&mut self.nodes, nodes);
        for node in self.nodes.difference(&before) {
            self.say(&format!("+ node {node}"));
        }
        for node in before.difference(&self.nodes) {
            self.say(&format!("- node {node}"));
        }
        Ok(())
    }

    fn say(&self, line: &str) {
        println!("{:>6.1}s  {line}", self.began.elapsed().as_secs_f64());
    }
}

/// One line for all the objects that were told the same thing.
fn summarize(events: impl Iterator<Item = Event>) -> Vec<String> {
    let mut alike: Vec<(Event, usize)> = Vec::new();
    for event in events {
        let same = |seen: &Event| seen.reason == event.reason && seen.message == event.message;
        match alike.iter_mut().find(|(seen, _)| same(seen)) {
            Some((_, others)) => *others += 1,
            None => alike.push((event, 0)),
        }
    }
    let line = |(event, others): (Event, usize)| {
        let Event { reason, kind, object, message, .. } = event;
        let others = if others > 0 { format!(" and {others} more") } else { String::new() };
        format!("{reason} ({} {object}{others}): {message}", kind.to_lowercase())
    };
    alike.into_iter().map(line).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn objects_with_the_same_news_share_a_line() {
        let event = |object: &str, message: &str| Event {
            source: SOURCE.into(),
            reason: "TriggeredScaleUp".into(),
            kind: "Pod".into(),
            object: object.into(),
            message: message.into(),
        };
        let events = [event("a", "small +1"), event("b", "gpu +1"), event("c", "small +1")];
        assert_eq!(
            summarize(events.into_iter()),
            ["TriggeredScaleUp (pod a and 1 more): small +1", "TriggeredScaleUp (pod b): gpu +1"]
        );
    }
}
