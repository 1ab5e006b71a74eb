//! Terraform's values, and their two encodings: msgpack in calls, and JSON in state files.

use std::collections::BTreeMap;

use rmpv::Value as Packed;
use serde_json::Value as Json;

use crate::protocol::{Diagnostic, DynamicValue};
use crate::schema::{Field, Kind};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Value {
    Null,
    /// Known only after apply. It holds a msgpack extension, which may narrow what it can become.
    Unknown(i8, Vec<u8>),
    Text(String),
    /// In decimal: Terraform's numbers are more exact than floats, and must come back the same.
    Number(String),
    /// Made by [`Self::blocks`].
    Set(Vec<Value>),
    Object(BTreeMap<&'static str, Value>),
}

impl Value {
    pub fn unknown() -> Self {
        Self::Unknown(0, vec![0])
    }

    /// A set, in one order. Two blocks that look alike may still differ in what is unknown.
    pub fn blocks(blocks: impl IntoIterator<Item = Self>) -> Self {
        let mut blocks: Vec<Self> = blocks.into_iter().collect();
        blocks.sort();
        blocks.dedup_by(|one, other| one == other && one.is_wholly_known());
        Self::Set(blocks)
    }

    /// An object with a value for each field.
    pub fn object(fields: &[Field], mut value: impl FnMut(&Field) -> Self) -> Self {
        Self::Object(fields.iter().map(|field| (field.name, value(field))).collect())
    }

    /// An object's attribute. Anything else has only nulls.
    pub fn get(&self, name: &str) -> &Self {
        match self {
            Self::Object(attributes) => attributes.get(name).unwrap_or(&Self::Null),
            _ => &Self::Null,
        }
    }

    pub fn set(&mut self, name: &'static str, value: Self) {
        if let Self::Object(attributes) = self {
            attributes.insert(name, value);
        }
    }

    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    pub fn is_null(&self) -> bool {
        *self == Self::Null
    }

    pub fn is_unknown(&self) -> bool {
        matches!(self, Self::Unknown(..))
    }

    pub fn is_wholly_known(&self) -> bool {
        match self {
            Self::Set(elements) => elements.iter().all(Self::is_wholly_known),
            Self::Object(attributes) => attributes.values().all(Self::is_wholly_known),
            other => !other.is_unknown(),
        }
    }

    pub fn decode(sent: Option<&DynamicValue>, fields: &[Field]) -> Result<Self, Diagnostic> {
        let Some(sent) = sent else { return Ok(Self::Null) };
        let packed = rmpv::decode::read_value(&mut sent.msgpack.as_slice()).ok();
        packed.and_then(|packed| unpack_object(&packed, fields)).ok_or_else(|| {
            Diagnostic::error("Unable to decode a value", "It does not fit the provider's schema.")
        })
    }

    pub fn encode(&self) -> DynamicValue {
        let mut msgpack = Vec::new();
        rmpv::encode::write_value(&mut msgpack, &self.pack()).expect("a Vec takes every write");
        DynamicValue { msgpack }
    }

    fn pack(&self) -> Packed {
        match self {
            Self::Null => Packed::Nil,
            Self::Unknown(code, refinements) => Packed::Ext(*code, refinements.clone()),
            Self::Text(text) => text.as_str().into(),
            Self::Number(digits) => {
                digits.parse::<i64>().map_or_else(|_| digits.as_str().into(), Packed::from)
            }
            Self::Set(elements) => Packed::Array(elements.iter().map(Self::pack).collect()),
            Self::Object(attributes) => Packed::Map(
                attributes.iter().map(|(name, value)| ((*name).into(), value.pack())).collect(),
            ),
        }
    }

    /// Reads an object of a state file. Attributes that the schema no longer has are dropped, and
    /// those that are new are null. An error is the name of an attribute of the wrong type.
    pub fn from_state(state: &Json, fields: &[Field]) -> Result<Self, &'static str> {
        let attribute = |field: &Field| match (&field.kind, &state[field.name]) {
            (Kind::Set(_), Json::Null) => Ok(Self::Set(Vec::new())),
            (_, Json::Null) => Ok(Self::Null),
            (Kind::Text | Kind::Json, Json::String(text)) => Ok(Self::Text(text.clone())),
            (Kind::Number, Json::Number(number)) => Ok(Self::Number(number.to_string())),
            (Kind::Single(inner), block @ Json::Object(_)) => Self::from_state(block, inner),
            (Kind::Set(inner), Json::Array(blocks)) => {
                let blocks = blocks.iter().map(|block| Self::from_state(block, inner));
                blocks.collect::<Result<Vec<_>, _>>().map(Self::blocks)
            }
            _ => Err(field.name),
        };
        let attributes = fields.iter().map(|field| Ok((field.name, attribute(field)?)));
        attributes.collect::<Result<_, _>>().map(Self::Object)
    }
}

fn unpack_object(packed: &Packed, fields: &[Field]) -> Option<Value> {
    match packed {
        Packed::Nil => Some(Value::Null),
        Packed::Ext(code, refinements) => Some(Value::Unknown(*code, refinements.clone())),
        Packed::Map(_) => {
            let attribute = |field: &Field| Some((field.name, unpack(&packed[field.name], field)?));
            fields.iter().map(attribute).collect::<Option<_>>().map(Value::Object)
        }
        _ => None,
    }
}

fn unpack(packed: &Packed, field: &Field) -> Option<Value> {
    Some(match (&field.kind, packed) {
        (_, Packed::Nil) => Value::Null,
        (_, Packed::Ext(code, refinements)) => Value::Unknown(*code, refinements.clone()),
        (Kind::Text | Kind::Json, _) => Value::Text(packed.as_str()?.to_owned()),
        (Kind::Number, Packed::Integer(whole)) => Value::Number(whole.to_string()),
        (Kind::Number, Packed::String(digits)) => Value::Number(digits.as_str()?.to_owned()),
        (Kind::Number, _) => Value::Number(packed.as_f64()?.to_string()),
        (Kind::Single(inner), _) => unpack_object(packed, inner)?,
        (Kind::Set(inner), _) => {
            let blocks = packed.as_array()?.iter().map(|block| unpack_object(block, inner));
            Value::blocks(blocks.collect::<Option<Vec<_>>>()?)
        }
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::schema::POOL;
    use crate::testing::config;

    #[test]
    fn exact_numbers_and_refined_unknowns_come_back_as_they_were_sent() {
        let mut sent = config(json!({"autoscaling": {"warm_hit_percent": 99.9, "spares": 2}}));
        sent.set("cpu_cores", Value::Number("33.3333333333333333333333333333333333".into()));
        sent.set("memory", Value::Unknown(12, vec![0x81, 1, 0xc2]));
        sent.set("service", Value::Set(vec![Value::unknown(), Value::unknown()]));
        assert_eq!(Value::decode(Some(&sent.encode()), &POOL), Ok(sent));
    }

    #[test]
    fn a_value_that_is_cut_short_is_an_error() {
        let whole = config(json!({})).encode().msgpack;
        for length in 0..whole.len() {
            let cut = DynamicValue { msgpack: whole[..length].to_vec() };
            assert!(Value::decode(Some(&cut), &POOL).is_err(), "{length}");
        }
    }
}
