//! What a claim has, or waits for.

use bellows_api::osgym::{
    ANY_POOL, ClaimPhase, ClaimSpec, ClaimStatus, DEDICATED_LABEL, NO_POOL, POOLS, TEMPLATES,
};
use bellows_pools::Why;
use serde_json::Value;

use super::answer::{Answer, Chain};
use super::facts::{self, Facts, name_of};
use super::pool;
use super::subject::Topic;
use crate::failure::Failure;
use crate::manifests::Typed;

pub fn explain(object: &Value, facts: &Facts) -> Result<Chain, Failure> {
    let Typed::<ClaimSpec> { value: spec, unknown } = facts::part(object, "spec")?;
    let status: ClaimStatus = facts::status(object)?;
    let say = |words: String| Answer::new(Topic::Claim, &facts.key(object), words);
    let (template, pools) = (&spec.sandbox_template_ref.name, pools_for(&spec, facts));
    let why = match status.conditions.first() {
        Some(condition) => condition.message.clone(),
        None if facts.find(TEMPLATES, template).is_none() => {
            Why::TemplateMissing(template.clone()).to_string()
        }
        None if pools.is_empty() && spec.warmpool != NO_POOL => {
            Why::NoPool(template.clone()).to_string()
        }
        None => "no controller has acted on it".to_owned(),
    };
    let phase = status.phase.unwrap_or_default();
    let mut answer = say(match (phase, &status.sandbox) {
        (ClaimPhase::Failed, _) => format!("has failed: {why}"),
        (ClaimPhase::Bound, Some(sandbox)) => format!("has the sandbox {}", sandbox.name),
        _ => format!("is waiting: {why}"),
    });
    answer.detail("template", template);
    if let Some(service) = status.sandbox.and_then(|it| it.service) {
        answer.detail("service", service);
    }
    answer.detail("ends", end(&spec));
    let cause = match phase {
        ClaimPhase::Bound => None,
        _ if spec.warmpool == NO_POOL => {
            let uid = object["metadata"]["uid"].as_str().unwrap_or_default();
            pool::starting_sandbox(DEDICATED_LABEL, uid, facts)?
        }
        _ => {
            let has_queue = |it: &&&Value| it["status"]["waitingClaims"].as_u64() > Some(0);
            let awaited = pools.iter().find(has_queue).or(pools.first());
            awaited.map(|it| pool::explain(it, facts)).transpose()?
        }
    };
    match phase {
        ClaimPhase::Bound => answer.remedy("delete the claim, to release the sandbox"),
        ClaimPhase::Failed => answer.remedy("make a new claim, since a failure is final"),
        _ if cause.is_some() => {}
        _ if facts::has_status(object) => answer.remedy("mend that cause before its bindDeadline"),
        _ => answer.remedy(facts::start_remedy(object)),
    }
    facts::add_doubts(&mut answer, object, &unknown);
    Ok(answer.because(cause))
}

/// By name, as they are tried.
fn pools_for<'a>(spec: &ClaimSpec, facts: &Facts<'a>) -> Vec<&'a Value> {
    let may_serve = |pool: &&Value| {
        [ANY_POOL, "", name_of(pool)].contains(&spec.warmpool.as_str())
            && pool["spec"]["sandboxTemplateRef"]["name"] == *spec.sandbox_template_ref.name
    };
    let mut pools: Vec<_> = facts.all(POOLS).filter(may_serve).collect();
    pools.sort_by_key(|pool| name_of(pool));
    pools
}

fn end(spec: &ClaimSpec) -> String {
    let lifecycle = spec.lifecycle.as_ref().map(|it| (it.auto_renew, &it.shutdown_time));
    match (lifecycle, spec.ttl_seconds_after_created) {
        (Some((false, Some(time))), _) => format!("at {time}, unless it is renewed"),
        (None, Some(seconds)) => format!("{seconds}s after its creation"),
        _ => "when it is deleted".to_owned(),
    }
}
