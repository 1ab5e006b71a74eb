//! An app's annotations.

use std::collections::BTreeMap;

use bellows_api::Metadata;
use bellows_api::apps::BkApp;
use serde::de::DeserializeOwned;

use crate::Problem;
use crate::problem::choices;

/// An annotation's value, unless it is blank.
pub(crate) fn text<'a>(metadata: &'a Metadata, key: &str) -> Option<&'a str> {
    metadata.annotations.get(key).map(|value| value.trim()).filter(|value| !value.is_empty())
}

/// The items of a list with commas.
pub(crate) fn items(list: &str) -> impl Iterator<Item = &str> {
    list.split(',').map(str::trim).filter(|item| !item.is_empty())
}

/// A JSON object that has a `T` under each name.
pub(crate) fn table<T: DeserializeOwned>(
    metadata: &Metadata,
    key: &str,
    example: &str,
) -> Result<BTreeMap<String, T>, Problem> {
    let Some(json) = text(metadata, key) else { return Ok(BTreeMap::new()) };
    let table: Option<_> = serde_json::from_str(json).map_err(|error| {
        Problem::in_annotation(
            key,
            format!("its JSON is malformed: {error}; write it as {example}"),
        )
    })?;
    Ok(table.unwrap_or_default())
}

/// The same, where each name is a process's.
pub(crate) fn by_process<T: DeserializeOwned>(
    app: &BkApp,
    key: &str,
    example: &str,
) -> Result<BTreeMap<String, T>, Problem> {
    let table = table(&app.metadata, key, example)?;
    match table.keys().find_map(|name| unknown_process(app, name)) {
        Some(message) => Err(Problem::in_annotation(key, message)),
        None => Ok(table),
    }
}

/// What to say if the app has no such process.
pub(crate) fn unknown_process(app: &BkApp, name: &str) -> Option<String> {
    let names = || app.spec.processes.iter().map(|process| process.name.as_str());
    let is_unknown = names().all(|known| known != name);
    is_unknown.then(|| format!("there is no process {name:?}; choose from {}", choices(names())))
}
