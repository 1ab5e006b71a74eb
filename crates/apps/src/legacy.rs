//! BkApps of v1alpha1, whose processes each had an image and limits.

use serde::Deserialize;
use serde_json::{Map, Value, json};

use bellows_api::apps::APPS;
use bellows_api::osgym::PullPolicy;

use crate::keys;

/// What stands in for a limit that a process leaves out while it states the other.
const DEFAULT_LIMITS: [(&str, &str); 2] = [("cpu", "4000m"), ("memory", "1024Mi")];

/// An entry of the annotation that holds images by process.
#[derive(Deserialize)]
pub(crate) struct LegacyImage {
    #[serde(default)]
    pub image: String,
    pub policy: Option<PullPolicy>,
}

/// Makes the object one of v1alpha2, by moving the old fields into annotations. Anything malformed
/// stays where it is, for the reader of the new form to report.
pub fn from_v1alpha1(app: &mut Value) {
    let (mut images, mut sizes) = (Map::new(), Map::new());
    let processes = app.pointer_mut("/spec/processes").and_then(Value::as_array_mut);
    for process in processes.into_iter().flatten().filter_map(Value::as_object_mut) {
        let name = process.get("name").and_then(Value::as_str).unwrap_or_default().to_owned();
        let mut take = |field| process.remove(field).filter(|it| !it.is_null() && it != "");
        let (image, policy) = (take("image"), take("imagePullPolicy"));
        if image.is_some() || policy.is_some() {
            images.insert(
                name.clone(),
                json!({"image": image.unwrap_or("".into()), "policy": policy}),
            );
        }
        let limits = DEFAULT_LIMITS.map(|(field, default)| (field, take(field), default));
        if limits.iter().any(|(_, stated, _)| stated.is_some()) {
            let limits =
                limits.map(|(field, stated, default)| (field, stated.unwrap_or(default.into())));
            sizes.insert(name, limits.into_iter().collect());
        }
    }
    let Some(app) = app.as_object_mut() else { return };
    app.insert("apiVersion".into(), APPS.api_version().into());
    let Some(Value::Object(metadata)) = app.get_mut("metadata") else { return };
    for (key, table) in [(keys::LEGACY_IMAGES, images), (keys::LEGACY_SIZES, sizes)] {
        if table.is_empty() {
            continue;
        }
        let annotations = metadata.entry("annotations").or_insert(Value::Null);
        if annotations.is_object() || annotations.is_null() {
            annotations[key] = Value::from(table).to_string().into();
        }
    }
}
