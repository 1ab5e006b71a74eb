//! The Secrets that an app gets, and its pods' references to them.

use std::collections::BTreeMap;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use bellows_api::NameReference;
use bellows_api::apps::{BkApp, Mount, MountSource};
use serde_json::{Map, Value, json};

use super::object;
use super::pod::{Shared, Variable, VariableValue};
use crate::credentials::docker_config;
use crate::digest::digest;
use crate::{Binding, Credentials, Problem, Reason, Secret, keys};

pub(crate) const TLS_NAME: &str = "bkapp-addons-certs";
const TLS_FOLDER: &str = "/opt/blueking/bkapp-addons-certs";
/// The key of the variable that holds each file's path.
const TLS_VARIABLES: [(&str, &str); 3] =
    [("ca.crt", "CA"), ("tls.crt", "CERT"), ("tls.key", "CERT_KEY")];

pub(super) fn render(
    app: &BkApp,
    credentials: &Credentials,
    is_taken: &dyn Fn(&str) -> bool,
    shared: &mut Shared,
) -> Result<Vec<Value>, Problem> {
    let mut secrets = Vec::new();
    if let Some(credential) = credentials.image {
        secrets.push(pull_secret(app, credential, &credentials.images_in_use, shared)?);
    }
    let mut variables = Variables::default();
    for binding in &credentials.bindings {
        secrets.extend(values(app, binding, &mut variables)?);
        if let Some(tls) = binding.tls {
            secrets.push(files(app, binding, tls, is_taken, &mut variables, shared)?);
        }
    }
    // They beat the app's own.
    shared.variables.extend(variables.0);

    let of_bindings = credentials.bindings.iter().flat_map(|it| [Some(it.instance.secret), it.tls]);
    let used = of_bindings.chain([credentials.image]).flatten();
    let fingerprints: Vec<String> = used.map(Secret::fingerprint).collect();
    if !fingerprints.is_empty() {
        shared.annotations.insert(keys::CREDENTIALS, digest(&fingerprints));
    }
    let instances: Vec<&str> = credentials.bindings.iter().map(|it| it.instance.name()).collect();
    if !instances.is_empty() {
        shared.annotations.insert(keys::INSTANCES, instances.join(","));
    }
    Ok(secrets)
}

fn pull_secret(
    app: &BkApp,
    credential: &Secret,
    in_use: &[String],
    shared: &mut Shared,
) -> Result<Value, Problem> {
    let images = app.spec.processes.iter().map(|process| shared.image(&process.name));
    let images = images.chain([shared.hook_image()]).collect::<Result<Vec<_>, _>>()?;
    let config = docker_config(credential, images.iter().map(|image| image.name), in_use);
    let name = format!("{}--dockerconfigjson", app.metadata.name);
    if !shared.pull_secrets.contains(&name) {
        shared.pull_secrets.insert(0, name.clone());
    }
    let data = [(".dockerconfigjson", config.as_slice())];
    Ok(secret(app, &name, "kubernetes.io/dockerconfigjson", data))
}

/// The Secret with an instance's values, if it has any.
fn values(
    app: &BkApp,
    binding: &Binding,
    variables: &mut Variables,
) -> Result<Option<Value>, Problem> {
    let name = format!("{}--addon-{}", app.metadata.name, binding.service);
    let mut data = Vec::new();
    for (key, value) in binding.instance.secret.plain_values() {
        data.push((variables.add(binding, key, VariableValue::InSecret(name.clone()))?, value));
    }
    Ok((!data.is_empty()).then(|| of_instance(secret(app, &name, "Opaque", data), binding)))
}

/// The Secret with an instance's TLS files. It is Opaque, so that a CA alone is valid.
fn files(
    app: &BkApp,
    binding: &Binding,
    tls: &Secret,
    is_taken: &dyn Fn(&str) -> bool,
    variables: &mut Variables,
    shared: &mut Shared,
) -> Result<Value, Problem> {
    let service = &binding.service;
    let (usual, folder) = (format!("{TLS_NAME}-{service}"), format!("{TLS_FOLDER}/{service}"));
    let name = if is_taken(&usual) { fallback_name(app, &usual) } else { usual };
    let files = tls.tls_files();
    for (file, key) in TLS_VARIABLES {
        if files.iter().any(|(present, _)| *present == file) {
            variables.add(binding, key, VariableValue::Literal(format!("{folder}/{file}")))?;
        }
    }
    let source = Some(NameReference { name: name.clone() });
    let mount = Mount {
        name: format!("{TLS_NAME}-{}", service.replace('.', "-")),
        mount_path: folder,
        sub_paths: Vec::new(),
        source: MountSource { secret: source, ..MountSource::default() },
    };
    shared.mount(&mount, &binding.field)?;
    Ok(of_instance(secret(app, &name, "Opaque", files), binding))
}

/// The name of an app's TLS Secret where the usual one is another's.
pub(crate) fn fallback_name(app: &BkApp, usual: &str) -> String {
    format!("{}--{usual}", app.metadata.name)
}

#[derive(Default)]
struct Variables(BTreeMap<String, Variable>);

impl Variables {
    /// Adds `{SERVICE}_{KEY}`, and returns that name.
    fn add(
        &mut self,
        binding: &Binding,
        key: &str,
        value: VariableValue,
    ) -> Result<String, Problem> {
        let (service, instance) = (&binding.service, binding.instance.name());
        let plain =
            |it: char| if it.is_ascii_alphanumeric() { it.to_ascii_uppercase() } else { '_' };
        let name: String = format!("{service}_{key}").chars().map(plain).collect();
        let from = format!("{key} of the {service} instance {instance}");
        let Some(first) = self.0.insert(name.clone(), Variable { value, from: from.clone() })
        else {
            return Ok(name);
        };
        let message =
            format!("{} and {from} both give the variable {name}; rename a key", first.from);
        Err(Problem::new(Reason::NameClash, &binding.field, message))
    }
}

fn secret<'a, K: Into<String>>(
    app: &BkApp,
    name: &str,
    of_type: &str,
    data: impl IntoIterator<Item = (K, &'a [u8])>,
) -> Value {
    let encode = |(key, value): (K, _)| (key.into(), BASE64_STANDARD.encode(value).into());
    let mut secret = object(app, "v1", "Secret", name, json!({}));
    secret["type"] = of_type.into();
    secret["data"] = data.into_iter().map(encode).collect::<Map<_, _>>().into();
    secret
}

fn of_instance(mut secret: Value, binding: &Binding) -> Value {
    secret["metadata"]["annotations"] = json!({keys::INSTANCES: binding.instance.name()});
    secret
}
