//! `bellows run`: reads the files that the flags name, and starts the controller and the Fleet API.

use bellows_model::Time;
use bellows_server::Server;
use tracing::{debug, info, warn};

use crate::failure::Failure;
use crate::flags::Run;
use crate::prices;

pub async fn run(flags: Run, now: Time) -> Result<(), Failure> {
    let Run { mut options, api, provider, cloud_config, cluster_name, prices, warnings, .. } =
        flags;
    let settings = &mut options.settings;
    settings.seed = now.millis().cast_unsigned();
    log_warnings(warnings);
    if let Some(path) = prices {
        log_warnings(prices::load(&path, &mut settings.groups)?);
    }
    for group in &settings.groups {
        debug!(group.id = &*group.id, group.min, group.max, group.price, "Scaling this group");
    }
    let connect = |name| bellows_cloud::connect(name, cloud_config.as_deref());
    let cloud = provider.as_deref().map(connect).transpose()?;
    if let Some(cloud) = &cloud {
        log_warnings(cloud.warnings());
        settings.nodes.gpu_label = cloud.gpu_label().map(Into::into);
    }
    info!(
        version = env!("CARGO_PKG_VERSION"),
        cluster = cluster_name,
        provider,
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

fn log_warnings(warnings: Vec<String>) {
    for warning in warnings {
        warn!("{warning}");
    }
}
