//! Label selectors as one line of text: `app=web,tier in (a,b),!legacy`.

use std::fmt;
use std::str::FromStr;

use crate::{Name, Operator, Requirement, Selector};

/// A text that is not a selector.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is not a label requirement; write it like app=web or tier in (a,b)")]
pub struct SelectorError(String);

impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts: Vec<String> = self.requirements().iter().map(ToString::to_string).collect();
        f.write_str(&parts.join(","))
    }
}

impl FromStr for Selector {
    type Err = SelectorError;

    fn from_str(text: &str) -> Result<Self, SelectorError> {
        if text.trim().is_empty() {
            return Ok(Self::default());
        }
        let mut in_brackets = false;
        let parts = text.split(|c| {
            in_brackets = (in_brackets || c == '(') && c != ')';
            c == ',' && !in_brackets
        });
        let read = |part: &str| requirement(part.trim()).filter(Requirement::is_well_formed);
        parts.map(|part| read(part).ok_or_else(|| SelectorError(part.to_owned()))).collect()
    }
}

fn requirement(text: &str) -> Option<Requirement> {
    let make = |key: &str, operator, values: &[&str]| {
        let values = values.iter().map(|value| Name::from(value.trim())).collect();
        Some(Requirement { key: key.trim().into(), operator, values })
    };
    if let Some((head, list)) = text.strip_suffix(')').and_then(|it| it.split_once('(')) {
        let values: Vec<&str> = list.split(',').collect();
        return match head.trim_end().rsplit_once(char::is_whitespace)? {
            (key, "in") => make(key, Operator::In, &values),
            (key, "notin") => make(key, Operator::NotIn, &values),
            _ => None,
        };
    }
    let signs = [
        ("!=", Operator::NotIn),
        ("==", Operator::In),
        ("=", Operator::In),
        (">", Operator::Gt),
        ("<", Operator::Lt),
    ];
    for (sign, operator) in signs {
        if let Some((key, value)) = text.split_once(sign) {
            return make(key, operator, &[value]);
        }
    }
    match text.strip_prefix('!') {
        Some(key) => make(key, Operator::DoesNotExist, &[]),
        None => make(text, Operator::Exists, &[]),
    }
}

impl Requirement {
    /// Whether Kubernetes would accept it. Only then does its text mean the same as it does.
    pub fn is_well_formed(&self) -> bool {
        let (prefix, name) = self.key.split_once('/').unwrap_or(("none", &self.key));
        let fits_operator = match (self.operator, self.values.as_slice()) {
            (Operator::In | Operator::NotIn, values) => !values.is_empty(),
            (Operator::Exists | Operator::DoesNotExist, values) => values.is_empty(),
            (Operator::Gt | Operator::Lt, [bound]) => bound.parse::<i64>().is_ok(),
            (Operator::Gt | Operator::Lt, _) => false,
        };
        fits_operator
            && is_word(prefix, 253)
            && is_word(name, 63)
            && self.values.iter().all(|value| value.is_empty() || is_word(value, 63))
    }
}

fn is_word(text: &str, longest: usize) -> bool {
    let is_plain = |c: char| c.is_ascii_alphanumeric();
    text.len() <= longest
        && text.starts_with(is_plain)
        && text.ends_with(is_plain)
        && text.chars().all(|c| is_plain(c) || "-_.".contains(c))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_is_read_and_printed_in_one_order() {
        let text = " z == 1, example.com/t in ( b, a ),!old,k!=v,n>3,has,e=";
        let selector: Selector = text.parse().unwrap();
        assert_eq!(selector.to_string(), "e=,example.com/t in (a,b),has,k notin (v),n>3,!old,z=1");
        assert_eq!(selector.to_string().parse(), Ok(selector));
    }

    #[test]
    fn other_texts_are_refused() {
        for text in ["a=b,", "a b", "a in b", "a in (b", "=b", "a=b=c", "a>b", "map[a:b]", "a=é"] {
            assert!(text.parse::<Selector>().is_err(), "{text}");
        }
    }
}
