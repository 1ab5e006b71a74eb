//! One Autoscaler's state, and the steps of a pass.

mod choice;

use bellows_api::autoscaler::{PauseDirection, Status};
use bellows_model::{Forecast, Key, Time};

use self::choice::Choice;
use crate::climb::Climb;
use crate::history::History;
use crate::reason::{ABLE, ACTIVE, ASLEEP, FALLBACK, LIMITED};
use crate::report::{Report, whole_seconds};
use crate::tally::Recommendation;
use crate::{Cause, Neighbours, Outcome, Reason, Rules, Scale, Scene, SpecError, TargetId, Write};

/// One Autoscaler. A pass is [`Self::decide`], then [`Self::written`] if that gave a write; or one
/// of the methods that say why it cannot be made.
#[derive(Debug, Default)]
pub struct Scaler {
    report: Report,
    history: History,
    /// What the history is about; `None` until it has been restored.
    target: Option<TargetId>,
    cause: Option<Cause>,
    /// The count at the last pass, if it was left to others.
    watched: Option<u32>,
    /// The recommendation of the last pass, if it may be followed.
    heading_for: Option<Recommendation>,
    was_climbing: bool,
}

impl Scaler {
    /// Goes on from the status that an earlier leader wrote.
    pub fn new(status: Option<Status>) -> Self {
        Self { report: Report::new(status.unwrap_or_default()), ..Self::default() }
    }

    /// A pass over a spec that cannot be followed.
    pub fn refuse(&mut self, error: SpecError, now: Time) {
        self.report.begin();
        self.heading_for = None;
        // Nothing is read meanwhile, so this time is not known to be idle.
        self.history.idle_since = None;
        if let Some(stored) = &mut self.report.status.history {
            stored.idle_since = None;
        }
        self.report.fail(ACTIVE, Reason::InvalidSpec(error), now);
    }

    /// A pass that lacks something to decide by: [`Reason::ScaleUnread`] or [`Reason::Blind`].
    pub fn stall(&mut self, rules: &Rules, reason: Reason, now: Time) {
        self.begin(rules, now);
        self.history.idle_since = None;
        self.report.fail(ABLE, reason, now);
        self.store(rules, now);
    }

    /// Chooses the count. The status then holds the intent to write it, and should be stored first.
    pub fn decide(&mut self, rules: &Rules, scene: &Scene<'_>, now: Time) -> Option<Write> {
        if let Some(reason) = scene.scale.pods().err().filter(|it| *it != Reason::NoSelector) {
            // To Kubernetes, a scale with such a selector is no scale at all.
            self.stall(rules, reason, now);
            return None;
        }
        let current = scene.scale.replicas;
        self.begin(rules, now);
        self.history.begin(current, now);
        if let Some(written) = self.history.settle(rules, current) {
            self.report.status.last_scale_time = Some(whole_seconds(written));
        }
        if let Some(from) = self.watched.take().filter(|from| *from != current) {
            // Another's write uses up the policies as this one's would have.
            self.history.record_write(rules, Write { from, to: current }, now - rules.sync_period);
        }
        self.report.set(ABLE, true, &Reason::ScaleRead, now);
        self.report.status.current_replicas = Some(current);
        self.report.status.hpa_replicas = scene.neighbours.hpa_replicas;

        let choice =
            self.choose(rules, scene, now).map(|it| self.heed_pause(rules, current, it, now));
        let chosen = choice.as_ref().map(|choice| choice.replicas);
        let may_write = self.check_right_to_write(rules, scene, chosen, now);
        let write =
            chosen.filter(|to| may_write && *to != current).map(|to| Write { from: current, to });
        match write {
            Some(write) => self.history.pending = Some((write, now)),
            None => self.conclude(rules, chosen, current, now),
        }
        self.cause = choice.and_then(|choice| choice.cause);
        self.store(rules, now);
        write
    }

    /// Takes the outcome of the write that [`Self::decide`] gave.
    pub fn written(&mut self, rules: &Rules, write: Write, outcome: Outcome, now: Time) {
        if !matches!(outcome, Outcome::Doubtful(_)) {
            self.history.pending = None;
        }
        match outcome {
            Outcome::Done => {
                self.history.record_write(rules, write, now);
                self.report.status.last_scale_time = Some(whole_seconds(now));
                self.report.set(ABLE, true, &Reason::Written(write), now);
                let rescaled =
                    self.cause.take().map(|cause| Reason::Rescaled { to: write.to, cause });
                self.report.events.extend(rescaled);
                self.conclude(rules, Some(write.to), write.to, now);
            }
            Outcome::Refused(error) | Outcome::Doubtful(error) => {
                self.heading_for = None;
                self.report.fail(ABLE, Reason::Unwritten { to: write.to, error }, now);
            }
        }
        self.store(rules, now);
    }

