//! `bellows run`: reads the files that the flags name, and starts the controller and the Fleet API.

use bellows_model::Time;
use bellows_server::Server;
use tracing::{info, warn};

use crate::cloud;
use crate::failure::Failure;
use crate::flags::Run;

pub async fn run(flags: Run, now: Time) -> Result<(), Failure> {
    let setup = flags.cloud();
    let Run { mut options, api, cluster_name, prices, warnings, .. } = flags;
    let settings = &mut options.settings;
    settings.seed = now.millis().cast_unsigned();
    warnings.iter().for_each(|warning| warn!("{warning}"));
    // A flaw in a local file is told without waiting for the cloud.
    if let Some(path) = &prices {
        settings.prices = crate::prices::load(path, &settings.groups)?;
    }
    let cloud = match &setup {
        Some(setup) => Some(cloud::open(setup, &options.connection, settings).await?),
        None => None,
    };
    cloud::log_groups(settings);
    info!(
        version = env!("CARGO_PKG_VERSION"),
        cluster = cluster_name,
        provider = setup.map(|setup| setup.provider),
        groups = settings.groups.len(),
        "Bellows is starting"
    );
    if api.address.is_none() {
        return Ok(bellows_controller::run(options, cloud).await?);
    }
    let client = bellows_controller::client(&options.connection).await?;
    let server = Server::bind(api, client, &options.namespace)?;
    Ok(server.serve_during(bellows_controller::run(options, cloud)).await?)
}
