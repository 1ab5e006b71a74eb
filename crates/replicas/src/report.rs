//! An Autoscaler's status and events, as a pass fills them in.

use bellows_api::autoscaler::Status;
use bellows_api::{Condition, Timestamp, Truth};
use bellows_model::Time;

use crate::Reason;
use crate::reason::{ABLE, ACTIVE, ASLEEP, FALLBACK, LIMITED};

/// Messages quote answers from outside, which may be of any length.
const LONGEST_MESSAGE: usize = 1024;

#[derive(Debug, Default)]
pub(crate) struct Report {
    pub status: Status,
    pub events: Vec<Reason>,
    /// The conditions as the last pass left them.
    before: Vec<Condition>,
}

pub(crate) fn whole_seconds(time: Time) -> Timestamp {
    Timestamp(time.to_the_second().timestamp())
}

/// The condition of this type, if it is true.
pub(crate) fn holding<'a>(status: &'a Status, of_type: &str) -> Option<&'a Condition> {
    let mut conditions = status.conditions.iter().flatten();
    conditions.find(|it| it.r#type == of_type && it.status == Truth::True)
}

impl Report {
    pub fn new(status: Status) -> Self {
        Self { status, ..Self::default() }
    }

    pub fn begin(&mut self) {
        self.before = self.status.conditions.clone().unwrap_or_default();
        self.status.climbing_to = None;
    }

    /// Sets a condition. Its time moves only if its status differs from that of the last pass.
    pub fn set(&mut self, of_type: &str, holds: bool, reason: &Reason, now: Time) {
        let status = Truth::from(holds);
        let same = self.before.iter().find(|it| it.r#type == of_type && it.status == status);
        let condition = Condition {
            r#type: of_type.to_owned(),
            status,
            last_transition_time: same
                .map_or(Some(whole_seconds(now)), |it| it.last_transition_time),
            reason: reason.name().to_owned(),
            message: reason.to_string().chars().take(LONGEST_MESSAGE).collect(),
        };
        let conditions = self.status.conditions.get_or_insert_default();
        match conditions.iter_mut().find(|known| known.r#type == of_type) {
            Some(known) => *known = condition,
            None => conditions.push(condition),
        }
    }

    /// Makes a condition false, and raises an event for the same reason.
    pub fn fail(&mut self, of_type: &str, reason: Reason, now: Time) {
        self.set(of_type, false, &reason, now);
        self.events.push(reason);
    }

    pub fn holds(&self, of_type: &str) -> bool {
        holding(&self.status, of_type).is_some()
    }

    pub fn remove(&mut self, of_type: &str) {
        self.status.conditions.iter_mut().for_each(|all| all.retain(|it| it.r#type != of_type));
    }

    /// The reason of the condition that says most.
    pub fn state(&self) -> Option<String> {
        let conditions = self.status.conditions.as_deref().unwrap_or_default();
        let telling = [
            (ABLE, Truth::False),
            (ACTIVE, Truth::False),
            (FALLBACK, Truth::True),
            (ASLEEP, Truth::True),
            (LIMITED, Truth::True),
            (ABLE, Truth::True),
        ];
        let found = telling.into_iter().filter_map(|(of_type, status)| {
            conditions.iter().find(|it| it.r#type == of_type && it.status == status)
        });
        // A wrong spec leaves the other conditions stale, and a shadow must not hide a failure.
        let urgency = |condition: &&Condition| match condition.reason.as_str() {
            "InvalidSpec" => 0,
            "ShadowMode" => 2,
            _ if condition.status == Truth::False => 1,
            _ => 3,
        };
        found.min_by_key(urgency).map(|condition| condition.reason.clone())
    }
}
