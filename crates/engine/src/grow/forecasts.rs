//! The climbs that autoscalers have announced, for as long as they stand.

use std::collections::BTreeMap;
use std::fmt;

use bellows_model::{Forecast, Key, Kind, Requirement};

use crate::Engine;
use crate::timing::{Alarm, earliest};

/// By their senders.
#[derive(Debug, Default)]
pub(crate) struct Forecasts(BTreeMap<Key, Forecast>);

/// What is scaled, whoever says so.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Target {
    pub(super) key: Key,
    pub(super) kind: Option<Kind>,
    pub(super) is_pool: bool,
    /// Tells apart custom kinds whose objects share a name.
    custom_selector: Vec<Requirement>,
}

impl Target {
    fn of(forecast: &Forecast) -> Self {
        let selector = if forecast.kind.is_none() { forecast.selector.requirements() } else { &[] };
        let mut custom_selector = selector.to_vec();
        custom_selector.sort();
        let (key, is_pool) = (forecast.target.clone(), forecast.is_of_pool());
        Self { key, kind: forecast.kind, is_pool, custom_selector }
    }
}

/// No two targets of one namespace print alike.
impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(kind) = self.kind {
            write!(f, "{kind:?} ")?;
        }
        write!(f, "{}", self.key.name)?;
        self.custom_selector.iter().try_for_each(|requirement| write!(f, ", {requirement}"))
    }
}

impl Forecasts {
    pub(super) fn by_target(&self) -> BTreeMap<Target, Vec<&Forecast>> {
        let mut targets: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for forecast in self.0.values() {
            targets.entry(Target::of(forecast)).or_default().push(forecast);
        }
        targets
    }
}

impl Engine {
    pub(crate) fn forecast(&mut self, sender: Key, forecast: Option<Forecast>) {
        // A pool's size is no guess: its pods are being created.
        let is_heeded = |it: &Forecast| {
            self.settings.scale_up.look_ahead || (it.is_of_pool() && it.steps.is_empty())
        };
        let forecast = forecast.filter(|it| is_heeded(it) && it.expires > self.now);
        let known = self.growth.forecasts.0.remove(&sender);
        let is_news = match (known, &forecast) {
            (Some(known), Some(new)) => Forecast { expires: new.expires, ..known } != *new,
            (known, new) => known.is_some() || new.is_some(),
        };
        if is_news {
            // Not at once, so that the pods of the step just taken are in the same plan.
            self.growth.pacer.stir(self.now);
        }
        if let Some(forecast) = forecast {
            self.due.refresh = earliest(self.due.refresh, Some(forecast.expires));
            self.growth.forecasts.0.insert(sender, forecast);
        }
    }

    /// A part of the refresh, since a plan that waited for a lapse would run after each renewal.
    pub(crate) fn drop_lapsed_forecasts(&mut self, alarm: &mut Alarm) {
        let lapsed = self.growth.forecasts.0.extract_if(.., |_, it| alarm.passed(it.expires));
        if lapsed.count() > 0 {
            self.growth.pacer.wake_by(self.now);
        }
    }
}
