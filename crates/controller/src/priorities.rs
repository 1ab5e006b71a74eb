//! The priority ConfigMap.

use std::collections::BTreeMap;

use bellows_engine::Event;
use bellows_model::Key;
use bellows_nodes::Priorities;
use k8s_openapi::api::core::v1::ConfigMap;

use crate::report::SharedUid;
use crate::watch::{Content, Reader};

pub const PRIORITY_CONFIG_MAP: &str = "cluster-autoscaler-priority-expander";
const DATA_KEY: &str = "priorities";
const MEND: &str = "write whole numbers, each with a list of patterns, as in {10: [\".*\"]}";

/// Reads the ConfigMap, and notes its UID for events about it.
pub struct PriorityReader(pub SharedUid);

impl Reader for PriorityReader {
    const LOSS: &'static str = "the priority ConfigMap is ignored";

    fn read(&mut self, key: &Key, content: &Content) -> Option<Event> {
        let map = match content {
            Content::Present(map) => map,
            Content::Absent => return Some(Event::Priorities(None)),
            Content::Unknown => return None,
        };
        self.0.set(map.metadata.uid.clone());
        Some(Event::Priorities(Some(read(key, map))))
    }
}

pub fn read(key: &Key, map: &ConfigMap) -> Result<Priorities, String> {
    let parsed = match map.data.as_ref().and_then(|data| data.get(DATA_KEY)) {
        Some(text) => parse(text),
        None => Err(format!("it has no data key {DATA_KEY:?}; add one, and there {MEND}")),
    };
    parsed.map_err(|problem| format!("ConfigMap {key}: {problem}"))
}

fn parse(text: &str) -> Result<Priorities, String> {
    let text = text.trim_start_matches('\u{feff}');
    let levels: Option<BTreeMap<i64, Vec<String>>> =
        serde_saphyr::from_str(text).map_err(|error| {
            let line = error.location().map_or(1, |place| place.line());
            format!("line {line} of {DATA_KEY:?} is wrong ({}); {MEND}", error.without_snippet())
        })?;
    let levels = levels.filter(|levels| !levels.is_empty());
    let levels = levels.ok_or_else(|| format!("{DATA_KEY:?} is empty; {MEND}"))?;
    Priorities::new(levels.clone()).map_err(|error| {
        let is_wrong =
            |pattern: &&String| Priorities::new([(0, vec![(*pattern).clone()])]).is_err();
        let pattern = levels.values().flatten().find(is_wrong);
        match pattern.and_then(|pattern| line_of(text, pattern)) {
            Some(line) => format!("line {line} of {DATA_KEY:?}: {error}"),
            None => error.to_string(),
        }
    })
}

/// The line that holds a pattern, if only one does.
fn line_of(text: &str, pattern: &str) -> Option<usize> {
    let mut holding = text.lines().zip(1..).filter(|(line, _)| line.contains(pattern));
    let (_, number) = holding.next()?;
    holding.next().is_none().then_some(number)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bom_and_crlf_change_nothing() {
        let priorities = parse("\u{feff}10:\r\n  - .*\r\n50:\r\n  - spot$\r\n").unwrap();
        assert_eq!((priorities.of("a-spot"), priorities.of("other")), (Some(50), Some(10)));
    }

    #[test]
    fn a_mistake_is_given_with_its_line_and_the_mend() {
        for (text, line, mend) in [
            ("10: [a]\nhigh: [b]\n", "line 2", "whole numbers"),
            ("10: [a]\n20: b\n", "line 2", "list of patterns"),
            ("10: [a]\n10: [b]\n", "line 2", "whole numbers"),
            ("10:\n - a\n - '*spot'\n", "line 3", "write .*"),
            ("", "is empty", "whole numbers"),
        ] {
            let message = parse(text).unwrap_err();
            assert!(message.contains(line) && message.contains(mend), "{message}");
        }
    }

    #[test]
    fn a_config_map_without_the_key_is_named() {
        let (key, content) = (Key::new("ns", "map"), Content::Present(Box::default()));
        let event = PriorityReader(SharedUid::default()).read(&key, &content);
        let Some(Event::Priorities(Some(Err(message)))) = event else { panic!("{event:?}") };
        assert!(message.starts_with("ConfigMap ns/map: it has no data key"), "{message}");
    }
}
