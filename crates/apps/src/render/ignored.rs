//! What an app sets that belongs to the rest of BlueKing.

use bellows_api::apps::BkApp;

use crate::keys;
use crate::problem::annotation_field;

const UNDERSTOOD: [&str; 10] = [
    keys::ENVIRONMENT,
    keys::DEPLOY_ID,
    keys::OVERRIDE,
    keys::LEGACY_SIZES,
    keys::LEGACY_IMAGES,
    keys::OWN_PLANS,
    keys::LISTED_SERVICES_ONLY,
    keys::PULL_SECRET,
    keys::CODE,
    keys::MODULE,
];

/// The paths of the fields and annotations that have no effect.
pub fn ignored(app: &BkApp) -> Vec<String> {
    let (spec, build, exported) = (&app.spec, &app.spec.build, &app.status.exported);
    let fields = [
        ("spec.build.dockerfile", build.dockerfile.is_some()),
        ("spec.build.buildTarget", build.build_target.is_some()),
        ("spec.build.args", build.args.is_some()),
        ("spec.svcDiscovery", spec.svc_discovery.is_some()),
        ("spec.observability", spec.observability.is_some()),
        ("status.addresses", exported.addresses.is_some()),
        ("status.addonStatuses", exported.addon_statuses.is_some()),
        ("status.lastUpdate", exported.last_update.is_some()),
        ("status.revision", exported.revision.is_some()),
    ];
    let set = fields.into_iter().filter(|(_, is_set)| *is_set);
    let mut paths: Vec<String> = set.map(|(path, _)| path.to_owned()).collect();
    for (index, process) in spec.processes.iter().enumerate() {
        if !process.components.is_empty() {
            paths.push(format!("spec.processes[{index}].components"));
        }
        for (inner, service) in process.services.iter().enumerate() {
            if service.exposed_type.is_some() {
                paths.push(format!("spec.processes[{index}].services[{inner}].exposedType"));
            }
        }
    }
    for (index, addon) in spec.addons.iter().enumerate() {
        if addon.shared_from_module.is_some() {
            paths.push(format!("spec.addons[{index}].sharedFromModule"));
        }
    }
    let annotations = app.metadata.annotations.keys().map(String::as_str);
    let foreign = |key: &&str| key.starts_with(keys::BLUEKING) && !UNDERSTOOD.contains(key);
    paths.extend(annotations.filter(foreign).map(annotation_field));
    paths
}
