//! The templates that an annotation names: `NAME`, `NAME@DIGEST` and `-NAME`.

use std::collections::BTreeMap;

use bellows_api::apps::ADD_ONS_ANNOTATION;
use bellows_api::{LabelSelector, Metadata, SelectorOperator};

use crate::digest::SHORT;
use crate::{Problem, annotations};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Wish {
    Follow,
    /// The beginning of a digest.
    Pin(String),
    /// Not even if its selector picks the app.
    Refuse,
}

pub(crate) fn wishes(metadata: &Metadata) -> Result<BTreeMap<&str, Wish>, Problem> {
    let problem = |message| Problem::in_annotation(ADD_ONS_ANNOTATION, message);
    let list = annotations::text(metadata, ADD_ONS_ANNOTATION).unwrap_or_default();
    let mut wishes = BTreeMap::new();
    for item in annotations::items(list) {
        let (name, wish) = match (item.strip_prefix('-'), item.split_once('@')) {
            (Some(name), _) => (name, Wish::Refuse),
            (None, Some((name, digest))) => (name, pin(name, digest).map_err(problem)?),
            (None, None) => (item, Wish::Follow),
        };
        if name.is_empty() || !name.chars().all(|it| it.is_alphanumeric() || "-._".contains(it)) {
            return Err(problem(format!(
                "{item:?} is no name; write names with commas, such as logs, proxy@DIGEST, -tracing"
            )));
        }
        if wishes.insert(name, wish.clone()).is_some_and(|earlier| earlier != wish) {
            return Err(problem(format!("{name} is named twice, in different ways; remove one")));
        }
    }
    Ok(wishes)
}

fn pin(name: &str, digest: &str) -> Result<Wish, String> {
    let digits = digest.strip_prefix("sha256:").unwrap_or(digest).to_ascii_lowercase();
    if (SHORT..=64).contains(&digits.len()) && digits.bytes().all(|it| it.is_ascii_hexdigit()) {
        return Ok(Wish::Pin(digits));
    }
    Err(format!(
        "{digest:?} is no digest; give at least {SHORT} hex digits of the one that \
         `kubectl get addontemplate {name} -o wide` shows"
    ))
}

pub(crate) fn picks(selector: &LabelSelector, labels: &BTreeMap<String, String>) -> bool {
    selector.match_labels.iter().all(|(key, value)| labels.get(key) == Some(value))
        && selector.match_expressions.iter().all(|requirement| {
            let value = labels.get(&requirement.key);
            let is_listed = value.is_some_and(|value| requirement.values.contains(value));
            match requirement.operator {
                SelectorOperator::In => is_listed,
                SelectorOperator::NotIn => !is_listed,
                SelectorOperator::Exists => value.is_some(),
                SelectorOperator::DoesNotExist => value.is_none(),
            }
        })
}
