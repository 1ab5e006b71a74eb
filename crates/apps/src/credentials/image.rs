//! The credential that an image is pulled with.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use bellows_api::apps::BkApp;
use serde_json::{Map, json};

use super::vault::namespace_of;
use super::{Secret, Vault, is_offered};
use crate::{Problem, Reason, Settings, keys};

const READY_MADE: &str = ".dockerconfigjson";
const FIELD: &str = "spec.build.imageCredentialsName";

impl Secret {
    /// Whether an image can be pulled with it.
    pub fn is_image_credential(&self) -> bool {
        self.login().is_some() || self.value(READY_MADE).is_some()
    }

    fn login(&self) -> Option<(&str, &str)> {
        let text = |key| str::from_utf8(self.value(key)?).ok();
        text("username").zip(text("password"))
    }
}

/// The app's own Secret of that name, or else one that was offered to its namespace.
pub(super) fn find<'a>(
    app: &BkApp,
    vault: &'a Vault,
    settings: &Settings,
) -> Result<Option<&'a Secret>, Problem> {
    let (name, namespace) = (&app.spec.build.image_credentials_name, namespace_of(&app.metadata));
    if name.is_empty() {
        return Ok(None);
    }
    if *name == format!("{}--dockerconfigjson", app.metadata.name) {
        let message = format!(
            "{name} is the name of the pull Secret that is written for the app; give the \
             credential another, or name it in the annotation {}",
            keys::PULL_SECRET
        );
        return Err(Problem::new(Reason::InvalidImageCredentials, FIELD, message));
    }
    // An instance has a password too, and may reach only the app that it is bound to.
    let shared = vault.get(&settings.credentials_namespace, name).filter(|secret| {
        is_offered(secret, namespace) == Some(true) && vault.instance(name).is_none()
    });
    let mut candidates = vault.get(namespace, name).into_iter().chain(shared);
    let found = candidates.find(|secret| secret.is_image_credential());
    found.map(Some).ok_or_else(|| {
        let message = format!(
            "missing credentials {name}; create a Secret of that name with username and password \
             in namespace {namespace}, or in {} with the annotation {}={namespace}",
            settings.credentials_namespace,
            keys::OFFERED_TO
        );
        Problem::new(Reason::InvalidImageCredentials, FIELD, message)
    })
}

/// The content of a pull Secret for these images, and for those in use from the same registries.
pub(crate) fn docker_config<'a>(
    secret: &Secret,
    images: impl Iterator<Item = &'a str>,
    in_use: &[String],
) -> Vec<u8> {
    let Some((username, password)) = secret.login() else {
        return secret.value(READY_MADE).unwrap_or_default().to_vec();
    };
    let auth = BASE64_STANDARD.encode(format!("{username}:{password}"));
    let entry = json!({"username": username, "password": password, "auth": auth});
    let named: Vec<String> = images.map(repository).collect();
    let is_beside =
        |old: &String| named.iter().any(|it| it.split('/').next() == old.split('/').next());
    let kept = in_use.iter().map(|image| repository(image)).filter(is_beside);
    let auths: Map<_, _> = kept.chain(named.clone()).map(|key| (key, entry.clone())).collect();
    json!({"auths": auths}).to_string().into_bytes()
}

/// An image without its tag and digest, under the name by which the kubelet looks credentials up.
fn repository(image: &str) -> String {
    let named = image.split_once('@').map_or(image, |(named, _)| named);
    let path = named.rsplit_once(':').filter(|(_, tag)| !tag.contains('/'));
    let path = path.map_or(named, |(path, _)| path);
    let (host, rest) = match path.split_once('/') {
        Some((host, rest)) if host.contains(['.', ':']) || host == "localhost" => (host, rest),
        _ => ("docker.io", path),
    };
    match host {
        "docker.io" | "index.docker.io" if rest.contains('/') => format!("docker.io/{rest}"),
        "docker.io" | "index.docker.io" => format!("docker.io/library/{rest}"),
        _ => path.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_port_is_no_tag_and_a_short_name_is_completed() {
        for (image, expected) in [
            ("r.example/shop:3", "r.example/shop"),
            ("host:5000/x", "host:5000/x"),
            ("host:5000/x:1@sha256:ab", "host:5000/x"),
            ("localhost/x@sha256:ab", "localhost/x"),
            ("team/shop:3", "docker.io/team/shop"),
            ("nginx", "docker.io/library/nginx"),
        ] {
            assert_eq!(repository(image), expected);
        }
    }
}
