//! Says which object and which field could not be read.

use bellows_model::Kind;
use serde::Deserialize;

use crate::metadata::Identity;

/// Why an object could not be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("cannot read {object}: {problem}")]
pub struct IngestError {
    object: String,
    problem: String,
}

impl IngestError {
    /// Reads the text again while tracking the path, which good objects should not pay for.
    pub(crate) fn locate<'a, T: Deserialize<'a>>(kind: Option<Kind>, json: &'a str) -> Self {
        let mut text = serde_json::Deserializer::from_str(json);
        let problem = match serde_path_to_error::deserialize::<_, T>(&mut text) {
            Err(error) => error.to_string(),
            Ok(_) => "more text follows the object; give one object at a time".to_owned(),
        };
        let kind = kind.map_or_else(|| "object".to_owned(), |kind| format!("{kind:?}"));
        let object = match serde_json::from_str(json).map(|found: Identity| found.key()) {
            Ok(key) if !key.name.is_empty() => format!("{kind} {key}"),
            _ => format!("this {kind}"),
        };
        Self { object, problem }
    }

    pub(crate) fn nameless(kind: Kind) -> Self {
        let problem = "metadata.name is missing; give it a name".to_owned();
        Self { object: format!("this {kind:?}"), problem }
    }
}

#[cfg(test)]
mod tests {
    use bellows_model::Kind;

    use crate::read;

    fn complaint(json: &str) -> String {
        read(Kind::Pod, json).unwrap_err().to_string()
    }

    #[test]
    fn an_error_names_the_object_and_the_field() {
        let message = complaint(
            r#"{"spec": {"containers": [{"resources": {"requests": {"memory": "1GB"}}}]},
                "metadata": {"name": "web", "namespace": "shop"}}"#,
        );
        let start = "cannot read Pod shop/web: spec.containers[0].resources.requests.memory: ";
        assert!(message.starts_with(start), "{message}");
        assert!(message.contains("\"1GB\" is not a quantity"), "{message}");
    }

    #[test]
    fn a_label_that_is_no_string_is_pointed_out() {
        let message = complaint(r#"{"metadata": {"name": "web", "labels": {"version": 1}}}"#);
        assert!(message.contains("metadata.labels.version"), "{message}");
        assert!(message.contains("quotes"), "{message}");
    }

    #[test]
    fn texts_that_are_not_one_named_object_are_refused() {
        assert!(complaint("{}").contains("metadata.name is missing"));
        assert!(complaint(r#"{"metadata": {"name": "a"}} {}"#).contains("more text follows"));
        for json in ["", "null", "7", "[]", r#"{"metadata": {"na"#] {
            assert!(complaint(json).starts_with("cannot read this Pod: "), "{json}");
        }
    }
}
