//! How a Prometheus trigger reaches its server: the address, and the Secret to log in with.
//!
//! No header's or credential's value is ever repeated.

use std::collections::BTreeMap;

use bellows_api::{Metadata, NameReference};
use serde::Deserialize;

use super::findings::Findings;
use super::triggers::Settings;
use crate::manifests::{Flaw, Manifest, Typed, typed};

const NAMESPACED: &str = "TriggerAuthentication";
const TENANT_HEADER: &str = "X-Scope-OrgID";
const BY_PROXY: &str = "put a proxy that does it in front of the server";
const ALL_KEYS: &str = "token, or username and password; ca.crt; tls.crt and tls.key";

/// KEDA's parameters, and the keys that Bellows reads in their place.
const KEYS: [(&str, &str); 7] = [
    ("bearerToken", "token"),
    ("token", "token"),
    ("username", "username"),
    ("password", "password"),
    ("ca", "ca.crt"),
    ("cert", "tls.crt"),
    ("key", "tls.key"),
];

/// Where a trigger stands.
pub struct Surroundings<'a> {
    /// The ScaledObject's.
    pub metadata: &'a Metadata,
    /// The rest of the input, which may hold its TriggerAuthentication.
    pub others: &'a [&'a Manifest],
    pub index: usize,
}

#[derive(Deserialize)]
pub struct AuthenticationRef {
    name: String,
    kind: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Authentication {
    secret_target_ref: Vec<SecretKey>,
}

#[derive(Deserialize)]
struct SecretKey {
    parameter: String,
    name: String,
    key: String,
}

/// What the Autoscaler's Secret must hold.
#[derive(Default)]
struct Needs {
    /// For each key, where its value is today.
    keys: BTreeMap<&'static str, String>,
    /// An existing Secret that has all of the login under the right keys.
    fitting: Option<String>,
}

pub fn address(settings: &mut Settings, findings: &mut Findings) -> Result<String, Flaw> {
    let (given, field) = (settings.require("serverAddress")?, settings.field("serverAddress"));
    let Some((scheme @ ("http" | "https"), rest)) = given.split_once("://") else {
        return Err(Flaw::new(field, "it must begin with http:// or https://"));
    };
    let (login, server) = rest.rsplit_once('@').unwrap_or(("", rest));
    if !login.is_empty() {
        findings.gap(
            field,
            "an address cannot hold a login; put it in a Secret under username and password, and \
             name that in secretRef",
        );
    }
    let address = format!("{scheme}://{}", server.trim_end_matches('/'));
    findings.addresses.insert(address.clone());
    Ok(address)
}

/// An existing Secret if one fits. Otherwise one that is yet to be made, which is a gap.
pub fn secret(
    reference: Option<&AuthenticationRef>,
    settings: &mut Settings,
    surroundings: &Surroundings<'_>,
    findings: &mut Findings,
) -> Option<NameReference> {
    report_other_logins(settings, findings);
    let field = settings.sibling("authenticationRef");
    let mut needs = reference.map_or_else(Needs::default, |reference| {
        reference.needs(surroundings).unwrap_or_else(|problem| {
            findings.gap(&field, problem);
            Needs::default()
        })
    });
    if let Some(source) = tenant(settings, findings) {
        needs.keys.insert("tenant", source);
        needs.fitting = None;
    }
    if let Some(name) = needs.fitting {
        return Some(NameReference { name });
    }
    if needs.keys.is_empty() {
        return None;
    }
    let name = format!("{}-prometheus-{}", surroundings.metadata.name, surroundings.index);
    let keys: Vec<_> =
        needs.keys.iter().map(|(key, from)| format!("{key} (from {from})")).collect();
    findings.gap(
        if reference.is_some() { field } else { settings.sibling("metadata") },
        format!("create the Secret {name} in this namespace, with {}", keys.join(", ")),
    );
    Some(NameReference { name })
}

impl AuthenticationRef {
    fn needs(&self, surroundings: &Surroundings<'_>) -> Result<Needs, String> {
        let (kind, name) = (self.kind.as_deref().unwrap_or(NAMESPACED), self.name.as_str());
        let by_hand = format!("name a Secret of this namespace in secretRef, with {ALL_KEYS}");
        let is_near = |other: &Manifest| {
            other.namespace().unwrap_or_default() == surroundings.metadata.namespace
        };
        let is_meant = |other: &&&Manifest| {
            other.kind() == kind
                && other.name() == Some(name)
                && (kind != NAMESPACED || is_near(other))
        };
        let Some(found) = surroundings.others.iter().find(is_meant) else {
            return Err(format!("{kind} {name} is not in the input; add it with -f, or {by_hand}"));
        };
        let entries = match typed::<Authentication>(&found.object["spec"], "spec") {
            Ok(Typed { value, unknown }) if unknown.is_empty() => value.secret_target_ref,
            _ => return Err(format!("{kind} {name} is more than a secretTargetRef; {by_hand}")),
        };
        // A cluster-wide one reads its Secrets in KEDA's own namespace.
        let first = entries.first().filter(|_| kind == NAMESPACED);
        let mut needs = Needs { fitting: first.map(|it| it.name.clone()), ..Needs::default() };
        for SecretKey { parameter, name: secret, key: old_key } in &entries {
            let Some((_, key)) = KEYS.iter().find(|(known, _)| known == parameter) else {
                return Err(format!("Bellows cannot send {parameter}; {BY_PROXY}, or {by_hand}"));
            };
            needs.keys.insert(key, format!("key {old_key} of Secret {secret}"));
            needs.fitting.take_if(|fitting| fitting != secret || key != old_key);
        }
        Ok(needs)
    }
}

/// Where the trigger names its tenant, if it does. Other headers are gaps.
fn tenant(settings: &mut Settings, findings: &mut Findings) -> Option<String> {
    let headers = settings.take("customHeaders").unwrap_or_default();
    let is_tenant = |header: &&str| {
        header.split_once('=').is_some_and(|(it, _)| it.trim().eq_ignore_ascii_case(TENANT_HEADER))
    };
    let (tenants, others): (Vec<_>, Vec<_>) = headers.split_terminator(',').partition(is_tenant);
    if !others.is_empty() {
        findings.gap(
            settings.field("customHeaders"),
            format!(
                "Bellows sends only {TENANT_HEADER} and a login, from the Secret's keys tenant and \
                 token; for other headers, {BY_PROXY}"
            ),
        );
    }
    let old_field = settings.take("cortexOrgID").map(|_| "cortexOrgID".to_owned());
    old_field.or_else(|| tenants.first().map(|_| format!("{TENANT_HEADER} in customHeaders")))
}

fn report_other_logins(settings: &mut Settings, findings: &mut Findings) {
    for name in ["authModes", "authMode"] {
        let modes = settings.take(name).unwrap_or_default();
        let modes = modes.split_terminator(',').map(str::trim);
        for mode in modes.filter(|mode| !["bearer", "basic", "tls"].contains(mode)) {
            findings.gap(settings.field(name), format!("Bellows has no {mode} login; {BY_PROXY}"));
        }
    }
    for name in ["awsRegion", "identityOwner", "cloud", "azureManagedPrometheusResourceURL"] {
        if settings.take(name).is_some() {
            findings.gap(settings.field(name), format!("Bellows has no cloud's login; {BY_PROXY}"));
        }
    }
    if settings.is("unsafeSsl", true) {
        findings.gap(
            settings.field("unsafeSsl"),
            "Bellows always checks certificates; put the server's CA in a Secret under ca.crt, and \
             name that in secretRef",
        );
    }
}
