//! The Secrets of the input. One that cannot be read is an error only once an app would get it.

use std::borrow::Cow;
use std::collections::BTreeMap;

use bellows_api::normalized;
use bellows_apps::{Credentials, Holder, Secret, Vault, keys};
use serde_json::{Map, Value, json};

use super::Render;
use super::input::{Given, Role};
use crate::manifests::report::{Report, flaw};
use crate::manifests::{Flaw, Manifest, strict};

pub struct Secrets<'a> {
    pub vault: Vault,
    flags: &'a Render,
    unreadable: BTreeMap<(&'a str, &'a str), (&'a Manifest, Flaw)>,
    /// By the instance's name, the bindings that the input does not have yet.
    new_holders: BTreeMap<String, Holder>,
}

impl<'a> Secrets<'a> {
    pub fn read(given: &Given<'a>, flags: &'a Render) -> Self {
        let (mut vault, mut unreadable) = (Vault::new(&flags.settings.0), BTreeMap::new());
        let secrets =
            given.iter().filter(|(role, it)| *role == Role::Secret && it.name().is_some());
        for (_, manifest) in secrets {
            let (namespace, name) = flags.address(manifest);
            let secret = read(&manifest.object).map_or_else(
                |flaw| {
                    unreadable.insert((namespace, name), (*manifest, flaw));
                    stand_in(&manifest.object, name)
                },
                Some,
            );
            if let Some(mut secret) = secret {
                namespace.clone_into(&mut secret.metadata.namespace);
                vault.set(secret);
            }
        }
        Self { vault, flags, unreadable, new_holders: BTreeMap::new() }
    }

    /// Reports those of an app's Secrets that could not be read.
    pub fn check(&self, credentials: &Credentials, report: &mut Report) {
        let bound = credentials.bindings.iter().flat_map(|it| [Some(it.instance.secret), it.tls]);
        for Secret { metadata, .. } in bound.chain([credentials.image]).flatten() {
            let address = (metadata.namespace.as_str(), metadata.name.as_str());
            if let Some((manifest, flaw)) = self.unreadable.get(&address) {
                report.error(manifest, Flaw::new(&flaw.field, &flaw.problem));
            }
        }
    }

    pub fn bind(&mut self, instance: String, holder: Holder) {
        self.vault.bind(&instance, &holder);
        self.new_holders.insert(instance, holder);
    }

    /// A Secret as it goes out: unchanged, but for a new binding.
    pub fn pass(&self, manifest: &'a Manifest, report: &mut Report) -> Cow<'a, Value> {
        let (namespace, name) = self.flags.address(manifest);
        let is_home = namespace == self.flags.settings.0.credentials_namespace;
        let holder = self.new_holders.get(name).filter(|_| is_home);
        let mut object = Cow::Borrowed(&manifest.object);
        if let Some(holder) = holder.filter(|_| !self.unreadable.contains_key(&(namespace, name))) {
            object.to_mut()["metadata"]["annotations"][keys::BOUND_TO] = holder.to_string().into();
            let warning = format!(
                "this instance is newly bound; write the annotation `{}: {holder}` into its \
                 source, or a later run may give the app another",
                keys::BOUND_TO
            );
            report.warn(manifest, warning);
        }
        object
    }
}

fn read(object: &Value) -> Result<Secret, Flaw> {
    if object["sops"].is_object() {
        return Err(Flaw::new("sops", "an app needs this Secret, but it is encrypted; decrypt it"));
    }
    if let Some(flaw) = strict::unquoted_metadata(&object["metadata"], "metadata").pop() {
        return Err(flaw);
    }
    let (metadata, data, text) = (&object["metadata"], &object["data"], &object["stringData"]);
    Secret::read(&json!({"metadata": normalized(metadata), "data": data, "stringData": text}))
        .map_err(flaw)
}

/// Has the labels, annotations and keys of an unreadable Secret, so that it is chosen where that
/// would be. Leaving it out would quietly give its app another database.
fn stand_in(object: &Value, name: &str) -> Option<Secret> {
    let as_text = |map: &Value| -> Map<String, Value> {
        let entries = map.as_object().into_iter().flatten().filter(|(_, it)| !it.is_null());
        let text = |it: &Value| it.as_str().map_or_else(|| it.to_string(), str::to_owned);
        entries.map(|(key, value)| (key.clone(), text(value).into())).collect()
    };
    let mut values = as_text(&object["data"]);
    values.extend(as_text(&object["stringData"]));
    let metadata = &object["metadata"];
    let (labels, annotations) = (as_text(&metadata["labels"]), as_text(&metadata["annotations"]));
    let metadata = json!({"name": name, "labels": labels, "annotations": annotations});
    let mut secret = Secret::read(&json!({"metadata": metadata, "stringData": values})).ok()?;
    let created = object["metadata"]["creationTimestamp"].clone();
    secret.metadata.creation_timestamp = serde_json::from_value(created).ok();
    Some(secret)
}
