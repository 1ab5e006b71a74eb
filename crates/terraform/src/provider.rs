//! The answer to each call of the plugin protocol.

use std::sync::{Arc, Mutex, PoisonError};

use serde_json::Value as Json;

use crate::client::Client;
use crate::pool::{self, Outcome};
use crate::protocol::{
    ApplyReply, AttributePath, Capabilities, ChangeRequest, ConfigReply, ConfigRequest, Diagnostic,
    Empty, ImportReply, ImportRequest, Imported, Metadata, MoveRequest, PlanReply, RawState,
    ReadRequest, ResourceName, Schema, Schemas, StateReply, UpgradeRequest, ValidateSettingsReply,
    ValidateSettingsRequest,
};
use crate::schema::{self, Mode, POOL, SETTINGS};
use crate::settings::{self, Settings};
use crate::value::Value;
use crate::{plan, validate};

/// Two names for the same resource.
const RESOURCES: [&str; 2] = ["fleets_pool", "cyclops_pool"];
const CAPABILITIES: Capabilities =
    Capabilities { get_provider_schema_optional: true, move_resource_state: true };

pub fn metadata() -> Metadata {
    let resources = RESOURCES.map(|name| ResourceName { type_name: name.to_owned() });
    Metadata { capabilities: Some(CAPABILITIES), resources: resources.into() }
}

pub fn schemas() -> Schemas {
    let provider = schema::block(&SETTINGS, "Manages sandbox pools through the Fleet API.");
    let pool = schema::block(&POOL, "A pool of sandboxes, with its template and its namespace.");
    Schemas {
        provider: Some(Schema { block: Some(provider) }),
        resources: RESOURCES.map(|it| (it.to_owned(), Schema { block: Some(pool.clone()) })).into(),
        capabilities: Some(CAPABILITIES),
    }
}

pub fn validate_settings(request: ValidateSettingsRequest) -> ValidateSettingsReply {
    let config = Value::decode(request.config.as_ref(), &SETTINGS);
    let diagnostics = config.map_or_else(|error| vec![error], |it| settings::validate(&it));
    ValidateSettingsReply { diagnostics }
}

pub fn validate(request: ConfigRequest) -> ConfigReply {
    let config = Value::decode(request.config.as_ref(), &POOL);
    ConfigReply { diagnostics: config.map_or_else(|error| vec![error], |it| validate::pool(&it)) }
}

pub fn upgrade(request: UpgradeRequest) -> StateReply {
    load(request.version, request.state)
}

/// Takes a pool under either name, from this provider or from Cua's.
pub fn move_state(request: MoveRequest) -> StateReply {
    if !RESOURCES.contains(&request.source_type_name.as_str()) {
        let detail = format!("Only a {} can become a pool.", RESOURCES.join(" or a "));
        let error = Diagnostic::error("Unable to move the resource", detail);
        return StateReply { state: None, diagnostics: vec![error] };
    }
    load(request.source_version, request.source_state)
}

fn load(version: i64, stored: Option<RawState>) -> StateReply {
    let loaded = match serde_json::from_slice(&stored.unwrap_or_default().json) {
        _ if version != 0 => Err(format!("It has version {version}; use a newer provider.")),
        Ok(state @ Json::Object(_)) => Value::from_state(&state, &POOL)
            .map_err(|name| format!("Its {name} has the wrong type. Import the pool anew.")),
        _ => Err("It is not a JSON object. Import the pool anew.".to_owned()),
    };
    match loaded {
        Ok(state) => StateReply { state: Some(state.encode()), diagnostics: Vec::new() },
        Err(detail) => {
            let error = Diagnostic::error("Unable to load the pool's state", detail);
            StateReply { state: None, diagnostics: vec![error] }
        }
    }
}

pub fn plan(request: ChangeRequest) -> PlanReply {
    let planned = || {
        let prior = Value::decode(request.prior.as_ref(), &POOL)?;
        let planned = plan::pool(&prior, &Value::decode(request.config.as_ref(), &POOL)?)?;
        let replaced = plan::replaces(&prior, &planned).then(|| AttributePath::of(&["name"]));
        Ok(PlanReply {
            planned: Some(planned.encode()),
            requires_replace: replaced.into_iter().collect(),
            diagnostics: Vec::new(),
        })
    };
    planned().unwrap_or_else(|error| PlanReply { diagnostics: vec![error], ..PlanReply::default() })
}

/// The calls that need the Fleet API.
#[derive(Default)]
pub struct Provider {
    /// Absent while the provider's arguments are unknown.
    client: Mutex<Option<Arc<Client>>>,
}

impl Provider {
    pub async fn configure(&self, request: ConfigRequest) -> ConfigReply {
        let connected = async {
            let config = Value::decode(request.config.as_ref(), &SETTINGS)?;
            let mut client = None;
            if config.is_wholly_known() {
                let settings = Settings::read(&config, |name| std::env::var(name).ok())?;
                client = Some(Arc::new(Client::connect(settings).await?));
            }
            *self.client.lock().unwrap_or_else(PoisonError::into_inner) = client;
            Ok(())
        };
        ConfigReply { diagnostics: connected.await.err().into_iter().collect() }
    }

    pub fn stop(&self) -> Empty {
        if let Ok(client) = self.client() {
            client.stop();
        }
        Empty {}
    }

