//! The answers of the metrics APIs and of Prometheus. Values are in thousandths, rounded up.

use bellows_model::{Name, Quantity, Time, Usage, parse_duration};
use jiff::Timestamp;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use crate::wire::{Amount, Amounts, List, Nullable, Text, wire_structs};

/// Why an answer holds no usable figure.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum AnswerError {
    /// It does not have the form that its API defines.
    #[error("the answer is malformed: {0}")]
    Malformed(String),
    /// Prometheus refused the query.
    #[error("Prometheus refused the query: {0}")]
    Refused(String),
    /// The query matched nothing.
    #[error("the query gave no series; append `or vector(0)` if that means no load")]
    NoSeries,
    /// The query gave more than one number.
    #[error("the query gave {0} series; reduce them to one, with sum() or max()")]
    Several(usize),
    /// The query gave a range or a string.
    #[error("the query gave a {0}; it must give an instant vector or a scalar")]
    WrongType(String),
    /// The query gave NaN or an infinity.
    #[error("the query gave {0}, which is no number; look for a division by zero")]
    NotANumber(String),
}

#[derive(Deserialize)]
struct Items<T> {
    #[serde(default = "Option::default")]
    items: Option<Vec<T>>,
}

wire_structs! {
    struct Named<'a> {
        name: Text<'a>,
    }

    struct PodMetrics<'a> {
        metadata: Nullable<Named<'a>>,
        timestamp: Option<Timestamp>,
        window: Text<'a>,
        containers: List<ContainerMetrics<'a>>,
    }

    struct ContainerMetrics<'a> {
        name: Text<'a>,
        usage: Amounts<'a>,
    }

    struct MetricValue<'a> {
        described_object: Nullable<Named<'a>>,
        value: Option<Amount>,
    }

    struct QueryReply<'a> {
        status: Text<'a>,
        error: Text<'a>,
        data: Nullable<QueryData<'a>>,
    }

    struct QueryData<'a> {
        result_type: Text<'a>,
        result: Option<&'a RawValue>,
    }
}

#[derive(Deserialize)]
struct Series {
    value: Point,
}

type Point = (IgnoredAny, String);

fn parse<'a, T: Deserialize<'a>>(json: &'a str) -> Result<T, AnswerError> {
    serde_json::from_str(json).map_err(|error| AnswerError::Malformed(error.to_string()))
}

/// Reads a list of metrics.k8s.io.
pub fn read_usage(json: &str) -> Result<Vec<Usage>, AnswerError> {
    let usage = |pod: PodMetrics<'_>| Usage {
        pod: pod.metadata.name.name(),
        at: pod.timestamp.map(Time::from).unwrap_or_default(),
        window: parse_duration(&pod.window).unwrap_or_default(),
        containers: pod.containers.iter().map(|it| (it.name.name(), it.usage.named())).collect(),
    };
    Ok(parse::<Items<PodMetrics>>(json)?.items.into_iter().flatten().map(usage).collect())
}

/// Reads a list of custom or external metrics: each value, and the object that it is about.
pub fn read_values(json: &str) -> Result<Vec<(Name, i64)>, AnswerError> {
    let entry = |item: MetricValue<'_>| match item.value {
        Some(value) => Ok((item.described_object.name.name(), value.0.millis())),
        None => Err(AnswerError::Malformed("an item has no value".into())),
    };
    parse::<Items<MetricValue>>(json)?.items.into_iter().flatten().map(entry).collect()
}

/// Reads the one number that an instant query must give.
pub fn read_query_result(json: &str) -> Result<i64, AnswerError> {
    let reply: QueryReply = parse(json)?;
    match reply.status.as_str() {
        "success" => {}
        "error" => return Err(AnswerError::Refused(reply.error.to_string())),
        _ => return Err(AnswerError::Malformed("it has no status".into())),
    }
    let result = reply.data.result.map_or("[]", RawValue::get);
    let (_, number): Point = match reply.data.result_type.as_str() {
        "scalar" => parse(result)?,
        "vector" => match <[Series; 1]>::try_from(parse::<Vec<Series>>(result)?) {
            Ok([only]) => only.value,
            Err(none) if none.is_empty() => return Err(AnswerError::NoSeries),
            Err(many) => return Err(AnswerError::Several(many.len())),
        },
        other => return Err(AnswerError::WrongType(other.to_owned())),
    };
    number.parse().map(Quantity::millis).map_err(|_| AnswerError::NotANumber(number))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn query(of_type: &str, result: Value) -> Result<i64, AnswerError> {
        let reply = json!({"status": "success", "data": {"resultType": of_type, "result": result}});
        read_query_result(&reply.to_string())
    }

    #[test]
    fn a_query_must_give_exactly_one_number() {
        let series = |value| json!({"metric": {}, "value": [1.5, value]});
        assert_eq!(query("vector", json!([series("0.1")])), Ok(100));
        assert_eq!(query("scalar", json!([1, "1.5e+03"])), Ok(1_500_000));
        assert_eq!(query("vector", json!([])), Err(AnswerError::NoSeries));
        assert_eq!(
            query("vector", json!([series("1"), series("2")])),
            Err(AnswerError::Several(2))
        );
        assert_eq!(query("matrix", json!([])), Err(AnswerError::WrongType("matrix".into())));
        for text in ["NaN", "+Inf", "-Inf"] {
            assert_eq!(
                query("scalar", json!([1, text])),
                Err(AnswerError::NotANumber(text.into()))
            );
        }
    }

    #[test]
    fn an_item_without_a_value_is_not_zero() {
        assert!(read_values(r#"{"items": [{"value": null}]}"#).is_err());
        assert_eq!(read_values(r#"{"items": null}"#), Ok(Vec::new()));
        assert_eq!(read_values(r#"{"items": [{"value": "1500u"}]}"#), Ok(vec![("".into(), 2)]));
    }
}
