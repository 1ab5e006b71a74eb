//! Reaches the cloud for the first time, and learns its groups.

use std::sync::Arc;

use bellows_cloud::{CloudError, ClusterClient, Provider, Setup};
use bellows_controller::Connection;
use bellows_engine::Settings;
use tracing::{debug, warn};

use crate::failure::Failure;
use crate::prices;

/// Fails if the cloud refuses. One that cannot be reached is asked again by the controller.
pub async fn open(
    setup: &Setup,
    workload: &Connection,
    settings: &mut Settings,
) -> Result<Arc<dyn Provider>, Failure> {
    let management = management(setup, workload).await?;
    let workload = match setup.needs_workload() {
        true => Some(ClusterClient(bellows_controller::client(workload).await?)),
        false => None,
    };
    let provider = bellows_cloud::connect(&Setup { management, workload, ..setup.clone() })?;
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

/// The cloud config's cluster. Without one it is the scaled cluster, or, if the cloud config is
/// authoritative, the one that a client finds with no flags: in a pod, the pod's own.
async fn management(
    setup: &Setup,
    workload: &Connection,
) -> Result<Option<ClusterClient>, Failure> {
    if !setup.needs_management() {
        return Ok(None);
    }
    let kubeconfig = setup.config.clone().filter(|path| !path.as_os_str().is_empty());
    let connection = if kubeconfig.is_some() || setup.is_config_authoritative {
        Connection { kubeconfig, server: None, context: None, ..workload.clone() }
    } else {
        workload.clone()
    };
    Ok(Some(ClusterClient(bellows_controller::client(&connection).await?)))
}

/// Logs each group, and each price that belongs to none.
pub fn log_groups(settings: &Settings) {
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
}
