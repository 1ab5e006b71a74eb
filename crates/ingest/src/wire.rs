//! The field types that all objects are built from. Each reads a null as its default.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;

use bellows_model::{Labels, Name, Quantity, Resource, Resources};
use serde::Deserialize;
use serde::de::{Deserializer, Error, MapAccess, Visitor};

/// Declares structs whose fields are camelCase, optional, and may borrow from the input.
macro_rules! wire_structs {
    ($($(#[$attribute:meta])* $visibility:vis struct $name:ident<$text:lifetime> $fields:tt)*) => {$(
        #[derive(Default, serde::Deserialize)]
        #[serde(default, rename_all = "camelCase", expecting = "an object")]
        #[serde(bound(deserialize = "'de: 'a"))]
        $(#[$attribute])*
        $visibility struct $name<$text> $fields
    )*};
}
pub(crate) use wire_structs;

/// A value that is its default where the input says null.
#[derive(Default)]
pub(crate) struct Nullable<T>(pub T);

pub(crate) type List<T> = Nullable<Vec<T>>;

impl<T> Deref for Nullable<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<'de, T: Deserialize<'de> + Default> Deserialize<'de> for Nullable<T> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        Ok(Self(Option::deserialize(input)?.unwrap_or_default()))
    }
}

/// A string, borrowed unless it has escapes. Kubernetes does not tell empty from absent.
#[derive(Default)]
pub(crate) struct Text<'a>(Cow<'a, str>);

impl Text<'_> {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn name(&self) -> Name {
        Name::from(self.as_str())
    }

    pub fn non_empty(&self) -> Option<Name> {
        (!self.is_empty()).then(|| self.name())
    }
}

impl Deref for Text<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Text<'a> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_any(TextVisitor)
    }
}

struct TextVisitor;

impl<'de> Visitor<'de> for TextVisitor {
    type Value = Text<'de>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string (put the value in quotes)")
    }

    fn visit_borrowed_str<E: Error>(self, text: &'de str) -> Result<Self::Value, E> {
        Ok(Text(Cow::Borrowed(text)))
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Self::Value, E> {
        Ok(Text(Cow::Owned(text.to_owned())))
    }

    fn visit_unit<E: Error>(self) -> Result<Self::Value, E> {
        Ok(Text::default())
    }
}

/// A number of things. Negative ones read as zero.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(from = "Option<i64>")]
pub(crate) struct Count(pub u32);

impl From<Option<i64>> for Count {
    fn from(number: Option<i64>) -> Self {
        Self(u32::try_from(number.unwrap_or(0).max(0)).unwrap_or(u32::MAX))
    }
}

/// A quantity, written as a string or a number.
#[derive(Clone, Copy, Default)]
pub(crate) struct Amount(pub Quantity);

impl<'de> Deserialize<'de> for Amount {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_any(AmountVisitor)
    }
}

struct AmountVisitor;

impl Visitor<'_> for AmountVisitor {
    type Value = Amount;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a quantity, such as 500m, 2 or 1.5Gi")
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Amount, E> {
        text.parse().map(Amount).map_err(E::custom)
    }

    fn visit_u64<E: Error>(self, number: u64) -> Result<Amount, E> {
        self.visit_str(&number.to_string())
    }

    fn visit_i64<E: Error>(self, number: i64) -> Result<Amount, E> {
        self.visit_str(&number.to_string())
    }

    fn visit_f64<E: Error>(self, number: f64) -> Result<Amount, E> {
        self.visit_str(&number.to_string())
    }

    fn visit_unit<E: Error>(self) -> Result<Amount, E> {
        Ok(Amount::default())
    }
}

/// A small map, kept as a list.
#[derive(Default)]
pub(crate) struct Map<'a, V>(Vec<(Text<'a>, V)>);

pub(crate) type Strings<'a> = Map<'a, Text<'a>>;
pub(crate) type Amounts<'a> = Map<'a, Amount>;

impl<V> Map<'_, V> {
    pub fn iter(&self) -> impl Iterator<Item = (&str, &V)> {
        self.0.iter().map(|(key, value)| (key.as_str(), value))
    }

    pub fn get(&self, key: &str) -> Option<&V> {
        self.0.iter().rfind(|(known, _)| known.as_str() == key).map(|(_, value)| value)
    }

    pub fn has(&self, key: &str) -> bool {
        self.get(key).is_some()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn retain(&mut self, is_wanted: impl Fn(&str) -> bool) {
        self.0.retain(|(key, _)| is_wanted(key));
    }
}

impl Strings<'_> {
    pub fn labels(&self) -> Labels {
        self.iter().map(|(key, value)| (key, value.as_str())).collect()
    }

    pub fn is_true(&self, key: &str) -> bool {
        self.get(key).is_some_and(|value| value.as_str() == "true")
    }
}

impl Amounts<'_> {
    pub fn named(&self) -> bellows_model::Amounts {
        let each = self.iter().map(|(name, amount)| (name.into(), amount.0.millis()));
        bellows_model::Amounts(each.collect())
    }

    pub fn resources(&self) -> Resources {
        self.iter().fold(Resources::default(), |all, (name, amount)| {
            let resource = Resource::named(name);
            let amount = resource.amount(amount.0);
            all.with(resource, amount)
        })
    }
}

impl<'de: 'a, 'a, V: Deserialize<'de>> Deserialize<'de> for Map<'a, V> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_any(MapVisitor(PhantomData))
    }
}

struct MapVisitor<'a, V>(PhantomData<Map<'a, V>>);

impl<'de: 'a, 'a, V: Deserialize<'de>> Visitor<'de> for MapVisitor<'a, V> {
    type Value = Map<'a, V>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a map")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut entries = Vec::new();
        while let Some(entry) = map.next_entry()? {
            entries.push(entry);
        }
        Ok(Map(entries))
    }

    fn visit_unit<E: Error>(self) -> Result<Self::Value, E> {
        Ok(Map(Vec::new()))
    }
}
