//! The brake.

use bellows_model::{Name, Time};

use crate::timing::Alarm;

/// One request to stop scaling.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Pause {
    /// The group it holds; `None` for all.
    pub group: Option<Name>,
    /// Whether machines may still be bought.
    pub scale_down_only: bool,
    /// When it ends by itself.
    pub until: Option<Time>,
}

/// All pauses; `None` while they cannot be read, which holds everything.
#[derive(Debug, Default)]
pub(crate) struct Brakes(pub(crate) Option<Vec<Pause>>);

impl Brakes {
    pub(crate) fn hold_growth(&self, group: &Name, alarm: &mut Alarm) -> bool {
        self.0.is_none() || self.on(group, alarm).iter().any(|pause| !pause.scale_down_only)
    }

    pub(crate) fn hold_shrinking(&self, group: &Name, alarm: &mut Alarm) -> bool {
        self.0.is_none() || !self.on(group, alarm).is_empty()
    }

    fn on(&self, group: &Name, alarm: &mut Alarm) -> Vec<&Pause> {
        let pauses = self.0.iter().flatten();
        let pauses = pauses.filter(|pause| pause.group.as_ref().is_none_or(|held| held == group));
        pauses.filter(|pause| !pause.until.is_some_and(|until| alarm.passed(until))).collect()
    }

    /// The pauses that are in force, for people.
    pub(crate) fn describe(&self, now: Time) -> Option<String> {
        let pauses = self.0.iter().flatten().filter(|it| it.until.is_none_or(|until| until > now));
        let lines = pauses.map(|pause| {
            let what = if pause.scale_down_only { "scale-down" } else { "scaling" };
            let whose = pause.group.as_deref().unwrap_or("all groups");
            let until = pause.until.map(|until| format!(" until {:.0}", until.timestamp()));
            format!("{what} of {whose} is paused{}", until.unwrap_or_default())
        });
        Some(lines.collect::<Vec<_>>().join("; ")).filter(|text| !text.is_empty())
    }
}
