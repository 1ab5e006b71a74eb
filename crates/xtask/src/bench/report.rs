//! Figures with their goals, as a table or as JSON.

use std::fmt::{self, Display};
use std::num::NonZero;
use std::{fs, thread};

use serde::Serialize;

#[derive(Serialize)]
pub struct Report {
    pub hardware: Hardware,
    pub program: Option<String>,
    pub flags: Vec<String>,
    pub scenarios: Vec<Outcome>,
}

impl Report {
    /// The scenarios that broke off or ended wrongly. A missed goal alone is no failure.
    pub fn failed(&self) -> Vec<&str> {
        let failed = self.scenarios.iter().filter(|it| it.error.is_some());
        failed.map(|it| it.scenario.as_str()).collect()
    }
}

#[derive(Serialize)]
pub struct Hardware {
    cpu: String,
    cores: usize,
}

impl Hardware {
    pub fn detect() -> Self {
        let description = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
        let mut fields = description.lines().filter_map(|line| line.split_once(':'));
        let model = fields.find(|(name, _)| name.trim() == "model name");
        Self {
            cpu: model.map_or(std::env::consts::ARCH, |(_, model)| model.trim()).to_owned(),
            cores: thread::available_parallelism().map_or(1, NonZero::get),
        }
    }
}

/// What one scenario gave.
#[derive(Serialize)]
pub struct Outcome {
    pub scenario: String,
    setup: String,
    pub figures: Vec<Figure>,
    pub error: Option<String>,
}

impl Outcome {
    pub fn new(scenario: String) -> Self {
        Self { scenario, setup: String::new(), figures: Vec::new(), error: None }
    }

    /// Records the scenario's sizes, and tells whoever is waiting.
    pub fn begin(&mut self, setup: String) {
        eprintln!("Running {}: {setup}", self.scenario);
        self.setup = setup;
    }

    pub fn add(&mut self, figure: Figure) {
        self.figures.push(figure);
    }
}

#[derive(Debug, PartialEq, Serialize)]
pub struct Figure {
    name: String,
    value: f64,
    unit: Unit,
    goal: Option<Goal>,
    met: Option<bool>,
}

impl Figure {
    pub fn new(name: &str, value: impl Into<f64>, unit: Unit) -> Self {
        // Rounded first, so that the error of a subtraction cannot miss a goal.
        let value = (value.into() * 1000.0).round() / 1000.0;
        Self { name: name.to_owned(), value, unit, goal: None, met: None }
    }

    pub fn at_most(self, goal: f64) -> Self {
        Self { goal: Some(Goal::AtMost(goal)), met: Some(self.value <= goal), ..self }
    }

    pub fn at_least(self, goal: f64) -> Self {
        Self { goal: Some(Goal::AtLeast(goal)), met: Some(self.value >= goal), ..self }
    }

    pub fn exactly(self, goal: u32) -> Self {
        Self { goal: Some(Goal::Exactly(goal)), met: Some(self.value == f64::from(goal)), ..self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Goal {
    AtMost(f64),
    AtLeast(f64),
    Exactly(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Unit {
    Count,
    Ratio,
    Percent,
    Millis,
    Seconds,
    Minutes,
    Hours,
    Mib,
}

impl Unit {
    fn show(self, value: f64) -> String {
        match self {
            Self::Count => format!("{value:.0}"),
            Self::Ratio => format!("{value:.3}"),
            Self::Percent => format!("{value:.2}%"),
            Self::Millis => format!("{value:.1} ms"),
            Self::Seconds => format!("{value:.2} s"),
            Self::Minutes => format!("{value:.1} min"),
            Self::Hours => format!("{value:.1} h"),
            Self::Mib => format!("{value:.1} MiB"),
        }
    }
}

impl Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "CPU: {}, {} cores", self.hardware.cpu, self.hardware.cores)?;
        if let Some(program) = &self.program {
            let flags = if self.flags.is_empty() { "default flags" } else { &self.flags.join(" ") };
            writeln!(out, "Program: {program}, with {flags}")?;
        }
        writeln!(out, "The goals are for a release build at the default sizes.\n")?;
        row(out, ["", "Measured", "Goal", ""])?;
        self.scenarios.iter().try_for_each(|outcome| outcome.fmt(out))
    }
}

impl Display for Outcome {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "{}: {}", self.scenario, self.setup)?;
        for Figure { name, value, unit, goal, met } in &self.figures {
            let goal = match goal {
                Some(Goal::AtMost(most)) => format!("at most {}", unit.show(*most)),
                Some(Goal::AtLeast(least)) => format!("at least {}", unit.show(*least)),
                Some(Goal::Exactly(count)) => format!("exactly {count}"),
                None => String::new(),
            };
            let verdict = met.map_or("", |met| if met { "met" } else { "MISSED" });
            row(out, [name, &unit.show(*value), &goal, verdict])?;
        }
        // The rest is the program's log, which was printed when the scenario failed.
        match self.error.as_ref().and_then(|error| error.lines().next()) {
            Some(summary) => writeln!(out, "  FAILED: {}", summary.trim_end_matches(':')),
            None => Ok(()),
        }
    }
}

fn row(out: &mut fmt::Formatter<'_>, [name, value, goal, verdict]: [&str; 4]) -> fmt::Result {
    writeln!(out, "{}", format!("  {name:<36} {value:>11}  {goal:<18} {verdict}").trim_end())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn report(figures: Vec<Figure>, error: Option<&str>) -> Report {
        let outcome =
            Outcome { figures, error: error.map(String::from), ..Outcome::new("scale".into()) };
        let hardware = Hardware { cpu: "Z80".into(), cores: 2 };
        Report { hardware, program: None, flags: Vec::new(), scenarios: vec![outcome] }
    }

    #[test]
    fn a_missed_goal_is_marked_but_is_no_failure() {
        let report = report(vec![Figure::new("peak", 61, Unit::Mib).at_most(60.0)], None);
        assert!(report.to_string().ends_with("61.0 MiB  at most 60.0 MiB   MISSED\n"), "{report}");
        assert!(report.failed().is_empty());
    }

    #[test]
    fn a_failure_is_shown_without_the_log() {
        let report = report(Vec::new(), Some("it ended:\nits log"));
        assert!(report.to_string().ends_with("FAILED: it ended\n"), "{report}");
        assert_eq!(report.failed(), ["scale"]);
    }

    #[test]
    fn a_figure_on_its_goal_meets_it() {
        assert_eq!(Figure::new("CPU", 1.1 - 1.0, Unit::Seconds).at_most(0.1).met, Some(true));
    }

    #[test]
    fn json_has_each_figure_with_its_goal_and_verdict() {
        let figure = Figure::new("bought", 201, Unit::Count).exactly(200);
        let expected = json!({
            "name": "bought", "value": 201.0, "unit": "count", "goal": {"exactly": 200}, "met": false,
        });
        assert_eq!(serde_json::to_value(figure).unwrap(), expected);
    }
}
