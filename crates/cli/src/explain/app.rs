//! Why an app is in its phase, and where its sizes and add-ons come from.

use std::collections::BTreeMap;

use bellows_api::Object;
use bellows_api::apps::{
    ADD_ONS_ANNOTATION, Amounts, AppPhase, AppStatus, BkApp, Layer, Link, PLANS, ProcessStatus,
    RolloutState, RolloutStatus, Source, SourceKind, TEMPLATES, Trial,
};
use bellows_api::{Quantity, Truth};
use bellows_apps::{Catalog, Credentials, keys};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::answer::{Answer, Chain};
use super::facts::{self, Facts, name_of};
use super::subject::Topic;
use crate::failure::Failure;

/// The condition that speaks for the whole app.
const PROGRESSING: &str = "AppProgressing";
const DIGITS_SHOWN: usize = 12;

pub fn explain(object: &Value, facts: &Facts) -> Result<Chain, Failure> {
    let status: AppStatus = facts::status(object)?;
    let mut answer = match status.phase {
        Some(phase) => deployed(object, phase, &status, facts)?,
        None => rendered(object, facts)?,
    };
    let waiting = facts.waiting_pods(keys::APP, name_of(object));
    if !waiting.is_empty() {
        answer.detail("waiting", format!("{} of its pods, for a node", waiting.len()));
    }
    // One pod speaks for its process.
    let process = |key| Some(facts.cluster.pod_named(key)?.1.labels.get(keys::PROCESS));
    let firsts: BTreeMap<_, _> = waiting.iter().rev().map(|key| (process(key), key)).collect();
    facts::add_doubts(&mut answer, object, &[]);
    Ok(Chain { pods: firsts.into_values().cloned().collect(), ..answer.alone() })
}

