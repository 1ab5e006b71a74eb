//! The safety rules, which every write of every leader is held to.

use std::collections::BTreeMap;

use super::store::{is_leaving, uid};
use super::*;

#[derive(Default)]
pub struct Watchdog {
    /// By the UID of an instance, the UID of the claim that was let into it.
    users: BTreeMap<String, String>,
    /// Every spec that each template has had.
    specs: BTreeMap<String, Vec<Value>>,
    /// By the UID of a claim, how many specs of its template were outdated when it came.
    outdated: BTreeMap<String, usize>,
}

fn template_of(claim: &Value) -> &str {
    text(&claim["spec"]["sandboxTemplateRef"]["name"])
}

/// Whether a claim that still exists is Bound to this sandbox.
fn is_in_use(sandbox: &Value, store: &Store) -> bool {
    store.get(Claim, text(&sandbox["status"]["claim"]["name"])).is_some_and(|claim| {
        claim["status"]["phase"] == "Bound" && claim["status"]["sandbox"]["uid"] == uid(sandbox)
    })
}

/// Whether the instance that the sandbox's status names still runs.
fn is_intact(sandbox: &Value, store: &Store) -> bool {
    let name = text(&sandbox["metadata"]["name"]);
    [Pod, Vmi].into_iter().filter_map(|kind| store.get(kind, name)).any(|instance| {
        sandbox["status"]["instanceUid"] == uid(instance)
            && !is_leaving(instance)
            && instance["status"]["phase"] != "Failed"
    })
}

/// Whether a sandbox's spec is a template's, apart from the size that a plan gave it.
fn is_made_from(sandbox: &Value, template: &Value) -> bool {
    let mut machine = sandbox["vmTemplate"].clone();
    if !sandbox["size"].is_null() {
        for field in ["cpuCores", "memory"] {
            machine[field] = template["vmTemplate"][field].clone();
        }
    }
    machine == template["vmTemplate"]
}

impl Watchdog {
    /// Takes a change by anybody.
    pub fn remember(&mut self, change: &Change) {
        match (change.kind, &change.before, &change.after) {
            (Template, _, Some(template)) => {
                self.specs.entry(change.name.clone()).or_default().push(template["spec"].clone());
            }
            (Claim, None, Some(claim)) => {
                let known = self.specs.get(template_of(claim)).map_or(0, Vec::len);
                self.outdated.insert(uid(claim).to_owned(), known.saturating_sub(1));
            }
            _ => {}
        }
    }

    /// Takes a change by a leader, which the store already holds.
    pub fn judge(&mut self, change: &Change, store: &Store) {
        let Some(before) = &change.before else { return };
        let after = change.after.as_ref().unwrap_or(&Value::Null);
        let broken_rule = match change.kind {
            Sandbox => self.judge_sandbox(before, after, store),
            Claim => self.judge_claim(before, after, store),
            Pod | Vmi if is_leaving(after) => {
                let sandbox = store.get(Sandbox, &change.name);
                let is_used = |sandbox: &Value| {
                    sandbox["status"]["instanceUid"] == uid(before) && is_in_use(sandbox, store)
                };
                sandbox.is_some_and(is_used).then_some("an instance in use was deleted")
            }
            _ => None,
        };
        if let Some(rule) = broken_rule {
            panic!("{rule}: {change:?}\n{store}");
        }
    }

    fn judge_sandbox(&self, before: &Value, after: &Value, store: &Store) -> Option<&'static str> {
        let (old, new) = (&before["status"]["claim"], &after["status"]["claim"]);
        if old["uid"] == new["uid"] {
            return None;
        }
        if new.is_null() {
            let is_taken_away = is_in_use(before, store) && is_intact(before, store);
            return is_taken_away.then_some("a sandbox in use was destroyed or reset");
        }
        let claim = store.get(Claim, text(&new["name"])).filter(|it| new["uid"] == uid(it));
        let is_too_old = |claim: &Value| {
            let allowed = &self.specs[template_of(claim)][self.outdated[uid(claim)]..];
            !allowed.iter().any(|template| is_made_from(&after["spec"], template))
        };
        if !old.is_null() {
            Some("a sandbox was bound twice")
        } else if before["status"]["phase"] != "Ready" {
            Some("a sandbox was bound before it was ready")
        } else if before["status"]["drainedAt"].is_string() {
            Some("a sandbox was bound that a drain had won")
        } else {
            claim.is_some_and(is_too_old).then_some("a new claim got an old template")
        }
    }

    fn judge_claim(
        &mut self,
        before: &Value,
        after: &Value,
        store: &Store,
    ) -> Option<&'static str> {
        let (old, new) = (&before["status"], &after["status"]);
        if after.is_null() {
            let end = text(&before["spec"]["lifecycle"]["shutdownTime"]).parse::<jiff::Timestamp>();
            let has_ttl = before["spec"]["ttlSecondsAfterCreated"].is_number();
            let is_due = end.map_or(has_ttl, |end| Time::from(end) <= store.now);
            return (!is_due).then_some("a claim was deleted before its time");
        }
        if old["sandbox"].is_object() && old["sandbox"] != new["sandbox"] {
            return Some("a claim got a second sandbox");
        }
        if old["phase"] == new["phase"] {
            return None;
        }
        let sandbox = store.get(Sandbox, text(&new["sandbox"]["name"]));
        let sandbox = sandbox.filter(|it| new["sandbox"]["uid"] == uid(it));
        match (text(&old["phase"]), text(&new["phase"]), sandbox) {
            ("Failed", ..) => Some("a failed claim came back"),
            ("Bound", _, Some(sandbox)) if is_intact(sandbox, store) => {
                Some("a claim lost a sandbox that works")
            }
            (_, "Bound", Some(sandbox)) if sandbox["status"]["claim"]["uid"] != uid(after) => {
                Some("a claim was given a sandbox that it does not hold")
            }
            (_, "Bound", Some(sandbox)) => {
                let instance = text(&sandbox["status"]["instanceUid"]).to_owned();
                let earlier = self.users.insert(instance, uid(after).to_owned());
                earlier.map(|_| "a used instance was handed on")
            }
            _ => None,
        }
    }
}
