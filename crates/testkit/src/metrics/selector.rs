//! Label selectors as they are written in a query.

use std::collections::BTreeMap;

#[derive(Default)]
pub(super) struct Selector(Vec<Requirement>);

struct Requirement {
    key: String,
    /// `None` stands for any value.
    values: Option<Vec<String>>,
    negated: bool,
}

impl Selector {
    pub fn parse(text: &str) -> Self {
        let mut in_brackets = false;
        let terms = text.split(|character| {
            in_brackets = character == '(' || (in_brackets && character != ')');
            character == ',' && !in_brackets
        });
        Self(terms.map(str::trim).filter(|it| !it.is_empty()).map(Requirement::parse).collect())
    }

    pub fn matches(&self, labels: &BTreeMap<String, String>) -> bool {
        self.0.iter().all(|it| it.admits(labels.get(&it.key).map(String::as_str)))
    }

    /// Whether something with this label could match, whatever its other labels are.
    pub fn admits(&self, key: &str, value: &str) -> bool {
        self.0.iter().filter(|it| it.key == key).all(|it| it.admits(Some(value)))
    }
}

impl Requirement {
    fn parse(term: &str) -> Self {
        let operators =
            [(" notin ", true), (" in ", false), ("!=", true), ("==", false), ("=", false)];
        for (operator, negated) in operators {
            if let Some((key, values)) = term.split_once(operator) {
                let values = values.trim_matches([' ', '(', ')']).split(',');
                let values = values.map(|value| value.trim().to_owned()).collect();
                return Self { key: key.trim().into(), values: Some(values), negated };
            }
        }
        let key = term.trim_start_matches('!').into();
        Self { key, values: None, negated: term.starts_with('!') }
    }

    fn admits(&self, value: Option<&str>) -> bool {
        let listed = |value| self.values.as_ref().is_none_or(|it| it.iter().any(|it| it == value));
        value.is_some_and(listed) != self.negated
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_operator_selects_as_in_kubernetes() {
        let labels = BTreeMap::from([("a".into(), "1".into()), ("b".into(), "2".into())]);
        for text in ["", "a=1", "a==1,b", "a in (0,1),b notin (3, 4)", "c!=1,!c", "c notin (1)"] {
            assert!(Selector::parse(text).matches(&labels), "{text}");
        }
        for text in ["a=2", "a!=1", "a=1,c", "!a", "c in (1)", "a in (1,2),b notin (1,2)"] {
            assert!(!Selector::parse(text).matches(&labels), "{text}");
        }
    }
}
