//! Which plan of a service an app gets.

use bellows_api::apps::{AddOnService, Addon, ServicePlan};

use super::Instance;
use crate::problem::choices;

/// The only plan that serves the environment and has what the app asks for.
pub(super) fn choose<'a>(
    addon: &Addon,
    service: &'a AddOnService,
    environment: &str,
) -> Result<&'a ServicePlan, String> {
    let serves = |plan: &&ServicePlan| {
        let names = plan.environments.as_ref();
        plan.enabled && names.is_none_or(|names| names.iter().any(|name| name == environment))
    };
    let open: Vec<&ServicePlan> = service.spec.plans.iter().filter(serves).collect();
    let fitting: Vec<&ServicePlan> = open.iter().copied().filter(|it| fits(it, addon)).collect();
    let name = &service.metadata.name;
    match fitting.as_slice() {
        [only] => Ok(only),
        [] => Err(format!(
            "no plan of {name} has this plan name and these specs in the environment \
             {environment:?}; choose from: {}",
            choices(open.into_iter().map(describe))
        )),
        _ => Err(format!(
            "several plans of {name} fit; set plan or specs to choose from: {}",
            choices(fitting.into_iter().map(describe))
        )),
    }
}

/// The plan of an instance that the app holds. Its data is in there, so it is never swapped.
pub(super) fn of_held<'a>(
    held: Instance,
    addon: &Addon,
    service: &'a AddOnService,
) -> Result<&'a ServicePlan, String> {
    let (instance, name, service_name) = (held.name(), held.plan(), &service.metadata.name);
    match service.spec.plans.iter().find(|plan| plan.name == name) {
        Some(plan) if fits(plan, addon) => Ok(plan),
        Some(plan) => Err(format!(
            "the app holds the instance {instance} of plan {}, and now asks for another plan; \
             change that back, or remove this item to release the instance, and then add it again",
            describe(plan)
        )),
        None => Err(format!(
            "the app holds the instance {instance}, but {service_name} no longer has its plan \
             {name}; restore the plan, with enabled: false to bind no more"
        )),
    }
}

fn fits(plan: &ServicePlan, addon: &Addon) -> bool {
    addon.plan.as_ref().is_none_or(|name| *name == plan.name)
        && addon.specs.iter().all(|spec| plan.specs.get(&spec.name) == Some(&spec.value))
}

fn describe(plan: &ServicePlan) -> String {
    let specs: Vec<String> = plan.specs.iter().map(|(name, it)| format!("{name}={it}")).collect();
    if specs.is_empty() {
        plan.name.clone()
    } else {
        format!("{} ({})", plan.name, specs.join(" "))
    }
}