    pub async fn read(&self, request: ReadRequest) -> StateReply {
        let read = async {
            let prior = Value::decode(request.state.as_ref(), &POOL)?;
            match self.client() {
                Ok(client) => pool::read(&client, &prior).await,
                Err(error) => {
                    let stale = Diagnostic::warning("Fleet pool was not refreshed", error.detail);
                    Ok(Outcome::new(prior, [stale]))
                }
            }
        };
        match read.await {
            Ok(read) => {
                StateReply { state: Some(read.state.encode()), diagnostics: read.diagnostics }
            }
            Err(error) => StateReply { state: request.state, diagnostics: vec![error] },
        }
    }

    pub async fn apply(&self, request: ChangeRequest) -> ApplyReply {
        match self.change(&request).await {
            Ok(done) => {
                ApplyReply { state: Some(done.state.encode()), diagnostics: done.diagnostics }
            }
            Err(error) => ApplyReply { state: request.prior, diagnostics: vec![error] },
        }
    }

    async fn change(&self, request: &ChangeRequest) -> Result<Outcome, Diagnostic> {
        let prior = Value::decode(request.prior.as_ref(), &POOL)?;
        let planned = Value::decode(request.planned.as_ref(), &POOL)?;
        if planned.is_null() {
            return pool::delete(&*self.client()?, &prior).await;
        }
        let config = Value::decode(request.config.as_ref(), &POOL)?;
        let errors = errors_at_apply(&config);
        if !errors.is_empty() {
            return Ok(Outcome::new(prior, errors));
        }
        let client = self.client()?;
        if prior.is_null() {
            return pool::create(&client, &planned).await;
        }
        Ok(Outcome::new(pool::update(&client, &prior, &planned).await?, None))
    }

    /// Gives only the names. Terraform then reads the rest.
    pub async fn import(&self, request: ImportRequest) -> ImportReply {
        let name = Value::Text(request.id);
        let mut rules = POOL.iter().filter(|field| field.name == "name");
        let wrong = rules.find_map(|field| validate::problem(field, &name)).map(|problem| {
            Diagnostic::error(
                "Invalid import ID",
                format!("It is the pool's name, which {problem}"),
            )
        });
        if let Some(error) = wrong.or(self.client().err()) {
            return ImportReply { resources: Vec::new(), diagnostics: vec![error] };
        }
        let state = Value::object(&POOL, |field| match field.name {
            "id" | "name" | "namespace" => name.clone(),
            _ => crate::objects::value(field, &Json::Null, &Value::Null),
        });
        let imported = Imported { type_name: request.type_name, state: Some(state.encode()) };
        ImportReply { resources: vec![imported], diagnostics: Vec::new() }
    }

    fn client(&self) -> Result<Arc<Client>, Diagnostic> {
        self.client.lock().unwrap_or_else(PoisonError::into_inner).clone().ok_or_else(|| {
            let detail = "The provider's arguments depend on values that are not known yet.";
            Diagnostic::error(settings::INVALID, detail)
        })
    }
}

fn errors_at_apply(config: &Value) -> Vec<Diagnostic> {
    let mut errors = validate::pool(config);
    let configurable = POOL.iter().filter(|field| field.mode != Mode::ReadOnly);
    for field in configurable.filter(|field| !config.get(field.name).is_wholly_known()) {
        let error = match field.name {
            "replicas" | "autoscaling" => Diagnostic::error(
                validate::SCALING,
                "replicas and autoscaling must be known before apply",
            ),
            name => {
                Diagnostic::error(validate::INVALID, format!("{name} must be known before apply"))
            }
        };
        errors.push(error.at(&[field.name]));
    }
    errors
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::testing::config;

    fn stored(state: &Json) -> Option<RawState> {
        Some(RawState { json: state.to_string().into_bytes() })
    }

    #[test]
    fn an_old_state_loses_its_legacy_fields_and_gains_the_new_ones() {
        let old = json!({
            "name": "demo", "cpu_cores": 2, "memory": "4Gi", "container_disk_image": "img:1",
            "autoscaling": {"max_pool_size": 5}, "service": null,
            "phase": "Ready", "total_count": 1, "available_count": 1, "claimed_count": 0,
        });
        let expected = Some(config(json!({"autoscaling": {"max_pool_size": 5}})).encode());
        assert_eq!(upgrade(UpgradeRequest { version: 0, state: stored(&old) }).state, expected);
        assert_eq!(upgrade(UpgradeRequest { version: 1, state: stored(&old) }).state, None);

        let moved = |from: &str| {
            let (source_type_name, source_state) = (from.to_owned(), stored(&old));
            move_state(MoveRequest { source_type_name, source_version: 0, source_state }).state
        };
        assert_eq!((moved("cyclops_pool"), moved("null_resource")), (expected, None));
    }

    #[tokio::test]
    async fn the_way_to_scale_is_checked_again_at_apply() {
        let mut unknown = config(json!({}));
        unknown.set("replicas", Value::unknown());
        for given in [config(json!({"replicas": 1, "autoscaling": {}})), unknown] {
            let given = Some(given.encode());
            let request = ChangeRequest { prior: None, planned: given.clone(), config: given };
            let reply = Provider::default().apply(request).await;
            assert_eq!(reply.diagnostics[0].summary, validate::SCALING);
        }
    }

    #[tokio::test]
    async fn unknown_arguments_leave_the_state_as_it_is() {
        let provider = Provider::default();
        let unknown = Value::object(&SETTINGS, |_| Value::unknown());
        let reply = provider.configure(ConfigRequest { config: Some(unknown.encode()) }).await;
        assert_eq!(reply.diagnostics, []);
        let state = Some(config(json!({"replicas": 1})).encode());
        assert_eq!(provider.read(ReadRequest { state: state.clone() }).await.state, state);
    }
}
