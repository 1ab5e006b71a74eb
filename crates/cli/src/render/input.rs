//! What each object of the input is for, in an order that does not depend on the files.

use std::collections::BTreeMap;

use bellows_api::apps::{APPS, PLANS, SERVICES, TEMPLATES};
use bellows_api::{Identity, autoscaler, osgym};

use super::Render;
use crate::manifests::report::Report;
use crate::manifests::{Flaw, Manifest};
use crate::suggest::did_you_mean;

const OLD_APP: Identity = Identity { version: "v1alpha1", ..APPS };
const OWN: [(Identity, Role); 6] = [
    (PLANS, Role::Plan),
    (TEMPLATES, Role::Template),
    (SERVICES, Role::Service),
    (APPS, Role::App),
    (OLD_APP, Role::App),
    (autoscaler::IDENTITY, Role::Other),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Plan,
    Template,
    Service,
    /// Before the Secrets, which go out with the bindings that the apps have made.
    App,
    Secret,
    Workload,
    SandboxTemplate,
    Other,
}

pub type Given<'a> = [(Role, &'a Manifest)];

/// The group of an `apiVersion`; empty for the core.
pub fn group(api_version: &str) -> &str {
    api_version.split_once('/').map_or("", |(group, _)| group)
}

pub fn is_old_app(manifest: &Manifest) -> bool {
    is(manifest, &OLD_APP)
}

/// By role, namespace and name. An object that is given twice alike counts once.
pub fn sort<'a>(
    manifests: &'a [Manifest],
    flags: &Render,
    report: &mut Report,
) -> Vec<(Role, &'a Manifest)> {
    let (mut named, mut unnamed) = (BTreeMap::new(), Vec::new());
    for manifest in manifests {
        let Some(role) = report.check(manifest, role(manifest)) else { continue };
        let (namespace, name) = match (role, flags.address(manifest)) {
            (_, (_, "")) => {
                unnamed.push((role, manifest));
                continue;
            }
            (Role::Plan | Role::Service, (_, name)) => ("", name.to_ascii_lowercase()),
            (Role::Template, (_, name)) => ("", name.to_owned()),
            (_, (namespace, name)) => (namespace, name.to_owned()),
        };
        let key = (role, namespace, name, manifest.kind(), group(manifest.api_version()));
        let first = named.entry(key).or_insert(manifest);
        if !std::ptr::eq(*first, manifest) && first.object != manifest.object {
            let problem =
                format!("it is also given at {}, with other content; remove one", first.place);
            report.error(manifest, Flaw::new("metadata.name", problem));
        }
    }
    named.into_iter().map(|((role, ..), manifest)| (role, manifest)).chain(unnamed).collect()
}

fn is(manifest: &Manifest, identity: &Identity) -> bool {
    manifest.kind() == identity.kind
        && manifest.api_version().split_once('/') == Some((identity.group, identity.version))
}

fn role(manifest: &Manifest) -> Result<Role, Flaw> {
    if let Some((_, role)) = OWN.iter().find(|(identity, _)| is(manifest, identity)) {
        return Ok(*role);
    }
    match (group(manifest.api_version()), manifest.kind()) {
        ("", "Secret") => Ok(Role::Secret),
        ("apps", "Deployment" | "StatefulSet") | ("batch", "Job") => Ok(Role::Workload),
        _ if is(manifest, &osgym::TEMPLATES) => Ok(Role::SandboxTemplate),
        (group, kind) => mistyped(group, kind).map_or(Ok(Role::Other), Err),
    }
}

/// A mistyped plan must not pass through as a stranger's kind.
fn mistyped(group: &str, kind: &str) -> Option<Flaw> {
    let own = || OWN.iter().map(|(identity, _)| identity);
    if let Some(meant) = own().find(|it| it.kind == kind) {
        let is_near = group.is_empty() || did_you_mean(group, [meant.group], "").is_some();
        let problem = format!("Bellows reads no such version; write {}", meant.api_version());
        return is_near.then(|| Flaw::new("apiVersion", problem));
    }
    let kinds = || own().filter(|it| it.group == group).map(|it| it.kind);
    let hint = match did_you_mean(kind, kinds(), "") {
        Some(hint) => hint,
        None if group == PLANS.group || (group == APPS.group && !kind.is_ascii()) => {
            format!("choose from {}", kinds().collect::<Vec<_>>().join(", "))
        }
        // BlueKing has other kinds.
        None => return None,
    };
    Some(Flaw::new("kind", format!("{group} has no such kind; {hint}")))
}
