//! What the pods of an app's processes and of its hook have in common.

use std::collections::BTreeMap;

use bellows_api::apps::{BkApp, Mount, Source};
use bellows_api::osgym::PullPolicy;
use serde_json::{Map, Value, json};

use super::command::with_references;
use super::deploy_id;
use crate::environment::Environment;
use crate::legacy::LegacyImage;
use crate::merge::{Additions, Claims, Slot, active, append};
use crate::origin::Trail;
use crate::sizing::Choice;
use crate::{Problem, annotations, keys};

/// The process that takes a probe from a template, and whose image the hook may borrow.
pub(super) const WEB: &str = "web";
/// What the value `true` of the pull Secret's annotation stands for.
const PLATFORM_PULL_SECRET: &str = "bkapp-dockerconfigjson";

/// The parts that every pod of an app gets.
pub(super) struct Shared<'a> {
    pub app: &'a BkApp,
    pub sources: &'a [Source],
    pub annotations: BTreeMap<&'static str, String>,
    pub pull_secrets: Vec<String>,
    pub variables: BTreeMap<String, Variable>,
    images: BTreeMap<String, LegacyImage>,
    volumes: Vec<Value>,
    /// Each after the field that adds it.
    mounts: Vec<(String, Value)>,
    claims: Claims,
}

pub(super) struct Variable {
    pub value: VariableValue,
    pub from: String,
}

pub(super) enum VariableValue {
    Literal(String),
    /// The name of a Secret, which has it under the variable's name.
    InSecret(String),
}

pub(super) struct Image<'a> {
    pub name: &'a str,
    policy: PullPolicy,
    from: &'static str,
}

/// What differs between the main containers.
pub(super) struct Main<'a> {
    pub name: &'a str,
    pub field: &'a str,
    pub image: Image<'a>,
    pub command: &'a [String],
    pub args: &'a [String],
    pub choice: &'a Choice,
    pub takes_probe: bool,
}

impl<'a> Shared<'a> {
    pub fn new(app: &'a BkApp, sources: &'a [Source]) -> Result<Self, Problem> {
        let environment = Environment::of(app);
        let variables = environment.variables().into_iter().map(|(name, (value, from))| {
            (name.to_owned(), Variable { value: VariableValue::Literal(value.to_owned()), from })
        });
        let pull_secret = match annotations::text(&app.metadata, keys::PULL_SECRET) {
            None | Some("false") => None,
            Some("true") => Some(PLATFORM_PULL_SECRET),
            named => named,
        };
        let example = r#"{"web": {"image": "shop:3"}}"#;
        let mut shared = Self {
            app,
            sources,
            annotations: [(keys::DEPLOY_ID, deploy_id(app).to_owned())].into(),
            pull_secrets: pull_secret.into_iter().map(str::to_owned).collect(),
            variables: variables.collect(),
            images: annotations::by_process(app, keys::LEGACY_IMAGES, example)?,
            volumes: Vec::new(),
            mounts: Vec::new(),
            claims: Claims::default(),
        };
        environment.mounts().iter().try_for_each(|(mount, field)| shared.mount(mount, field))?;
        Ok(shared)
    }

    pub fn mount(&mut self, mount: &Mount, field: &str) -> Result<(), Problem> {
        let (name, source) = (&mount.name, &mount.source);
        self.claims.take(Slot::Volume, name, field, field)?;
        self.claims.take(Slot::MountPath, &mount.mount_path, field, field)?;
        self.volumes.push(match (&source.config_map, &source.secret, &source.persistent_storage) {
            (Some(it), ..) => json!({"name": name, "configMap": {"name": it.name}}),
            (_, Some(it), _) => json!({"name": name, "secret": {"secretName": it.name}}),
            (.., claim) => {
                let claim = claim.as_ref().map(|claim| &claim.name);
                json!({"name": name, "persistentVolumeClaim": {"claimName": claim}})
            }
        });
        if mount.sub_paths.is_empty() {
            let whole = json!({"name": name, "mountPath": mount.mount_path});
            self.mounts.push((field.to_owned(), whole));
        }
        for entry in &mount.sub_paths {
            let path = format!("{}/{entry}", mount.mount_path.trim_end_matches('/'));
            self.claims.take(Slot::MountPath, &path, field, field)?;
            let part = json!({"name": name, "mountPath": path, "subPath": entry});
            self.mounts.push((field.to_owned(), part));
        }
        Ok(())
    }

