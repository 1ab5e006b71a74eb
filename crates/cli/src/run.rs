//! `bellows run`: reads the files that the flags name, and starts the controller and its servers.

use bellows_controller::Window;
use bellows_model::Time;
use bellows_server::{Keys, Server};
use tracing::{info, warn};

use crate::cloud;
use crate::failure::Failure;
use crate::flags::Run;

pub async fn run(flags: Run, now: Time) -> Result<(), Failure> {
    let setup = flags.cloud();
    let Run { mut options, mut api, dashboard, cluster_name, prices, warnings, .. } = flags;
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
    let window = Window::new(&options);
    let (mut api_server, mut dashboard_server) = (None, None);
    if api.address.is_some() {
        api.reserved_names.push(options.apps.credentials_namespace.to_string());
        let client = bellows_controller::client(&options.connection).await?;
        api_server = Some(Server::bind(api, client, &options.namespace)?);
    }
    if dashboard.address.is_some() {
        let client = bellows_controller::client(&options.connection).await?;
        let (keys, window) = (Keys::new(client, &options.namespace)?, window.clone());
        dashboard_server = Some(Server::bind_dashboard(dashboard, keys, move || window.rows())?);
    }
    let controller = Box::pin(bellows_controller::run(options, cloud, window));
    Ok(serving(api_server, serving(dashboard_server, controller)).await?)
}

async fn serving<T>(server: Option<Server>, work: impl Future<Output = T>) -> T {
    match server {
        Some(server) => server.serve_during(work).await,
        None => work.await,
    }
}
