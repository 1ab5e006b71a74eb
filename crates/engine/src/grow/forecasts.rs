//! The climbs that autoscalers have announced.

use std::collections::BTreeMap;

use bellows_model::{Forecast, Key};

use crate::Engine;

#[derive(Debug, Default)]
pub(crate) struct Forecasts(BTreeMap<Key, Forecast>);

impl Engine {
    pub(crate) fn forecast(&mut self, sender: Key, forecast: Option<Forecast>) {
        match forecast.filter(|_| self.settings.scale_up.look_ahead) {
            Some(forecast) => self.growth.forecasts.0.insert(sender, forecast),
            None => self.growth.forecasts.0.remove(&sender),
        };
    }
}
