//! Tells from a group's target size whether a deletion whose reply was lost has been carried out.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use bellows_model::{Instance, Name};

use crate::CloudError;

/// How long a machine may still be listed as running after its deletion has lowered the target.
pub(super) const LINGERS: Duration = Duration::from_secs(600);

/// A change of a group's target size.
pub(super) struct Change<'a> {
    /// The target size just before it.
    pub from: usize,
    pub delta: i32,
    /// The machines that it deletes.
    pub doomed: &'a [Name],
}

#[derive(Debug, PartialEq)]
pub(super) enum Effect {
    CarriedOut,
    Failed,
    Hidden,
}

struct Deletion {
    sent: Instant,
    is_confirmed: bool,
    /// How many machines the request named.
    count: i64,
    /// What the target can be if this request did nothing, given the changes since.
    lowest: i64,
    highest: i64,
}

/// A group's deletions that may have been carried out.
#[derive(Default)]
pub(super) struct Requests(HashMap<Name, Deletion>);

impl Requests {
    pub fn names(&self, id: &Name) -> bool {
        self.0.contains_key(id)
    }

    pub fn expire(&mut self, now: Instant) {
        self.0.retain(|_, deletion| now.duration_since(deletion.sent) < LINGERS);
    }

    /// The change is in doubt from now on, unless [`Self::end`] learns better.
    pub fn begin(&mut self, change: &Change<'_>, now: Instant) {
        let (from, delta) = (signed(change.from), i64::from(change.delta));
        for earlier in self.0.values_mut() {
            earlier.lowest += delta.min(0);
            earlier.highest += delta.max(0);
        }
        for id in change.doomed {
            let (count, lowest, highest) = (-delta, from, from);
            let deletion = Deletion { sent: now, is_confirmed: false, count, lowest, highest };
            self.0.insert(id.clone(), deletion);
        }
    }

    pub fn end(&mut self, change: &Change<'_>, result: &Result<(), CloudError>) {
        let delta = i64::from(change.delta);
        let actual = match result {
            Ok(()) => delta,
            Err(CloudError::Doubtful(_)) => return,
            Err(CloudError::NotSent(_) | CloudError::Refused { .. }) => 0,
        };
        self.0.retain(|id, deletion| {
            if change.doomed.contains(id) {
                deletion.is_confirmed = true;
                return result.is_ok();
            }
            deletion.lowest += actual - delta.min(0);
            deletion.highest += actual - delta.max(0);
            // New placeholders take the ids of deleted ones.
            !(actual > 0 && deletion.is_confirmed && Instance::key_of(id).is_some())
        });
    }

    /// `None` if the machine's deletion was not asked for.
    pub fn effect(&self, id: &Name, target: usize) -> Option<Effect> {
        let (deletion, target) = (self.0.get(id)?, signed(target));
        Some(if deletion.is_confirmed || target <= deletion.lowest - deletion.count {
            Effect::CarriedOut
        } else if target == deletion.highest {
            Effect::Failed
        } else {
            Effect::Hidden
        })
    }
}

fn signed(size: usize) -> i64 {
    i64::try_from(size).unwrap_or(i64::MAX)
}

#[cfg(test)]
impl Requests {
    pub fn record(
        &mut self,
        from: usize,
        delta: i32,
        ids: &[&str],
        result: Result<(), CloudError>,
    ) {
        let doomed: Vec<Name> = ids.iter().copied().map(Name::from).collect();
        let change = Change { from, delta, doomed: &doomed };
        self.begin(&change, Instant::now());
        self.end(&change, &result);
    }
}

#[cfg(test)]
mod tests {
    use super::Effect::{CarriedOut, Failed, Hidden};
    use super::*;

    fn lost() -> Result<(), CloudError> {
        Err(CloudError::Doubtful("lost".to_owned()))
    }

    fn effects<const N: usize>(requests: &Requests, targets: [usize; N]) -> [Effect; N] {
        targets.map(|target| requests.effect(&"a".into(), target).unwrap())
    }

    #[test]
    fn only_a_fall_that_later_changes_cannot_explain_proves_a_deletion() {
        let mut requests = Requests::default();
        requests.record(5, -1, &["a"], lost());
        assert_eq!(effects(&requests, [4, 5, 6]), [CarriedOut, Failed, Hidden]);
        requests.record(5, -1, &["b"], Ok(()));
        requests.record(4, 2, &[], Err(CloudError::NotSent("busy".to_owned())));
        assert_eq!(effects(&requests, [3, 4]), [CarriedOut, Failed]);
        requests.record(4, 2, &[], Ok(()));
        requests.record(6, -1, &["c"], lost());
        assert_eq!(effects(&requests, [4, 5, 6]), [CarriedOut, Hidden, Failed]);
    }

    #[test]
    fn a_request_that_was_carried_out_in_part_proves_nothing() {
        let mut requests = Requests::default();
        requests.record(3, -2, &["a", "b"], lost());
        assert_eq!(effects(&requests, [1, 2, 3]), [CarriedOut, Hidden, Failed]);
    }
}
