//! KEDA's triggers as metrics.

use std::collections::BTreeMap;

use bellows_api::Quantity;
use bellows_api::autoscaler::{
    ContainerResourceSource, CronSource, Metric, MetricType, PrometheusSource, ResourceSource,
    TargetType,
};
use serde::Deserialize;
use serde_json::Value;

use super::access::{self, AuthenticationRef, Surroundings};
use super::findings::Findings;
use super::legacy::{amount, usage};
use crate::manifests::Flaw;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Trigger {
    r#type: String,
    #[serde(default)]
    metadata: BTreeMap<String, Value>,
    metric_type: Option<TargetType>,
    authentication_ref: Option<AuthenticationRef>,
    #[serde(default)]
    use_cached_metrics: bool,
    /// Only formulas refer to it.
    #[serde(rename = "name")]
    _name: Option<String>,
}

/// The part of a trigger's metadata that has not been read yet.
pub struct Settings {
    trigger: String,
    unread: BTreeMap<String, Value>,
}

impl Settings {
    /// The path of one of the trigger's own fields.
    pub fn sibling(&self, name: &str) -> String {
        format!("{}.{name}", self.trigger)
    }

    pub fn field(&self, name: &str) -> String {
        self.sibling(&format!("metadata.{name}"))
    }

    /// KEDA wants every value in quotes, but what a bare number means is clear.
    pub fn take(&mut self, name: &str) -> Option<String> {
        let text = match self.unread.remove(name)? {
            Value::Null => return None,
            Value::String(text) => text,
            other => other.to_string(),
        };
        Some(text.trim().to_owned()).filter(|text| !text.is_empty())
    }

    pub fn require(&mut self, name: &str) -> Result<String, Flaw> {
        self.take(name).ok_or_else(|| Flaw::new(self.field(name), "it is missing; add it"))
    }

    /// Whether it is there, and one of Go's words for `truth`.
    pub fn is(&mut self, name: &str, truth: bool) -> bool {
        let words = if truth { ["true", "t", "1"] } else { ["false", "f", "0"] };
        self.take(name).is_some_and(|text| words.contains(&text.to_lowercase().as_str()))
    }

    fn count(&mut self, name: &str) -> Result<u32, Flaw> {
        let text = self.require(name)?;
        let count = text.parse::<i32>().ok().filter(|&count| count > 0).map(i32::unsigned_abs);
        count.ok_or_else(|| self.wrong(name, &text, "a whole number above 0"))
    }

    /// Thresholds are plain numbers, in which a suffix such as `m` is a mistake.
    fn number(&self, name: &str, text: &str) -> Result<Quantity, Flaw> {
        let number = text.parse::<f64>().ok().filter(|number| number.is_finite());
        let number =
            number.ok_or_else(|| self.wrong(name, text, "a number, such as 100 or 0.5"))?;
        Ok(number.to_string().into())
    }

    fn wrong(&self, name: &str, found: &str, expected: &str) -> Flaw {
        Flaw::new(self.field(name), format!("found {found:?}, but it must be {expected}"))
    }
}

