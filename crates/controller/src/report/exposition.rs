//! Prometheus's text format.
//!
//! `prometheus-client` speaks OpenMetrics, where every counter's name must end in `_total`. Two
//! that existing dashboards ask for end in `_count`.

use std::collections::BTreeMap;
use std::fmt::{self, Display};

pub const CONTENT_TYPE: &str = "text/plain; version=0.0.4; charset=utf-8";

const BUCKETS: [f64; 15] =
    [0.001, 0.005, 0.01, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0, 60.0, 120.0, 300.0];

type Labels<'a> = &'a [(&'a str, &'a str)];

/// Durations in seconds.
#[derive(Default)]
pub struct Histogram {
    at_most: [u64; BUCKETS.len()],
    count: u64,
    sum: f64,
}

impl Histogram {
    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    pub fn observe(&mut self, seconds: f64) {
        for (count, bound) in self.at_most.iter_mut().zip(BUCKETS) {
            *count += u64::from(seconds <= bound);
        }
        self.count += 1;
        self.sum += seconds;
    }
}

/// A page of metrics. Samples may be added in any order.
#[derive(Default)]
pub struct Page(BTreeMap<String, Family>);

/// The samples of one metric.
pub struct Family {
    kind: &'static str,
    help: &'static str,
    /// Each is a line without the metric's name.
    samples: Vec<String>,
}

impl Page {
    pub fn family(&mut self, name: String, kind: &'static str, help: &'static str) -> &mut Family {
        self.0.entry(name).or_insert(Family { kind, help, samples: Vec::new() })
    }
}

impl Family {
    pub fn add(&mut self, labels: Labels, value: impl Display) -> &mut Self {
        self.add_part("", labels, value);
        self
    }

    pub fn add_histogram(&mut self, labels: Labels, histogram: &Histogram) {
        for (count, bound) in histogram.at_most.iter().zip(BUCKETS) {
            self.add_part("_bucket", &[labels, &[("le", &bound.to_string())]].concat(), count);
        }
        self.add_part("_bucket", &[labels, &[("le", "+Inf")]].concat(), histogram.count);
        self.add_part("_sum", labels, histogram.sum);
        self.add_part("_count", labels, histogram.count);
    }

    fn add_part(&mut self, suffix: &str, labels: Labels, value: impl Display) {
        let pair = |(name, text): &(&str, &str)| {
            let escaped = text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n");
            format!("{name}=\"{escaped}\"")
        };
        let pairs = labels.iter().map(pair).collect::<Vec<_>>().join(",");
        let braced = if pairs.is_empty() { pairs } else { format!("{{{pairs}}}") };
        self.samples.push(format!("{suffix}{braced} {value}"));
    }
}

impl Display for Page {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (name, Family { kind, help, samples }) in &self.0 {
            writeln!(f, "# HELP {name} {help}\n# TYPE {name} {kind}")?;
            samples.iter().try_for_each(|sample| writeln!(f, "{name}{sample}"))?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn samples_are_grouped_by_metric_and_labels_stay_text() {
        let mut page = Page::default();
        page.family("a".into(), "gauge", "A.").add(&[("group", "x\"\\\n")], 1);
        page.family("b".into(), "counter", "B.").add(&[], 2);
        page.family("a".into(), "gauge", "A.").add(&[("group", "y")], 0.5);
        let expected = r#"# HELP a A.
# TYPE a gauge
a{group="x\"\\\n"} 1
a{group="y"} 0.5
# HELP b B.
# TYPE b counter
b 2
"#;
        assert_eq!(page.to_string(), expected);
    }
}