    pub fn image(&self, process: &str) -> Result<Image<'_>, Problem> {
        let (build, own) = (&self.app.spec.build, self.images.get(process));
        let policy = own.and_then(|it| it.policy).or(build.image_pull_policy).unwrap_or_default();
        let (name, from) = match own.filter(|own| !own.image.is_empty()) {
            Some(own) => (&own.image, "the process's own image, from v1alpha1"),
            None => (&build.image, "spec.build.image"),
        };
        if name.is_empty() || name.contains(char::is_whitespace) {
            let message =
                format!("{process} has no usable image, and Bellows builds none; name one");
            return Err(Problem::in_spec("spec.build.image", message));
        }
        Ok(Image { name, policy, from })
    }

    /// The app's image; in v1alpha1, where it has none, that of `web` or of the first process.
    pub fn hook_image(&self) -> Result<Image<'_>, Problem> {
        let first = self.app.spec.processes.first().map_or(WEB, |process| &process.name);
        self.image("the hook").or_else(|_| self.image(WEB)).or_else(|_| self.image(first))
    }

    /// A pod's spec. `container` holds what only this main container has.
    pub fn pod(
        &self,
        main: &Main,
        mut container: Map<String, Value>,
        trail: &mut Trail,
    ) -> Result<Value, Problem> {
        self.fill(&mut container, main, trail);
        let mut claims = self.claims.clone();
        claims.take(Slot::Container, main.name, main.field, main.field)?;
        let templates: Vec<&Source> = active(self.sources).collect();
        let additions = Additions::gather(templates.into_iter(), claims, main.takes_probe, trail)?;
        let lists = additions.into_container(&mut container);

        let mut pod = Map::new();
        append(&mut pod, "containers", vec![container.into()]);
        append(&mut pod, "volumes", self.volumes.clone());
        lists.into_iter().for_each(|(list, items)| append(&mut pod, list, items));
        let pull_secrets = self.pull_secrets.iter().map(|name| json!({"name": name}));
        append(&mut pod, "imagePullSecrets", pull_secrets.collect());
        pod.insert("automountServiceAccountToken".into(), false.into());
        self.place(&mut pod);
        Ok(pod.into())
    }

    fn fill(&self, container: &mut Map<String, Value>, main: &Main, trail: &mut Trail) {
        container.insert("name".into(), main.name.into());
        container.insert("image".into(), main.image.name.into());
        container.insert("imagePullPolicy".into(), json!(main.image.policy));
        container.insert("resources".into(), main.choice.size.resources());
        trail.note("image", main.image.name, main.image.from);
        trail.note("resources", &main.choice.size, &main.choice.from);
        for (list, words) in [("command", main.command), ("args", main.args)] {
            append(container, list, words.iter().map(|it| with_references(it).into()).collect());
        }
        let variables = self.variables.iter().map(|(name, Variable { value, from })| match value {
            VariableValue::Literal(value) => {
                trail.note(format_args!("variable {name}"), value, from);
                json!({"name": name, "value": value})
            }
            VariableValue::InSecret(secret) => {
                trail.note(
                    format_args!("variable {name}"),
                    format_args!("in Secret {secret}"),
                    from,
                );
                json!({"name": name, "valueFrom": {"secretKeyRef": {"name": secret, "key": name}}})
            }
        });
        append(container, "env", variables.collect());
        for (field, mount) in &self.mounts {
            let text = |name: &str| mount[name].as_str().unwrap_or_default();
            trail.note(format_args!("mount {}", text("mountPath")), text("name"), field);
        }
        append(container, "volumeMounts", self.mounts.iter().map(|(_, it)| it.clone()).collect());
    }

    /// Where the pod runs, and how it looks names up.
    fn place(&self, pod: &mut Map<String, Value>) {
        if let Some(schedule) = &self.app.spec.schedule {
            if !schedule.node_selector.is_empty() {
                pod.insert("nodeSelector".into(), json!(schedule.node_selector));
            }
            append(pod, "tolerations", schedule.tolerations.iter().map(|it| json!(it)).collect());
        }
        let Some(resolution) = &self.app.spec.domain_resolution else { return };
        if !resolution.nameservers.is_empty() {
            pod.insert("dnsConfig".into(), json!({"nameservers": resolution.nameservers}));
        }
        // Server-side apply refuses a list that has an address twice.
        let mut hosts: BTreeMap<&str, Vec<&String>> = BTreeMap::new();
        for alias in &resolution.host_aliases {
            hosts.entry(&alias.ip).or_default().extend(&alias.hostnames);
        }
        let hosts = hosts.into_iter().map(|(ip, names)| json!({"ip": ip, "hostnames": names}));
        append(pod, "hostAliases", hosts.collect());
    }
}