impl Trigger {
    /// Gives no metric, and records a gap, if Bellows has no such source.
    pub fn convert(
        &self,
        surroundings: &Surroundings<'_>,
        findings: &mut Findings,
    ) -> Result<Option<Metric>, Flaw> {
        let trigger = format!("spec.triggers[{}]", surroundings.index);
        let mut settings = Settings { trigger, unread: self.metadata.clone() };
        let metric = match self.r#type.as_str() {
            "cpu" | "memory" => self.resource(&mut settings)?,
            "cron" => self.cron(&mut settings, findings)?,
            "prometheus" => self.prometheus(&mut settings, surroundings, findings)?,
            other => {
                let problem = format!(
                    "Bellows has no {other} trigger; export its figure to Prometheus or the \
                     external metrics API and add that metric, or keep KEDA for this target"
                );
                findings.gap(settings.trigger, problem);
                return Ok(None);
            }
        };
        if self.use_cached_metrics {
            findings.note(
                settings.sibling("useCachedMetrics"),
                "the metric is read at every pass; raise syncPeriodSeconds to read less often",
            );
        }
        for (name, _) in settings.unread.iter().filter(|(_, it)| !it.is_null() && *it != "") {
            findings.unknown(settings.field(name));
        }
        Ok(Some(metric))
    }

    fn resource(&self, settings: &mut Settings) -> Result<Metric, Flaw> {
        // Before KEDA 2.18 the type could stand in the metadata.
        let target = match (self.metric_type, settings.take("type").as_deref()) {
            (Some(TargetType::Utilization), _) | (None, Some("Utilization")) => {
                usage(Some(settings.count("value")?), None)
            }
            (Some(TargetType::AverageValue), _) | (None, Some("AverageValue")) => {
                usage(None, Some(settings.require("value")?.into()))
            }
            _ => {
                let field = settings.sibling("metricType");
                return Err(Flaw::new(field, "it must be Utilization or AverageValue"));
            }
        };
        let name = self.r#type.clone();
        Ok(match settings.take("containerName") {
            Some(container) => Metric {
                r#type: MetricType::ContainerResource,
                container_resource: Some(ContainerResourceSource { name, container, target }),
                ..Metric::default()
            },
            None => Metric { resource: Some(ResourceSource { name, target }), ..Metric::default() },
        })
    }

    fn cron(&self, settings: &mut Settings, findings: &mut Findings) -> Result<Metric, Flaw> {
        if self.metric_type.is_some_and(|kind| kind != TargetType::AverageValue) {
            findings.gap(
                settings.sibling("metricType"),
                "a Cron metric proposes its count, and no multiple of the present one; remove this",
            );
        }
        let cron = CronSource {
            start: schedule(&settings.require("start")?),
            end: schedule(&settings.require("end")?),
            time_zone: settings.take("timezone"),
            replicas: settings.count("desiredReplicas")?,
        };
        Ok(Metric { r#type: MetricType::Cron, cron: Some(cron), ..Metric::default() })
    }

    fn prometheus(
        &self,
        settings: &mut Settings,
        surroundings: &Surroundings<'_>,
        findings: &mut Findings,
    ) -> Result<Metric, Flaw> {
        let address = access::address(settings, findings)?;
        let query = settings.require("query")?;
        let threshold = settings.require("threshold")?;
        let threshold = Some(settings.number("threshold", &threshold)?);
        let target = match self.metric_type {
            None | Some(TargetType::AverageValue) => amount(None, threshold),
            Some(TargetType::Value) => amount(threshold, None),
            Some(TargetType::Utilization) => {
                let field = settings.sibling("metricType");
                return Err(Flaw::new(field, "it must be AverageValue or Value"));
            }
        };
        let activation = settings.take("activationThreshold");
        let activation = activation.map(|text| settings.number("activationThreshold", &text));
        let reference = self.authentication_ref.as_ref();
        let secret_ref = access::secret(reference, settings, surroundings, findings);
        report_query_options(settings, findings);
        Ok(Metric {
            r#type: MetricType::Prometheus,
            prometheus: Some(PrometheusSource {
                address: Some(address),
                query,
                secret_ref,
                target,
            }),
            activation_threshold: activation.transpose()?,
            ..Metric::default()
        })
    }
}

/// In KEDA's cron, `?` is another `*`, and `5/15` runs from 5 to the field's last value.
fn schedule(text: &str) -> String {
    const LAST: [u8; 5] = [59, 23, 31, 12, 6];
    let spell_out = |part: &str, last: Option<&u8>| match (part.split_once('/'), last) {
        (Some((from, step)), Some(last)) if from.parse::<u8>().is_ok() => {
            format!("{from}-{last}/{step}")
        }
        _ => part.replace('?', "*"),
    };
    let fields = text.split_whitespace().enumerate().map(|(index, field)| {
        field.split(',').map(|part| spell_out(part, LAST.get(index))).collect::<Vec<_>>().join(",")
    });
    fields.collect::<Vec<_>>().join(" ")
}

fn report_query_options(settings: &mut Settings, findings: &mut Findings) {
    // It only named the metric that KEDA served.
    settings.take("metricName");
    if !settings.is("ignoreNullValues", false) {
        findings.note(
            settings.field("ignoreNullValues"),
            "an empty or NaN answer now fails the metric, where KEDA read 0; if no data means no \
             load, write the query as `(sum(QUERY) >= 0) or vector(0)`",
        );
    }
    if settings.take("timeout").is_some() {
        findings.note(settings.field("timeout"), "the controller's own time-out applies");
    }
    for name in ["namespace", "queryParameters"] {
        if settings.take(name).is_some() {
            findings.gap(
                settings.field(name),
                "Bellows sends only the query; select by labels in it, or add this in a proxy",
            );
        }
    }
}
