//! What the cases exercised, as the real controller reported it.

use std::collections::BTreeMap;
use std::fmt;

use bellows_testkit::Value;
use bellows_testkit::objects::text;

use crate::arena::Verdict;

/// Any fifty cases show these.
const COMMON: &[&str] = &[
    "writes above the last",
    "writes below the last",
    "metric Resource",
    "metric Pods",
    "metric Object",
    "metric External",
    "metric that failed",
    "target averageUtilization",
    "target averageValue",
    "target value",
    "ScalingActive True/ValidMetricFound",
    "ScalingLimited True/ScaleUpLimit",
    "ScalingLimited True/TooManyReplicas",
    "AbleToScale True/ScaleDownStabilized",
    "event SuccessfulRescale",
    "event FailedComputeMetricsReplicas",
];

/// Any five hundred show these too.
const RARE: &[&str] = &[
    "writes of zero",
    "metric ContainerResource",
    "AbleToScale True/ScaleUpStabilized",
    "AbleToScale False/FailedGetScale",
    "ScalingLimited True/ScaleDownLimit",
    "ScalingLimited True/TooFewReplicas",
    "ScalingActive False/ScalingDisabled",
    "ScalingActive False/InvalidSelector",
    "ScalingActive False/AmbiguousSelector",
    "ScalingActive False/FailedGetResourceMetric",
    "ScalingActive False/FailedGetContainerResourceMetric",
    "ScalingActive False/FailedGetPodsMetric",
    "ScalingActive False/FailedGetObjectMetric",
    "ScalingActive False/FailedGetExternalMetric",
    "event SelectorRequired",
];

#[derive(Default)]
pub struct Tally(BTreeMap<String, u64>);

impl Tally {
    pub fn of(verdicts: &[Verdict]) -> Self {
        let mut tally = Self::default();
        for verdict in verdicts {
            tally.count("cases");
            for outcome in &verdict.outcomes {
                tally.count("steps");
                outcome.state.metrics.iter().for_each(|metric| tally.count_metric(metric));
                for (condition, state) in &outcome.state.conditions {
                    tally.count(format!("{condition} {state}"));
                }
            }
            if let Some(last) = verdict.outcomes.last() {
                last.event_reasons.iter().for_each(|reason| tally.count(format!("event {reason}")));
                tally.count_writes(&last.state.writes);
            }
        }
        tally
    }

    pub fn assert_is_thorough(&self, cases: u64) {
        let tiers = [(0, &["steps"][..]), (50, COMMON), (500, RARE)];
        let due = tiers.iter().filter(|(from, _)| cases >= *from).flat_map(|(_, it)| *it);
        let missing: Vec<_> = due.filter(|what| !self.0.contains_key(**what)).collect();
        assert!(missing.is_empty(), "no case exercised {missing:?}");
    }

    fn count(&mut self, what: impl Into<String>) {
        *self.0.entry(what.into()).or_default() += 1;
    }

    fn count_metric(&mut self, metric: &Value) {
        match text(&metric["type"]) {
            "" => self.count("metric that failed"),
            source => self.count(format!("metric {source}")),
        }
        let mut sources = metric.as_object().into_iter().flatten();
        let Some(current) = sources.find_map(|(_, source)| source.get("current")) else { return };
        let mut figures = ["averageUtilization", "averageValue", "value"].into_iter();
        if let Some(figure) = figures.find(|figure| !current[figure].is_null()) {
            self.count(format!("target {figure}"));
        }
    }

    fn count_writes(&mut self, writes: &[u64]) {
        for &write in writes {
            self.count("writes");
            if write == 0 {
                self.count("writes of zero");
            }
        }
        for pair in writes.windows(2).filter(|pair| pair[0] != pair[1]) {
            let direction = if pair[1] > pair[0] { "above" } else { "below" };
            self.count(format!("writes {direction} the last"));
        }
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.0.iter().try_for_each(|(what, count)| writeln!(out, "{count:>7}  {what}"))
    }
}
