//! The brake, kept in a ConfigMap so that it outlasts any replica.

use bellows_engine::{Event, Pause};
use bellows_model::{Key, Time};
use jiff::Timestamp;
use k8s_openapi::api::core::v1::ConfigMap;
use serde::{Deserialize, Serialize};

use crate::api::{Api, ApiError, CONFLICT_TRIES, Resource};
use crate::clock::wall_time;
use crate::store::put_config_map;
use crate::watch::{Content, Reader};
use crate::{Connection, Error};

pub const PAUSE_CONFIG_MAP: &str = "bellows-pause";
const DATA_KEY: &str = "pauses";
const FORMAT_VERSION: u32 = 1;

#[derive(Deserialize)]
struct Version {
    version: u32,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Document {
    version: u32,
    pauses: Vec<Entry>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Entry {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    group: Option<String>,
    #[serde(default)]
    scale_down_only: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    until: Option<Timestamp>,
}

/// Stores a pause, in place of one with the same reach. Returns all that are in force.
pub async fn pause(
    connection: &Connection,
    namespace: &str,
    pause: Pause,
) -> Result<Vec<Pause>, Error> {
    change(connection, namespace, |stored| Ok(with(stored?, pause.clone()))).await
}

/// Lifts a group's pauses, or without a group all pauses. Returns those still in force.
pub async fn resume(
    connection: &Connection,
    namespace: &str,
    group: Option<&str>,
) -> Result<Vec<Pause>, Error> {
    change(connection, namespace, |stored| match group {
        Some(_) => Ok(stored?.into_iter().filter(|it| it.group.as_deref() != group).collect()),
        None => Ok(Vec::new()),
    })
    .await
}

fn with(mut pauses: Vec<Pause>, new: Pause) -> Vec<Pause> {
    pauses.retain(|old| (&old.group, old.scale_down_only) != (&new.group, new.scale_down_only));
    pauses.push(new);
    pauses
}

async fn change(
    connection: &Connection,
    namespace: &str,
    edit: impl Fn(Result<Vec<Pause>, String>) -> Result<Vec<Pause>, String>,
) -> Result<Vec<Pause>, Error> {
    let api = Api::connect(connection).await?;
    let key = Key::new(namespace, PAUSE_CONFIG_MAP);
    let failed = |error: ApiError| Error::failed(format!("cannot change ConfigMap {key}: {error}"));
    let mut tries = 1..CONFLICT_TRIES;
    loop {
        let path = Resource::CONFIG_MAPS.object(&key);
        let map: Option<ConfigMap> = api.find(&path).await.map_err(failed)?;
        let stored = map.as_ref().map_or(Ok(Vec::new()), |map| read(&key, map));
        let mut pauses = edit(stored).map_err(Error::failed)?;
        let now = wall_time();
        pauses.retain(|pause| pause.until.is_none_or(|until| until > now));
        match write(&api, &key, map, &pauses).await {
            Err(error) if error.is_conflict() && tries.next().is_some() => {}
            result => return result.map(|()| pauses).map_err(failed),
        }
    }
}

async fn write(
    api: &Api,
    key: &Key,
    map: Option<ConfigMap>,
    pauses: &[Pause],
) -> Result<(), ApiError> {
    if pauses.is_empty() {
        let Some(map) = map else { return Ok(()) };
        let version = map.metadata.resource_version;
        return api.delete(&Resource::CONFIG_MAPS.object(key), version.as_deref()).await;
    }
    let mut map = map.unwrap_or_default();
    let text = render(pauses).map_err(ApiError::malformed)?;
    map.data.get_or_insert_default().insert(DATA_KEY.into(), text);
    put_config_map(api, key, map).await.map(drop)
}

fn render(pauses: &[Pause]) -> Result<String, String> {
    let entry = |pause: &Pause| Entry {
        group: pause.group.as_deref().map(String::from),
        scale_down_only: pause.scale_down_only,
        until: pause.until.map(Time::timestamp),
    };
    let document = Document { version: FORMAT_VERSION, pauses: pauses.iter().map(entry).collect() };
    serde_saphyr::to_string(&document).map_err(|error| error.to_string())
}

pub fn read(key: &Key, map: &ConfigMap) -> Result<Vec<Pause>, String> {
    let text = map.data.as_ref().and_then(|data| data.get(DATA_KEY));
    let text = text.ok_or_else(|| format!("it has no data key {DATA_KEY:?}"));
    text.and_then(|text| parse(text)).map_err(|problem| {
        format!("ConfigMap {key} cannot be read ({problem}); mend it, or run `bellows resume`")
    })
}

fn parse(text: &str) -> Result<Vec<Pause>, String> {
    let text = text.trim_start_matches('\u{feff}');
    let problem = |error: serde_saphyr::Error| error.without_snippet().to_string();
    // The version comes first: a later one may well have fields that this one refuses.
    let Version { version } = serde_saphyr::from_str(text).map_err(problem)?;
    if version != FORMAT_VERSION {
        return Err(format!("it has version {version}, and this Bellows reads {FORMAT_VERSION}"));
    }
    let document: Document = serde_saphyr::from_str(text).map_err(problem)?;
    let pause = |entry: Entry| Pause {
        group: entry.group.map(Into::into),
        scale_down_only: entry.scale_down_only,
        until: entry.until.map(Time::from),
    };
    Ok(document.pauses.into_iter().map(pause).collect())
}

/// Reads the ConfigMap for the engine.
pub struct PauseReader;

impl Reader for PauseReader {
    const LOSS: &'static str = "`bellows pause` has no effect";

    fn read(&mut self, key: &Key, content: &Content) -> Option<Event> {
        Some(Event::Pauses(match content {
            Content::Present(map) => read(key, map)
                .inspect_err(|problem| tracing::warn!("all scaling has stopped: {problem}"))
                .ok(),
            Content::Absent => Some(Vec::new()),
            Content::Unknown => None,
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pauses_are_read_back_as_they_were_written() {
        let until = Some(Time::from_seconds(1_700_000_000));
        let pauses =
            [Pause::default(), Pause { group: Some("null".into()), scale_down_only: true, until }];
        let text = render(&pauses).unwrap();
        assert!(text.contains("2023-11-14T22:13:20Z"), "{text}");
        assert_eq!(parse(&text).unwrap(), pauses);
    }

    #[test]
    fn what_is_not_fully_understood_is_refused() {
        for text in ["", "version: 2\npauses: []", "version: 1\npauses: [{groop: a}]"] {
            assert!(parse(text).is_err(), "{text}");
        }
    }

    #[test]
    fn a_narrower_pause_does_not_lift_a_wider_one() {
        let narrow = Pause { scale_down_only: true, ..Pause::default() };
        let timed = Pause { until: Some(Time::from_seconds(5)), ..narrow.clone() };
        assert_eq!(with(vec![Pause::default(), narrow], timed.clone()), [Pause::default(), timed]);
    }

    #[test]
    fn scaling_stops_unless_the_pauses_are_known() {
        let read = |content| PauseReader.read(&Key::default(), &content);
        assert!(matches!(read(Content::Absent), Some(Event::Pauses(Some(all))) if all.is_empty()));
        assert!(matches!(read(Content::Unknown), Some(Event::Pauses(None))));
        assert!(matches!(read(Content::Present(Box::default())), Some(Event::Pauses(None))));
    }

    #[test]
    fn format_1_reads_and_writes_unchanged_and_a_later_one_is_refused_by_its_number() {
        let stored = include_str!("../../../fixtures/0.1/pauses.yaml");
        let until = Some(Time::from_millis(1_798_228_162_543));
        let pauses =
            [Pause::default(), Pause { group: Some("gpu".into()), scale_down_only: true, until }];
        assert_eq!(parse(stored).unwrap(), pauses);
        assert_eq!(render(&pauses).unwrap(), stored);

        let later = parse("novelty: 1\npauses: [{pool: a}]\nversion: 2").unwrap_err();
        assert_eq!(later, "it has version 2, and this Bellows reads 1");
    }
}
