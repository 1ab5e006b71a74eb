//! Group priorities, as the priority ConfigMap states them.

use std::cmp::Reverse;

use regex::Regex;

/// Priorities, each with the patterns of the group ids that have it.
#[derive(Clone, Debug, Default)]
pub struct Priorities(Vec<(i64, Regex)>);

/// A pattern that is not a regular expression.
#[derive(Clone, Debug, thiserror::Error)]
#[error(
    "priority {priority}: {pattern:?} is not a regular expression ({problem}); \
     to match any text write .* and to match a special character put \\ before it"
)]
pub struct PrioritiesError {
    priority: i64,
    pattern: String,
    problem: String,
}

impl Priorities {
    /// Compiles the patterns. They are not anchored.
    pub fn new(
        levels: impl IntoIterator<Item = (i64, Vec<String>)>,
    ) -> Result<Self, PrioritiesError> {
        let mut compiled = Vec::new();
        for (priority, patterns) in levels {
            for pattern in patterns {
                let regex = Regex::new(&pattern).map_err(|error| {
                    let text = error.to_string();
                    let problem = text.rsplit("error: ").next().unwrap_or_default().to_owned();
                    PrioritiesError { priority, pattern, problem }
                })?;
                compiled.push((priority, regex));
            }
        }
        compiled.sort_by_key(|(priority, _)| Reverse(*priority));
        Ok(Self(compiled))
    }

    /// The highest priority whose pattern matches the group.
    pub fn of(&self, group: &str) -> Option<i64> {
        self.0.iter().find(|(_, pattern)| pattern.is_match(group)).map(|(priority, _)| *priority)
    }
}
