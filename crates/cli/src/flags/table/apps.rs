//! What holds for every application. `bellows render` takes these too.

use super::Flag;
use crate::flags::read;

pub const HEADING: &str = "Applications";

pub const FLAGS: &[Flag] = &[
    Flag::own("credentials-namespace", "bellows-credentials", |draft, text| {
        read::namespace(text).map(|value| draft.options.apps.credentials_namespace = value)
    })
    .help("Where service instances and shared image credentials are kept."),
    Flag::own("app-max-processes", "0", |draft, text| {
        read::limit(text).map(|value| draft.options.apps.max_processes = value)
    })
    .help("The most processes that an app may have; 0 for the fixed limit of 256."),
    Flag::own("app-max-replicas", "0", |draft, text| {
        read::limit(text).map(|value| draft.options.apps.max_replicas = value)
    })
    .help("The most replicas that a process may have; 0 for no limit."),
    Flag::own("app-max-cpu", "48", |draft, text| {
        read::millicores(text).map(|value| draft.options.apps.max_cpu = value)
    })
    .help("The highest CPU limit of a plan or an override."),
    Flag::own("app-max-memory", "64Gi", |draft, text| {
        read::memory(text).map(|value| draft.options.apps.max_memory = value)
    })
    .help("The highest memory limit of a plan or an override."),
    Flag::own("app-cpu-request", "200m", |draft, text| {
        read::millicores(text).map(|value| draft.options.apps.cpu_request = value)
    })
    .help("The CPU request where none is stated, up to the limit."),
    Flag::own("app-memory-request", "", |draft, text| {
        let request = (!text.is_empty()).then(|| read::memory(text)).transpose();
        request.map(|value| draft.options.apps.memory_request = value)
    })
    .help("The same for memory. Without it, a quarter of the limit, or half from 2Gi up."),
];
