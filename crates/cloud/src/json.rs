//! Reads JSON objects whose keys come in any letter case. No error quotes a value.

use std::sync::LazyLock;

use serde_json::{Map, Value};

/// A JSON object in which a null field is an absent one.
#[derive(Clone, Copy)]
pub(crate) struct Fields<'a>(&'a Map<String, Value>);

impl<'a> Fields<'a> {
    pub fn of(value: &'a Value) -> Option<Self> {
        value.as_object().map(Self)
    }

    /// Whether the key is there at all, even if it is null.
    pub fn mentions(self, key: &str) -> bool {
        self.0.keys().any(|known| known.eq_ignore_ascii_case(key))
    }

    /// Whether the key has a value other than null.
    pub fn states(self, key: &str) -> bool {
        self.0.iter().any(|(known, it)| known.eq_ignore_ascii_case(key) && !it.is_null())
    }

    /// An absent object is an empty one.
    pub fn object(self, key: &str) -> Result<Self, String> {
        static EMPTY: LazyLock<Map<String, Value>> = LazyLock::new(Map::new);
        Ok(self.typed(key, "an object", |it| Self::of(it).map(Some))?.unwrap_or(Self(&EMPTY)))
    }

    /// Every key as it is spelled, with its text.
    pub fn texts(self) -> Result<Vec<(&'a str, &'a str)>, String> {
        let stated = self.0.iter().filter(|(_, value)| !value.is_null());
        let texts = stated.map(|(key, value)| match value.as_str() {
            Some(text) => Ok((key.as_str(), text)),
            None => Err(format!("{key:?} must be a string in double quotes")),
        });
        texts.collect()
    }

    pub fn text(self, key: &str) -> Result<&'a str, String> {
        self.typed(key, "a string in double quotes", Value::as_str)
    }

    pub fn flag(self, key: &str) -> Result<bool, String> {
        self.typed(key, "true or false, without quotes", Value::as_bool)
    }

    pub fn count(self, key: &str) -> Result<u32, String> {
        self.typed(key, "a whole number from 0 to 4294967295", |it| it.as_u64()?.try_into().ok())
    }

    pub fn objects(self, key: &str) -> Result<Vec<Self>, String> {
        self.typed(key, "a list of objects", |list| {
            list.as_array()?.iter().filter(|item| !item.is_null()).map(Self::of).collect()
        })
    }

    fn typed<T: Default>(
        self,
        key: &str,
        wanted: &str,
        convert: impl Fn(&'a Value) -> Option<T>,
    ) -> Result<T, String> {
        let mut spellings =
            self.0.iter().filter(|(known, it)| known.eq_ignore_ascii_case(key) && !it.is_null());
        let Some((spelled, value)) = spellings.next() else { return Ok(T::default()) };
        if let Some((again, _)) = spellings.find(|(_, other)| *other != value) {
            return Err(format!("{spelled} and {again} are one key with two values; remove one"));
        }
        convert(value).ok_or_else(|| format!("{spelled} must be {wanted}"))
    }
}
