//! A Secret that is an instance of a service, and who may have it.

use std::fmt;

use bellows_api::apps::BkApp;

use super::vault::namespace_of;
use super::{Secret, is_offered};
use crate::environment::Environment;
use crate::{annotations, keys};

const DEFAULT_MODULE: &str = "default";

/// An app in one environment.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Holder {
    /// The app's namespace.
    pub namespace: String,
    /// Its name.
    pub app: String,
    /// Empty if it names none.
    pub environment: String,
}

impl Holder {
    /// An app in the environment that it names.
    pub fn of(app: &BkApp) -> Self {
        Self {
            namespace: namespace_of(&app.metadata).to_owned(),
            app: app.metadata.name.clone(),
            environment: Environment::of(app).name.to_owned(),
        }
    }

    fn parse(text: &str) -> Option<Self> {
        let mut parts = text.splitn(3, '/').map(str::to_owned);
        let (namespace, app) = (parts.next()?, parts.next()?);
        Some(Self { namespace, app, environment: parts.next().unwrap_or_default() })
    }
}

/// As the instance's annotation has it.
impl fmt::Display for Holder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.namespace, self.app)?;
        if self.environment.is_empty() { Ok(()) } else { write!(f, "/{}", self.environment) }
    }
}

/// A Secret in the credentials namespace that is labelled with a service.
#[derive(Clone, Copy, Debug)]
pub struct Instance<'a> {
    /// The Secret.
    pub secret: &'a Secret,
}

impl<'a> Instance<'a> {
    /// The Secret's name.
    pub fn name(self) -> &'a str {
        &self.secret.metadata.name
    }

    /// Its service, in lower case.
    pub fn service(self) -> String {
        self.label(keys::SERVICE).to_ascii_lowercase()
    }

    /// Its plan.
    pub fn plan(self) -> &'a str {
        self.label(keys::SERVICE_PLAN)
    }

    /// Who holds it. One whose annotation cannot be read has no holder, and yet is not free.
    pub fn holder(self) -> Option<Holder> {
        Holder::parse(self.annotation(keys::BOUND_TO)?)
    }

    /// Whether it was released and may not be used again.
    pub fn is_retired(self) -> bool {
        self.annotation(keys::RETIRED_BY).is_some()
    }

    /// Whether it may be bound.
    pub fn is_free(self) -> bool {
        let is_ending = self.secret.metadata.deletion_timestamp.is_some();
        self.annotation(keys::BOUND_TO).is_none() && !self.is_retired() && !is_ending
    }

    /// Whether a release returns it to the pool. A value that is not understood keeps it out.
    pub fn is_recyclable(self) -> bool {
        self.annotation(keys::RECYCLABLE).is_none_or(|value| value.eq_ignore_ascii_case("true"))
    }

    /// Whether it is reserved for some apps, or offered to only some namespaces.
    pub(super) fn is_particular(self) -> bool {
        let particular =
            [keys::FOR_APPS, keys::FOR_MODULES, keys::FOR_ENVIRONMENTS, keys::OFFERED_TO];
        particular.iter().any(|key| self.secret.metadata.annotations.contains_key(*key))
    }

    /// How well it suits an app, unless it is reserved for others. One for anybody scores 0.
    pub(super) fn score(self, app: &BkApp) -> Option<u32> {
        let (metadata, namespace) = (&app.metadata, namespace_of(&app.metadata));
        if is_offered(self.secret, namespace) == Some(false) {
            return None;
        }
        let code = annotations::text(metadata, keys::CODE).unwrap_or(&metadata.name);
        let module = annotations::text(metadata, keys::MODULE).unwrap_or(DEFAULT_MODULE);
        let qualified = format!("{namespace}/{}", metadata.name);
        let criteria: [(&str, &[&str], u32); 3] = [
            (keys::FOR_APPS, &[code, &metadata.name, &qualified], 3),
            (keys::FOR_MODULES, &[module], 2),
            (keys::FOR_ENVIRONMENTS, &[Environment::of(app).name], 1),
        ];
        let points = |(key, names, points): (&str, &[&str], u32)| {
            let Some(list) = self.secret.metadata.annotations.get(key) else { return Some(0) };
            annotations::items(list).any(|item| names.contains(&item)).then_some(points)
        };
        criteria.into_iter().map(points).sum()
    }

    fn label(self, key: &str) -> &'a str {
        self.secret.metadata.labels.get(key).map_or("", String::as_str)
    }

    fn annotation(self, key: &str) -> Option<&'a str> {
        annotations::text(&self.secret.metadata, key)
    }
}
