//! What the schema cannot check of a template.

use bellows_api::osgym::{PodOptions, VmTemplate};
use bellows_model::Quantity;

pub(super) const PROBES: [&str; 2] = ["readinessProbe", "livenessProbe"];

/// Says what is wrong with a template, beginning with the field.
pub(crate) fn check(template: &VmTemplate) -> Result<(), String> {
    positive("memory", &template.memory)?;
    let mut probes = template.probes.iter().flat_map(|probes| &probes.0);
    if let Some((name, _)) = probes.find(|(name, _)| !PROBES.contains(&name.as_str())) {
        return Err(format!("probes: {name:?} is unknown; use {}", PROBES.join(" or ")));
    }
    let options = template.pod.as_ref().filter(|options| **options != PodOptions::default());
    if template.is_vm() && options.is_some() {
        return Err("pod: a VM cannot have these; set runtime: gvisor or pod.plain: true".into());
    }
    if !template.is_vm() && template.oidc.is_some() {
        return Err("oidc: only a VM can have it; remove it, or set runtime: kubevirt".into());
    }
    let volumes = options.into_iter().flat_map(|options| &options.volumes).enumerate();
    for (index, volume) in volumes {
        if let Some(limit) = volume.scratch.as_ref().and_then(|it| it.size_limit.as_ref()) {
            positive(&format!("pod.volumes[{index}].scratch.sizeLimit"), limit)?;
        }
    }
    Ok(())
}

fn positive(field: &str, text: &str) -> Result<(), String> {
    match text.parse::<Quantity>() {
        Ok(amount) if amount.millis() > 0 => Ok(()),
        Ok(_) => Err(format!("{field}: must be above 0")),
        Err(error) => Err(format!("{field}: {error}")),
    }
}
