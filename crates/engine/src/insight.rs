//! The engine's last decisions, in words: why a pod waits, and why a node stays.

mod nodes;
mod overview;
mod pods;
mod remedies;

use serde::Serialize;

pub use self::overview::{Fill, GroupView, NodeView, Overview, WaitingPod};

impl crate::Engine {
    /// The objects that can be asked about.
    pub fn cluster(&self) -> &bellows_model::Cluster {
        &self.cluster
    }
}

/// The answer to a why.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Explanation {
    /// The answer in one sentence, which begins with the object's name.
    pub summary: String,
    /// What it rests on: each a group, a pod or a setting, and what holds for it.
    pub details: Vec<(String, String)>,
    /// What would change the outcome. Any one may be enough.
    pub remedies: Vec<String>,
}

/// A state or a cause, as it reads on from an object's name.
struct Finding {
    words: String,
    details: Vec<(String, String)>,
    remedies: Vec<String>,
}

impl Finding {
    fn plain(words: impl Into<String>) -> Self {
        Self { words: words.into(), details: Vec::new(), remedies: Vec::new() }
    }

    fn unless(mut self, remedy: impl Into<String>) -> Self {
        let remedy = remedy.into();
        if !self.remedies.contains(&remedy) {
            self.remedies.push(remedy);
        }
        self
    }

    fn about(self, subject: &str) -> Explanation {
        let Self { words, details, remedies } = self;
        Explanation { summary: format!("{subject} {words}."), details, remedies }
    }
}
