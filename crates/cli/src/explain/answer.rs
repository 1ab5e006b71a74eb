//! An answer, and how it is printed.

use bellows_controller::Decision;
use bellows_engine::Explanation;
use bellows_model::{Human, Key, Time};
use serde::Serialize;

use super::subject::Topic;
use crate::print::{self, Style};
use crate::program;

/// Why one object is as it is.
#[derive(Debug, Serialize)]
pub struct Answer {
    kind: &'static str,
    #[serde(skip_serializing_if = "String::is_empty")]
    namespace: String,
    name: String,
    summary: String,
    details: Vec<Detail>,
    remedies: Vec<String>,
}

#[derive(Debug, Serialize)]
struct Detail {
    about: String,
    finding: String,
}

/// An answer, with those for the objects that it waits for.
#[derive(Debug, Serialize)]
pub struct Chain {
    #[serde(flatten)]
    pub answer: Answer,
    pub causes: Vec<Answer>,
    /// The waiting pods at the end of the chain, which the engine explains.
    #[serde(skip)]
    pub pods: Vec<Key>,
}

/// All that the command prints.
#[derive(Debug, Serialize)]
pub struct Page {
    #[serde(flatten)]
    pub chain: Chain,
    pub decisions: Vec<Deed>,
    pub notes: Vec<String>,
}

/// A decision from the journal.
#[derive(Debug, Serialize)]
pub struct Deed {
    time: jiff::Timestamp,
    reason: String,
    message: String,
}

impl From<&Decision> for Deed {
    fn from(decision: &Decision) -> Self {
        let (reason, message) = (decision.reason.to_string(), decision.message.to_string());
        Self { time: decision.time.to_the_second().timestamp(), reason, message }
    }
}

pub fn ago(time: impl Into<Time>, now: Time) -> String {
    format!("{} ago", Human(now.to_the_second().since(time.into().to_the_second())))
}

impl Answer {
    /// `words` read on from the object's name.
    pub fn new(topic: Topic, key: &Key, words: impl AsRef<str>) -> Self {
        let summary = format!("{} {}.", key.name, words.as_ref().trim_end_matches('.'));
        Self::of_engine(topic, key, Explanation { summary, ..Explanation::default() })
    }

    pub fn of_engine(topic: Topic, key: &Key, explanation: Explanation) -> Self {
        let Explanation { summary, details, remedies } = explanation;
        let (namespace, name) = (key.namespace.to_string(), key.name.to_string());
        let details = details.into_iter().map(|(about, finding)| Detail { about, finding });
        Self { kind: topic.kind(), namespace, name, summary, details: details.collect(), remedies }
    }

    pub fn detail(&mut self, about: impl Into<String>, finding: impl Into<String>) {
        self.details.push(Detail { about: about.into(), finding: finding.into() });
    }

    pub fn remedy(&mut self, remedy: impl Into<String>) {
        let remedy = remedy.into();
        if !self.remedies.contains(&remedy) {
            self.remedies.push(remedy);
        }
    }

    pub fn alone(self) -> Chain {
        Chain { answer: self, causes: Vec::new(), pods: Vec::new() }
    }

    /// This answer, and then what it waits for.
    pub fn because(self, cause: Option<Chain>) -> Chain {
        let Some(Chain { answer, mut causes, pods }) = cause else { return self.alone() };
        causes.insert(0, answer);
        Chain { answer: self, causes, pods }
    }

    fn text(&self, lead: &str, style: Style) -> String {
        let mut text = style.bold(&print::plain(&format!("{lead}{}", self.summary))) + "\n";
        text += &print::table(self.details.iter().map(|it| [&it.about, &it.finding]));
        if !self.remedies.is_empty() {
            text += &format!("{}\n", style.green("To change that:"));
            text += &print::table(self.remedies.iter().map(|it| [format!("- {it}")]));
        }
        text
    }
}

impl Page {
    pub fn text(&self, now: Time, style: Style) -> String {
        let mut parts = vec![self.chain.answer.text("", style)];
        // A sandbox and its pod have the same name.
        let lead = |cause: &Answer| format!("{} ", Topic::usual_name(cause.kind));
        parts.extend(self.chain.causes.iter().map(|it| it.text(&lead(it), style)));
        if !self.decisions.is_empty() {
            let row = |it: &Deed| [ago(it.time, now), it.reason.clone(), it.message.clone()];
            parts
                .push(format!("Last decisions:\n{}", print::table(self.decisions.iter().map(row))));
        }
        if !self.notes.is_empty() {
            let line = |note: &String| style.yellow(&print::plain(note)) + "\n";
            parts.push(self.notes.iter().map(line).collect());
        }
        program::in_hints(&parts.join("\n"))
    }
}
