//! Where a step's effects and counts collect.

use std::collections::BTreeMap;

use crate::notice::News;
use crate::{Counter, Effect, Notice, Subject};

#[derive(Debug, Default)]
pub(crate) struct Outbox {
    pub(crate) effects: Vec<Effect>,
    pub(crate) counters: BTreeMap<Counter, u64>,
}

impl Outbox {
    pub(crate) fn push(&mut self, effect: Effect) {
        self.effects.push(effect);
    }

    pub(crate) fn tell(&mut self, subject: impl Into<Subject>, news: News) {
        self.push(Effect::Notice(Notice { subject: subject.into(), news }));
    }

    pub(crate) fn tell_all(&mut self, notices: Vec<(Subject, News)>) {
        notices.into_iter().for_each(|(subject, news)| self.tell(subject, news));
    }

    /// Tells of something that concerns no one pod or node.
    pub(crate) fn announce(&mut self, news: News) {
        self.tell(Subject::Autoscaler, news);
    }

    pub(crate) fn count(&mut self, counter: Counter, by: u32) {
        *self.counters.entry(counter).or_default() += u64::from(by);
    }
}