fn deployed(
    object: &Value,
    phase: AppPhase,
    status: &AppStatus,
    facts: &Facts,
) -> Result<Answer, Failure> {
    let whole = status.conditions.iter().find(|it| it.r#type == PROGRESSING);
    let why = whole.map_or("its status gives no reason", |it| &it.message);
    let mut answer = Answer::new(Topic::App, &facts.key(object), format!("is {phase:?}: {why}"));
    let is_more = |of_type: &str, message: &str| of_type != PROGRESSING && message != why;
    for condition in status.conditions.iter().filter(|it| it.status == Truth::False) {
        if is_more(&condition.r#type, &condition.message) {
            answer.detail(&condition.r#type, &condition.message);
        }
    }
    match phase {
        AppPhase::Failed => answer.remedy("mend that cause; the app then goes on by itself"),
        AppPhase::Pending => answer.remedy("wait until its hook has ended and its pods are ready"),
        AppPhase::Running => {}
    }
    describe(&mut answer, status, facts)?;
    Ok(answer)
}

/// What the controller would make of a manifest. Secrets are not read, so none is bound.
fn rendered(object: &Value, facts: &Facts) -> Result<Answer, Failure> {
    let mut object = object.clone();
    if object["apiVersion"].as_str().is_some_and(|it| it.ends_with("/v1alpha1")) {
        bellows_apps::from_v1alpha1(&mut object);
    }
    let (app, unknown): (BkApp, _) = read(&object)?;
    let mut catalog = Catalog::default();
    for plan in facts.all(PLANS) {
        catalog.set_plan(read(plan)?.0);
    }
    for template in facts.all(TEMPLATES) {
        catalog.set_template(read(template)?.0);
    }
    let outcome = bellows_apps::latest(&app, &catalog).and_then(|sources| {
        let (none, settings) = (Credentials::default(), &facts.options.apps);
        let processes =
            bellows_apps::render(&app, &sources, &none, &|_| false, settings)?.processes;
        let ignored = bellows_apps::ignored(&app);
        Ok(AppStatus { processes, sources, ignored, ..AppStatus::default() })
    });
    let say = |words: &str| Answer::new(Topic::App, &facts.key(&object), words);
    let mut answer;
    match outcome {
        Err(problem) => {
            answer = say(&format!("would fail: {problem}"));
            answer.remedy("mend that field, or add what it names");
        }
        Ok(status) => {
            answer = say("can be rendered, and no controller has acted on it");
            answer.remedy(facts::start_remedy(&object));
            describe(&mut answer, &status, facts)?;
            for addon in &app.spec.addons {
                let words = "is bound at the first deployment; `bellows render` checks it";
                answer.detail(format!("service {}", addon.name), words);
            }
        }
    }
    facts::add_doubts(&mut answer, &object, &unknown);
    Ok(answer)
}

/// An object without its status, and the unknown fields of its spec.
fn read<Spec: DeserializeOwned, Status: Default>(
    object: &Value,
) -> Result<(Object<Spec, Status>, Vec<String>), Failure> {
    let (metadata, spec) = (facts::part(object, "metadata")?.value, facts::part(object, "spec")?);
    Ok((Object { metadata, spec: spec.value, status: Status::default() }, spec.unknown))
}

fn describe(answer: &mut Answer, status: &AppStatus, facts: &Facts) -> Result<(), Failure> {
    status.processes.iter().for_each(|it| describe_process(answer, it));
    for source in &status.sources {
        describe_source(answer, source, facts)?;
    }
    for instance in &status.instances {
        let words = format!("has the instance {}, of plan {}", instance.name, instance.plan);
        answer.detail(format!("service {}", instance.service), words);
    }
    if !status.ignored.is_empty() {
        answer.detail("ignored", status.ignored.join(", "));
    }
    Ok(())
}

fn describe_process(answer: &mut Answer, process: &ProcessStatus) {
    let ProcessStatus { name, sized_by, plan, limits, requests } = process;
    let layer = match sized_by {
        Layer::Override => format!("the annotation {}", keys::OVERRIDE),
        Layer::Legacy => format!("the annotation {}", keys::LEGACY_SIZES),
        Layer::Overlay => "envOverlay.resQuotas".to_owned(),
        Layer::Process | Layer::Default => "its resQuotaPlan".to_owned(),
    };
    let origin = match (plan, sized_by) {
        (_, Layer::Default) => "the default plan".to_owned(),
        (Some(plan), _) => format!("plan {plan}, from {layer}"),
        (None, _) => layer.clone(),
    };
    let show = |Amounts { cpu, memory }: &Amounts| {
        let text =
            |it: &Option<Quantity>| it.as_ref().map_or("no".into(), |it| it.text().to_string());
        format!("{} cpu and {}", text(cpu), text(memory))
    };
    let words = format!("may use {}, and requests {}: {origin}", show(limits), show(requests));
    answer.detail(format!("process {name}"), words);
    answer.remedy(format!("to resize {name}, change {layer}"));
}

fn describe_source(answer: &mut Answer, source: &Source, facts: &Facts) -> Result<(), Failure> {
    let (noun, identity) = match source.kind {
        SourceKind::ResourcePlan => ("plan", PLANS),
        SourceKind::AddOnTemplate => ("template", TEMPLATES),
    };
    let (name, short) =
        (&source.name, |it: &str| it.chars().take(DIGITS_SHOWN).collect::<String>());
    let mut words = vec![match source.link {
        Link::Name => "is named by the app".to_owned(),
        Link::Selector => "selects the app by its labels".to_owned(),
        Link::Pin => format!("is pinned at {}", short(&source.digest)),
    }];
    words.extend((!source.active).then(|| "adds nothing now".to_owned()));
    words.extend(source.trial.map(|trial| match trial {
        Trial::Failed => "the app failed with its last edit, which halts the rollout".to_owned(),
        Trial::Decisive | Trial::AlreadyFailing => "the app is trying its last edit".to_owned(),
    }));
    match &source.latest_digest {
        Some(latest) if source.link == Link::Pin => {
            words.push(format!("the latest is {}", short(latest)));
            let pin = format!("{name}@{}", short(latest));
            answer.remedy(format!("to take that edit, write {pin} in {ADD_ONS_ANNOTATION}"));
        }
        Some(_) => {
            let rollout = facts.find(identity, name).map(facts::status).transpose()?;
            let RolloutStatus { state, message, .. } = rollout.unwrap_or_default();
            let is_stopped = matches!(state, Some(RolloutState::Halted | RolloutState::Invalid));
            let stand = state.map(|it| format!(", since its rollout is {it:?}: {message}"));
            words.push(format!("an edit has yet to reach the app{}", stand.unwrap_or_default()));
            answer.remedy(match is_stopped {
                true => format!("mend the {noun} {name}, so that its rollout goes on"),
                false => format!("wait, or raise spec.rollout.maxConcurrentApps of {noun} {name}"),
            });
        }
        // The line of its process has named it.
        None if source.kind == SourceKind::ResourcePlan && words.len() == 1 => return Ok(()),
        None => {}
    }
    answer.detail(format!("{noun} {name}"), words.join("; "));
    Ok(())
}
