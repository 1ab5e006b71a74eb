//! Why an Autoscaler or an HPA has chosen its count.

use bellows_api::autoscaler::{Mode, PauseDirection, Spec, Status};
use bellows_model::counted;
use bellows_replicas::{Reason, Rules, deciding_metric};
use serde_json::Value;

use super::answer::{Answer, Chain, ago};
use super::facts::{self, Facts};
use super::subject::Topic;
use crate::failure::Failure;
use crate::manifests::{Flaw, Typed};

pub fn explain(topic: Topic, object: &Value, facts: &Facts) -> Result<Chain, Failure> {
    if matches!(object["apiVersion"].as_str(), Some("autoscaling/v1" | "autoscaling/v2beta1")) {
        let mend = "only autoscaling/v2 is explained; convert it with `bellows migrate`";
        return Err(facts::blame(object, &Flaw::new("apiVersion", mend)));
    }
    let Typed::<Spec> { value: spec, unknown } = facts::part(object, "spec")?;
    let status: Status = facts::status(object)?;
    let say = |words: String| Answer::new(topic, &facts.key(object), words);
    let mut answer = match Rules::compile(&spec, &facts.options.autoscalers) {
        Err(error) => {
            let mut answer = say(format!("scales nothing: {error}"));
            answer.remedy("mend that field");
            answer
        }
        Ok(rules) if status.conditions.as_ref().is_some_and(|all| !all.is_empty()) => {
            last_pass(say, &rules, &status, facts)
        }
        Ok(rules) => {
            let mut answer = say("has a sound spec, and no controller has acted on it".to_owned());
            describe(&mut answer, &rules, None);
            if spec.mode == Some(Mode::Shadow) {
                answer.detail("shadow", "the count is reported, and not written");
            }
            if let Some(pause) = spec.pause {
                let words = match pause.direction.unwrap_or_default() {
                    PauseDirection::Both => Reason::Paused(pause.replicas).to_string(),
                    PauseDirection::Up => "no replica is added".to_owned(),
                    PauseDirection::Down => "no replica is removed".to_owned(),
                };
                answer.detail("pause", words);
            }
            answer.remedy(facts::start_remedy(object));
            answer
        }
    };
    facts::add_doubts(&mut answer, object, &unknown);
    Ok(answer.alone())
}

fn last_pass(
    say: impl Fn(String) -> Answer,
    rules: &Rules,
    status: &Status,
    facts: &Facts,
) -> Answer {
    let (restraints, decider) = (rules.restraints(status), deciding_metric(status));
    let count = match (status.current_replicas.unwrap_or(0), status.desired_replicas) {
        _ if status.current_replicas.is_none() && decider.is_none() => "has no count".to_owned(),
        (now, Some(next)) if next != now && decider.is_some() => {
            format!("has {} and has chosen {next}", counted(now, "replica"))
        }
        (now, _) => format!("has {}", counted(now, "replica")),
    };
    let mut answer = say(match (restraints.first(), decider) {
        (Some(strongest), _) => format!("{count}: {}", strongest.message),
        (None, Some(metric)) => format!("{count}: {}", Reason::Measured(metric.to_owned())),
        (None, None) => format!("{count}, and is being brought within its bounds"),
    });
    if let Some(metric) = decider.filter(|_| !restraints.is_empty()) {
        answer.detail("decided by", metric);
    }
    for restraint in restraints.iter().skip(1) {
        answer.detail(restraint.label, &restraint.message);
    }
    describe(&mut answer, rules, Some(status));
    if let Some(time) = status.last_scale_time {
        answer.detail("last scaled", ago(time.0, facts.now));
    }
    if let Some(count) = status.climbing_to {
        answer.detail("ahead", format!("it climbs to {count}, if the load stays"));
    }
    restraints.iter().filter_map(|it| it.remedy.as_ref()).for_each(|it| answer.remedy(it));
    if restraints.is_empty() {
        answer.remedy("raise that metric's target for fewer replicas, or lower it for more");
    }
    answer
}

fn describe(answer: &mut Answer, rules: &Rules, status: Option<&Status>) {
    for (about, finding) in rules.readings(status) {
        answer.detail(about, finding);
    }
    answer.detail("scales", rules.target.to_string());
    for (about, finding) in rules.limits() {
        answer.detail(about, finding);
    }
}
