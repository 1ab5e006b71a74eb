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

#[cfg(test)]
mod tests {
    use super::*;

    fn level(priority: i64, pattern: &str) -> (i64, Vec<String>) {
        (priority, vec![pattern.to_owned()])
    }

    #[test]
    fn a_group_has_the_highest_priority_that_matches_anywhere_in_its_id() {
        let priorities = Priorities::new([level(10, "^eu-"), level(50, "spot")]).unwrap();
        let of = |group| priorities.of(group);
        assert_eq!([of("eu-spot-1"), of("eu-firm"), of("us-firm")], [Some(50), Some(10), None]);
    }

    #[test]
    fn a_bad_pattern_is_named_with_its_priority_and_the_mend() {
        let message = Priorities::new([level(50, "*spot")]).unwrap_err().to_string();
        assert!(message.starts_with(r#"priority 50: "*spot" is not a regular"#), "{message}");
        assert!(message.contains("write .*") && !message.contains('\n'), "{message}");
    }
}
