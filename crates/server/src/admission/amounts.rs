//! The quantities of a template.

use bellows_api::osgym::VmTemplate;
use bellows_model::Quantity;

use crate::refusal::{Refusal, Result};

/// Kubernetes works a quantity out to its last digit, which a wild exponent makes very slow.
const LARGEST_EXPONENT: u32 = 18;
const LONGEST: usize = 64;

pub fn check(template: &VmTemplate) -> Result<()> {
    // Memory that cannot be counted would slip past the limit.
    check_one("memory", &template.memory, 1)?;
    let volumes = template.pod.iter().flat_map(|pod| &pod.volumes);
    let mut sizes = volumes.filter_map(|volume| volume.scratch.as_ref()?.size_limit.as_deref());
    sizes.try_for_each(|size| check_one("pod.volumes.scratch.sizeLimit", size, 0))
}

fn check_one(field: &str, text: &str, least_bytes: i64) -> Result<()> {
    let exponent = text.trim().rsplit_once(['e', 'E']).and_then(|(_, it)| it.parse::<i32>().ok());
    let is_wild = exponent.is_some_and(|it| it.unsigned_abs() > LARGEST_EXPONENT);
    let problem = match text.parse::<Quantity>() {
        _ if is_wild || text.len() > LONGEST => format!(
            "write up to {LONGEST} characters, with no exponent beyond {LARGEST_EXPONENT} either \
             way, such as 4Gi"
        ),
        Ok(amount) if amount.millis() >= 0 && amount.units() >= least_bytes => return Ok(()),
        Ok(_) => format!("must be {least_bytes} or more"),
        Err(error) => error.to_string(),
    };
    Err(Refusal::invalid(format!("spec.vmTemplate.{field}: {problem}")))
}
