//! Deletes the claims and pools whose time has run out, and renews claims.

use std::time::Duration;

use bellows_api::Metadata;
use bellows_api::osgym::{Claim, Lifecycle, Pool};
use serde_json::json;

use super::Round;
use super::desk::{Draft, subject_of};
use crate::ledger::Intent;
use crate::lifetime::{end_of_pool, renews_itself, shutdown_policy, shutdown_time};
use crate::{Kind, Step, Version, Why};

/// `autoRenew` moves the end this far ahead, whenever less than half of that is left.
const RENEWAL: Duration = Duration::from_mins(10);

impl Round<'_> {
    pub(super) fn has_expired(&mut self, claim: &Claim) -> bool {
        !renews_itself(claim) && shutdown_time(claim).is_some_and(|end| self.desk.alarm.passed(end))
    }

    /// Deletes the very version that was seen, so a renewal that got in first wins.
    pub(super) fn expire(&mut self, kind: Kind, metadata: &Metadata, before: Draft) {
        if self.desk.takes(&(kind, metadata.name.as_str().into())) {
            let draft = before.swap(kind, metadata, Intent::Destroy, Step::Delete);
            self.desk.hand_in(draft.telling(kind, metadata, Why::Expired));
        }
    }

    /// Spells out each TTL, so that a renewal keeps its policy; and renews where that is asked for.
    pub(super) fn write_lifecycles(&mut self) {
        let renewed_end = self.desk.alarm.now.to_the_second() + RENEWAL;
        for claim in self.objects.claims.values() {
            let auto_renew = renews_itself(claim);
            if claim.spec.lifecycle.is_some() && !auto_renew {
                continue;
            }
            let Some(end) = shutdown_time(claim) else { continue };
            let is_due = !auto_renew || self.desk.alarm.passed(end - RENEWAL / 2);
            if !is_due || !self.desk.takes_chore(&subject_of(claim)) {
                continue;
            }
            let end = if auto_renew { renewed_end } else { end };
            let lifecycle = Lifecycle {
                shutdown_time: Some(end.timestamp().to_string()),
                shutdown_policy: shutdown_policy(claim),
                auto_renew,
            };
            let patch = |at| Step::Patch(at, json!({"spec": {"lifecycle": lifecycle}}));
            self.desk.hand_in(Draft::default().swap(
                Kind::Claim,
                &claim.metadata,
                Intent::Change,
                patch,
            ));
        }
    }

    /// Deletes a pool whose TTL has passed, and says whether it has. The template goes first, since
    /// nothing would remember it afterwards; it stays for another pool that has time left.
    pub(super) fn expire_pool(&mut self, pool: &Pool) -> bool {
        // The version that cannot be read may have a later end.
        let unreadable = &self.objects.unreadable_pools;
        let mut is_over = |pool: &Pool| {
            !unreadable.contains(pool.metadata.name.as_str())
                && end_of_pool(pool).is_some_and(|end| self.desk.alarm.passed(end))
        };
        if !is_over(pool) {
            return false;
        }
        let reference = &pool.spec.sandbox_template_ref;
        let mut pools = self.objects.pools.values();
        let is_needed =
            pools.any(|other| other.spec.sandbox_template_ref == *reference && !is_over(other));
        let mut draft = Draft::default();
        if !is_needed && let Some(template) = self.objects.templates.get(reference.name.as_str()) {
            draft = draft
                .then(Step::CheckCurrent(Version::of(Kind::Pool, &pool.metadata)))
                .then(Step::Delete(Version::of(Kind::Template, &template.object.metadata)));
        }
        self.expire(Kind::Pool, &pool.metadata, draft);
        true
    }
}
