//! The credentials that an app may have.

mod image;
mod instance;
mod plan;
mod secret;
mod vault;

use std::collections::BTreeSet;

use bellows_api::apps::{AddOnService, Addon, BkApp, ServicePlan};

pub(crate) use self::image::docker_config;
pub use self::instance::{Holder, Instance};
pub use self::secret::Secret;
pub use self::vault::Vault;
use crate::problem::choices;
use crate::{Catalog, Problem, Reason, Settings, annotations, keys};

/// Everything secret that an app is rendered with.
#[derive(Clone, Debug, Default)]
pub struct Credentials<'a> {
    /// What its image is pulled with.
    pub image: Option<&'a Secret>,
    /// The images of pods that have yet to be replaced, which must stay pullable.
    pub images_in_use: Vec<String>,
    /// One for each service, by name.
    pub bindings: Vec<Binding<'a>>,
}

/// An app's instance of one service.
#[derive(Clone, Debug)]
pub struct Binding<'a> {
    /// The service's name, in lower case.
    pub service: String,
    /// The place in the app that asks for it.
    pub field: String,
    /// The instance.
    pub instance: Instance<'a>,
    /// Whether it is still free, and must be bound before the app gets its values.
    pub is_new: bool,
    /// The Secret with its `ca`, `cert` and `key`: the instance, or else its plan's.
    pub tls: Option<&'a Secret>,
}

/// Finds the image credential and an instance of each service, or says what is missing.
pub fn provision<'a>(
    app: &BkApp,
    catalog: &Catalog,
    vault: &'a Vault,
    settings: &Settings,
) -> Result<Credentials<'a>, Problem> {
    let image = image::find(app, vault, settings)?;
    let (mut bindings, mut seen) = (Vec::new(), BTreeSet::new());
    for (index, addon) in app.spec.addons.iter().enumerate() {
        let (name, field) = (addon.name.to_ascii_lowercase(), format!("spec.addons[{index}]"));
        if !seen.insert(name.clone()) {
            return Err(Problem::in_spec(field, format!("{name} is named twice; remove one")));
        }
        let service = offered_service(app, &name, catalog, &field)?;
        bindings.push(bind(app, addon, service, vault, settings, field)?);
    }
    bindings.sort_by(|a, b| a.service.cmp(&b.service));
    Ok(Credentials { image, images_in_use: Vec::new(), bindings })
}

/// Whether any of the patterns `NAME`, `PREFIX*` and `*` covers a namespace.
fn covers<'a>(patterns: impl IntoIterator<Item = &'a str>, namespace: &str) -> bool {
    patterns.into_iter().any(|pattern| match pattern.strip_suffix('*') {
        Some(prefix) => namespace.starts_with(prefix),
        None => pattern == namespace,
    })
}

/// Whether a Secret's own annotation offers it to a namespace; `None` if it has no such annotation.
fn is_offered(secret: &Secret, namespace: &str) -> Option<bool> {
    let list = secret.metadata.annotations.get(keys::OFFERED_TO)?;
    Some(covers(annotations::items(list), namespace))
}

fn offered_service<'a>(
    app: &BkApp,
    name: &str,
    catalog: &'a Catalog,
    field: &str,
) -> Result<&'a AddOnService, Problem> {
    let namespace = vault::namespace_of(&app.metadata);
    let is_offered =
        |it: &AddOnService| covers(it.spec.offered_to.iter().map(String::as_str), namespace);
    catalog.services.get(name).filter(|service| is_offered(service)).ok_or_else(|| {
        let offered = catalog.services.iter().filter(|(_, service)| is_offered(service));
        let message = format!(
            "no AddOnService {name:?} is offered to namespace {namespace}; create it, or add the \
             namespace to its spec.offeredTo (offered: {})",
            choices(offered.map(|(name, _)| name))
        );
        Problem::new(Reason::ServiceNotFound, format_args!("{field}.name"), message)
    })
}

fn bind<'a>(
    app: &BkApp,
    addon: &Addon,
    service: &AddOnService,
    vault: &'a Vault,
    settings: &Settings,
    field: String,
) -> Result<Binding<'a>, Problem> {
    let (name, holder) = (service.metadata.name.to_ascii_lowercase(), Holder::of(app));
    let problem = |reason, message| Problem::new(reason, &field, message);
    let no_plan = |message| problem(Reason::NoServicePlan, message);
    let recorded = app.status.instances.iter().find(|it| it.service == name);
    let unbound = || vault.instance(&recorded?.name).filter(|instance| instance.is_free());
    let (instance, plan, is_new) = match vault
        .held(&holder, &name, &app.status.instances)
        .or_else(unbound)
    {
        Some(held) if is_offered(held.secret, &holder.namespace) == Some(false) => {
            let message = format!(
                "the instance {} is no longer offered to namespace {}; add it to its annotation {}",
                held.name(),
                holder.namespace,
                keys::OFFERED_TO
            );
            return Err(problem(Reason::InvalidInstance, message));
        }
        Some(held) => (held, plan::of_held(held, addon, service).map_err(no_plan)?, held.is_free()),
        None => {
            let is_let_go = |instance: Instance| {
                let is_own = |it: Holder| it.namespace == holder.namespace && it.app == holder.app;
                instance.is_retired() || instance.holder().is_some_and(is_own)
            };
            if let Some(lost) =
                recorded.filter(|it| !vault.instance(&it.name).is_some_and(is_let_go))
            {
                // Another instance would be another, empty database.
                let message = format!(
                    "its instance {} is gone, or is another's; restore that Secret, or remove this item and add it \
                     again to start with another",
                    lost.name
                );
                return Err(problem(Reason::InvalidInstance, message));
            }
            let plan = plan::choose(addon, service, &holder.environment).map_err(no_plan)?;
            let free = vault.best_free(app, &name, &plan.name).ok_or_else(|| {
                let message = format!(
                    "plan {} of {name} has no free instance for this app; add a Secret labelled \
                     {}={name} and {}={0} to namespace {}",
                    plan.name,
                    keys::SERVICE,
                    keys::SERVICE_PLAN,
                    settings.credentials_namespace
                );
                problem(Reason::InsufficientResource, message)
            })?;
            (free, plan, true)
        }
    };
    let tls = tls_of(instance, plan, &holder, vault)
        .map_err(|it| problem(Reason::InvalidInstance, it))?;
    Ok(Binding { service: name, field, instance, is_new, tls })
}

fn tls_of<'a>(
    instance: Instance<'a>,
    plan: &ServicePlan,
    holder: &Holder,
    vault: &'a Vault,
) -> Result<Option<&'a Secret>, String> {
    if !instance.secret.tls_files().is_empty() {
        return Ok(Some(instance.secret));
    }
    let Some(reference) = &plan.tls_secret_ref else { return Ok(None) };
    let namespace = &instance.secret.metadata.namespace;
    let secret = vault.get(namespace, &reference.name).ok_or_else(|| {
        let (plan, name) = (&plan.name, &reference.name);
        format!("plan {plan} takes its TLS files from the Secret {namespace}/{name}; create it")
    })?;
    if is_offered(secret, &holder.namespace) == Some(false) {
        return Err(format!(
            "the TLS Secret {} of plan {} is not offered to namespace {}; add it to its annotation {}",
            reference.name,
            plan.name,
            holder.namespace,
            keys::OFFERED_TO
        ));
    }
    Ok(Some(secret).filter(|secret| !secret.tls_files().is_empty()))
}
