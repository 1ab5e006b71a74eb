//! Finds the object that was named, or says what may have been meant.

use bellows_model::{Cluster, Key, some_of};
use serde_json::Value;

use super::facts::{is_of, name_of, namespace_of};
use super::subject::Topic;
use crate::print;
use crate::suggest::did_you_mean;

/// Every object of one topic, in every namespace.
pub struct Known {
    topic: Topic,
    keys: Vec<Key>,
}

impl Known {
    pub fn in_cluster(topic: Topic, cluster: &Cluster) -> Self {
        let pods = cluster.pods().filter(|(_, pod)| !pod.is_virtual());
        let keys = match topic {
            Topic::Node => cluster.nodes().map(|(_, it)| Key::global(it.name.clone())).collect(),
            _ => pods.map(|(_, pod)| pod.key()).collect(),
        };
        Self::new(topic, keys)
    }

    /// Those that name no namespace are in `usual`.
    pub fn among(topic: Topic, objects: &[Value], usual: &str) -> Self {
        let objects = objects.iter().filter(|it| is_of(it, &topic.identity()));
        let key = |it| Key::new(namespace_of(it).unwrap_or(usual), name_of(it));
        Self::new(topic, objects.map(key).collect())
    }

    fn new(topic: Topic, mut keys: Vec<Key>) -> Self {
        keys.sort();
        keys.dedup();
        Self { topic, keys }
    }

    fn namesakes(&self, key: &Key) -> Vec<&Key> {
        self.keys.iter().filter(|it| it.name == key.name).collect()
    }

    /// The only object of that name, in whatever namespace.
    pub fn only(&self, key: &Key) -> Option<Key> {
        match self.namesakes(key)[..] {
            [only] => Some(only.clone()),
            _ => None,
        }
    }

    /// Why there is no answer, and what to ask instead.
    pub fn absence(&self, key: &Key) -> String {
        let (noun, name) = (Topic::usual_name(self.topic.kind()), &key.name);
        let here = self.keys.iter().filter(|it| it.namespace == key.namespace);
        let here: Vec<&str> = here.map(|it| &*it.name).collect();
        let elsewhere: Vec<&str> = self.namesakes(key).iter().map(|it| &*it.namespace).collect();
        let hint = match did_you_mean(name, here.iter().copied(), "") {
            _ if !elsewhere.is_empty() => format!("add -n with one of {}", some_of(&elsewhere)),
            Some(hint) => hint,
            None if here.is_empty() => "there is none at all".to_owned(),
            None => format!("choose from {}", some_of(&here)),
        };
        let place = match self.topic {
            Topic::Node => ", and the journal tells of none".to_owned(),
            Topic::Pod => format!(" that runs or waits in namespace {}", key.namespace),
            _ => format!(" in namespace {}", key.namespace),
        };
        print::plain(&format!("there is no {noun} {name}{place}; {hint}"))
    }
}