    /// Ends a pass with the climb that lies ahead, if any does.
    pub fn forecast(
        &mut self,
        rules: &Rules,
        namespace: &str,
        scale: &Scale,
        now: Time,
    ) -> Option<Forecast> {
        let was_climbing = std::mem::take(&mut self.was_climbing);
        let goal = self.heading_for.as_ref().filter(|_| rules.looks_ahead)?;
        let (wanted, is_tolerant) = (goal.replicas, goal.is_tolerant);
        let replicas = self.report.status.desired_replicas?;
        let first_pass = now + rules.sync_period;
        let climb = Climb { rules, replicas, wanted, is_tolerant, first_pass };
        // The stored history is short, however long the windows and periods are.
        let stored = self.report.status.history.as_ref()?;
        let steps = climb.steps(History::restore(stored, first_pass));
        self.was_climbing = !steps.is_empty();
        self.report.status.climbing_to = steps.last().map(|(_, replicas)| *replicas);
        // The pods of the last step keep their seats until they exist.
        let is_arriving = was_climbing && replicas > scale.replicas;
        let target = Key::new(namespace, rules.target.name.clone());
        let selector = scale.pods().ok().filter(|_| self.was_climbing || is_arriving)?;
        Some(climb.forecast(target, selector, steps, now))
    }

    /// The status after the last step, for the spec of this generation.
    pub fn status(&self, generation: Option<i64>) -> Status {
        let state = self.report.state();
        Status { observed_generation: generation, state, ..self.report.status.clone() }
    }

    /// The events since this was last called.
    pub fn take_events(&mut self) -> Vec<Reason> {
        std::mem::take(&mut self.report.events)
    }

    fn begin(&mut self, rules: &Rules, now: Time) {
        if self.target.as_ref() != Some(&rules.target) {
            let stored = self.report.status.history.as_ref();
            let restored = stored.filter(|stored| History::is_about(stored, &rules.target));
            self.history = restored.map(|it| History::restore(it, now)).unwrap_or_default();
            if restored.is_none() {
                self.report.remove(ASLEEP);
            }
            (self.target, self.watched) = (Some(rules.target.clone()), None);
        }
        self.report.begin();
        self.history.interrupt();
        self.heading_for = None;
        if rules.fallback.is_none() {
            self.report.remove(FALLBACK);
        }
    }

    fn heed_pause(&mut self, rules: &Rules, current: u32, choice: Choice, now: Time) -> Choice {
        let wanted = choice.replicas;
        if rules.paused() == Some(PauseDirection::Up) {
            self.heading_for = None;
        }
        let direction = match rules.paused() {
            Some(direction @ PauseDirection::Up) if wanted > current => direction,
            Some(direction @ PauseDirection::Down) if wanted < current => direction,
            _ => return choice,
        };
        self.report.set(LIMITED, true, &Reason::PausedOneWay { wanted, direction }, now);
        Choice::stay(current)
    }

    fn check_right_to_write(
        &mut self,
        rules: &Rules,
        scene: &Scene<'_>,
        chosen: Option<u32>,
        now: Time,
    ) -> bool {
        let Neighbours { rival, hpa_replicas, .. } = scene.neighbours;
        let current = scene.scale.replicas;
        if rules.is_shadow {
            let wanted = chosen.unwrap_or(current);
            let shadowing = Reason::Shadowing { wanted, hpa_replicas: *hpa_replicas };
            self.report.set(ABLE, false, &shadowing, now);
            if wanted != hpa_replicas.unwrap_or(current) {
                self.report.events.push(shadowing);
            }
        } else if let Some(rival) = rival {
            self.report.fail(ABLE, Reason::Outranked(rival.clone()), now);
        } else {
            return true;
        }
        (self.watched, self.heading_for) = (Some(current), None);
        false
    }

    fn conclude(&mut self, rules: &Rules, chosen: Option<u32>, actual: u32, now: Time) {
        let desired = &mut self.report.status.desired_replicas;
        *desired = chosen.or(*desired).or(Some(0));
        let is_held_at_zero = rules.pause.as_ref().is_some_and(|pause| pause.replicas == Some(0));
        if actual == 0 && (rules.sleep.is_some() || is_held_at_zero) {
            self.report.set(ASLEEP, true, &Reason::Asleep, now);
        } else if rules.sleep.is_some() {
            self.report.set(ASLEEP, false, &Reason::Awake, now);
        } else if actual > 0 || !self.report.holds(ASLEEP) {
            self.report.remove(ASLEEP);
        }
    }

    fn store(&mut self, rules: &Rules, now: Time) {
        self.report.status.history = Some(self.history.store(rules, now));
    }
}
