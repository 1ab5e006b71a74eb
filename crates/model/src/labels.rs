//! Label sets, and the selectors that match them.

use std::fmt;
use std::sync::Arc;

use crate::Name;

/// Among so many labels, comparing lengths first beats a binary search.
const FEW: usize = 32;

/// A set of labels, sorted by key and cheap to copy.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Labels(pub(crate) Arc<[(Name, Name)]>);

impl Labels {
    /// The value under a key.
    pub fn get(&self, key: &str) -> Option<&Name> {
        if self.0.len() > FEW {
            let place = self.0.binary_search_by(|(known, _)| (**known).cmp(key)).ok()?;
            return self.0.get(place).map(|(_, value)| value);
        }
        self.0.iter().find(|(known, _)| **known == *key).map(|(_, value)| value)
    }

    /// Every key with its value, in key order.
    pub fn iter(&self) -> impl Iterator<Item = (&Name, &Name)> {
        self.0.iter().map(|(key, value)| (key, value))
    }

    /// Whether there are no labels.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The same labels, with one added or replaced.
    pub fn with(&self, key: &str, value: &str) -> Self {
        self.0.iter().cloned().chain([(key.into(), value.into())]).collect()
    }
}

/// Of two values under one key, the later wins.
impl<K: Into<Name>, V: Into<Name>> FromIterator<(K, V)> for Labels {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(pairs: I) -> Self {
        let mut pairs: Vec<(Name, Name)> =
            pairs.into_iter().map(|(key, value)| (key.into(), value.into())).collect();
        pairs.reverse();
        pairs.sort_by(|a, b| a.0.cmp(&b.0));
        pairs.dedup_by(|a, b| a.0 == b.0);
        Self(pairs.into())
    }
}

/// How a requirement compares a label with its values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Operator {
    /// The label has one of the values.
    In,
    /// The label is absent or has none of the values.
    NotIn,
    /// The label is present.
    Exists,
    /// The label is absent.
    DoesNotExist,
    /// The label is an integer above the only value.
    Gt,
    /// The label is an integer below the only value.
    Lt,
}

/// One condition on one label.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Requirement {
    /// The label's key.
    pub key: Name,
    /// The comparison.
    pub operator: Operator,
    /// What the label is compared with.
    pub values: Vec<Name>,
}

impl Requirement {
    /// Requires `key=value`.
    pub fn equals(key: impl Into<Name>, value: impl Into<Name>) -> Self {
        Self { key: key.into(), operator: Operator::In, values: vec![value.into()] }
    }

    /// Whether a label with this value, or an absent one, passes.
    pub fn accepts(&self, value: Option<&Name>) -> bool {
        let listed = || value.is_some_and(|value| self.values.contains(value));
        match self.operator {
            Operator::In => listed(),
            Operator::NotIn => !listed(),
            Operator::Exists => value.is_some(),
            Operator::DoesNotExist => value.is_none(),
            Operator::Gt => self.integers(value).is_some_and(|(label, bound)| label > bound),
            Operator::Lt => self.integers(value).is_some_and(|(label, bound)| label < bound),
        }
    }

    fn integers(&self, value: Option<&Name>) -> Option<(i64, i64)> {
        let [bound] = self.values.as_slice() else { return None };
        Some((value?.parse().ok()?, bound.parse().ok()?))
    }
}

impl fmt::Display for Requirement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (key, values) = (&self.key, self.values.join(","));
        match self.operator {
            Operator::In if self.values.len() == 1 => write!(f, "{key}={values}"),
            Operator::In => write!(f, "{key} in ({values})"),
            Operator::NotIn => write!(f, "{key} notin ({values})"),
            Operator::Exists => write!(f, "{key}"),
            Operator::DoesNotExist => write!(f, "!{key}"),
            Operator::Gt => write!(f, "{key}>{values}"),
            Operator::Lt => write!(f, "{key}<{values}"),
        }
    }
}

/// Requirements that must all hold. With none, it matches everything.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Selector(Vec<Requirement>);

impl Selector {
    /// Whether the labels meet every requirement.
    pub fn matches(&self, labels: &Labels) -> bool {
        self.unmet_by(labels).is_none()
    }

    /// The first requirement that the labels do not meet.
    pub fn unmet_by(&self, labels: &Labels) -> Option<&Requirement> {
        self.0.iter().find(|requirement| !requirement.accepts(labels.get(&requirement.key)))
    }

    /// The requirements, sorted and without repeats.
    pub fn requirements(&self) -> &[Requirement] {
        &self.0
    }

    /// Whether it has no requirements, and so matches everything.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// Sorts, so that selectors with the same meaning compare equal.
impl FromIterator<Requirement> for Selector {
    fn from_iter<I: IntoIterator<Item = Requirement>>(requirements: I) -> Self {
        let mut requirements: Vec<Requirement> = requirements.into_iter().collect();
        for requirement in &mut requirements {
            requirement.values.sort();
            requirement.values.dedup();
        }
        requirements.sort();
        requirements.dedup();
        Self(requirements)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_label_of_a_large_set_is_found() {
        let labels: Labels = (0..100).map(|it| (format!("k{it}"), it.to_string())).collect();
        assert!(labels.iter().all(|(key, value)| labels.get(key) == Some(value)));
        assert_eq!(labels.get("k100"), None);
    }

    fn accepts(operator: Operator, bound: &str, label: Option<&str>) -> bool {
        let requirement = Requirement { key: "k".into(), operator, values: vec![bound.into()] };
        requirement.accepts(label.map(Name::from).as_ref())
    }

    #[test]
    fn only_negative_operators_match_an_absent_label() {
        assert!(accepts(Operator::NotIn, "1", None));
        assert!(accepts(Operator::DoesNotExist, "", None));
        for operator in [Operator::In, Operator::Exists, Operator::Gt, Operator::Lt] {
            assert!(!accepts(operator, "1", None));
        }
    }

    #[test]
    fn comparisons_are_numeric() {
        assert!(accepts(Operator::Gt, "9", Some("10")));
        assert!(!accepts(Operator::Lt, "9", Some("one")));
    }

    #[test]
    fn a_replaced_label_keeps_only_its_new_value() {
        let labels = Labels::from_iter([("b", "1"), ("a", "1")]).with("b", "2");
        assert_eq!(labels, Labels::from_iter([("a", "1"), ("b", "2")]));
    }
}
