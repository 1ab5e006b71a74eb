//! Reaches the cloud for the first time, and learns its groups.

use std::path::Path;
use std::sync::Arc;

use bellows_cloud::{CloudError, Provider, Setup};
use bellows_engine::Settings;
use tracing::{debug, warn};

use crate::failure::Failure;
use crate::prices;

/// Fails if the cloud refuses. One that cannot be reached is asked again by the controller.
pub async fn open(setup: &Setup, settings: &mut Settings) -> Result<Arc<dyn Provider>, Failure> {
    let provider = bellows_cloud::connect(setup)?;
    match provider.groups().await {
        Ok(groups) => settings.groups = groups,
        Err(error @ CloudError::Refused { .. }) => {
            return Err(Failure::usage(format!("--cloud-provider={}: {error}", setup.provider)));
        }
        Err(error) => {
            warn!("the cloud's groups cannot be read yet: {error}");
            settings.groups.clear();
        }
    }
    provider.warnings().iter().for_each(|warning| warn!("{warning}"));
    settings.discovers = provider.discovers();
    settings.nodes.gpu_label = provider.gpu_label();
    Ok(provider)
}

pub fn set_prices(path: Option<&Path>, settings: &mut Settings) -> Result<(), Failure> {
    if let Some(path) = path {
        settings.prices = prices::load(path, &settings.groups)?;
    }
    prices::strays(&settings.prices, &settings.groups).iter().for_each(|it| warn!("{it}"));
    for group in &settings.groups {
        let price = settings.prices.get(&group.id);
        debug!(
            group.id = &*group.id,
            group.min,
            group.max,
            group.price = price,
            "Scaling this group"
        );
    }
    Ok(())
}
