//! Why a pool has its size, and what it and its sandboxes wait for.

use bellows_api::Truth;
use bellows_api::osgym::{
    Autoscaling, POOL_LABEL, PoolSpec, PoolStatus, SANDBOX_LABEL, SANDBOXES, SandboxPhase,
    SandboxStatus, TEMPLATES,
};
use bellows_model::counted;
use bellows_pools::Why;
use serde_json::Value;

use super::answer::{Answer, Chain};
use super::facts::{self, Facts, name_of};
use super::subject::Topic;
use crate::failure::Failure;
use crate::manifests::Typed;

pub fn explain(object: &Value, facts: &Facts) -> Result<Chain, Failure> {
    let Typed::<PoolSpec> { value: spec, unknown } = facts::part(object, "spec")?;
    let status: PoolStatus = facts::status(object)?;
    let say = |words: String| Answer::new(Topic::Pool, &facts.key(object), words);
    let (size, remedy) = size(&spec, &status);
    let template = &spec.sandbox_template_ref.name;
    let trouble = status.conditions.iter().find(|it| it.status == Truth::False);
    let PoolStatus { replicas, ready_replicas: ready, claimed_replicas: claimed, .. } = status;
    let starting = replicas.saturating_sub(ready).saturating_sub(claimed);

    let mut answer = say(match trouble {
        _ if !facts::has_status(object) && facts.find(TEMPLATES, template).is_none() => {
            format!("cannot make sandboxes: {}", Why::TemplateMissing(template.clone()))
        }
        _ if !facts::has_status(object) => "has no sandbox: no controller has acted on it".into(),
        Some(trouble) => format!("cannot make sandboxes ready: {}", trouble.message),
        None => format!(
            "has {}: {ready} ready, {claimed} claimed and {starting} starting",
            counted(replicas, "sandbox")
        ),
    });
    answer.detail("size", size);
    if trouble.is_some() {
        answer.detail("now", format!("{ready} ready, {claimed} claimed and {starting} starting"));
    }
    if status.waiting_claims > 0 {
        answer.detail("waiting", counted(status.waiting_claims, "claim"));
    }
    if let Some(percent) = spec.autoscaling.as_ref().and_then(|it| it.warm_hit_percent) {
        let start = status.start_seconds.map(|it| format!(", given a start of {it}s"));
        let aim = format!("as many as serve {percent}% of claims at once");
        answer.detail("spares", aim + &start.unwrap_or_default());
    }
    answer.detail("template", template);
    let cause = starting_sandbox(POOL_LABEL, name_of(object), facts)?;
    match trouble {
        _ if !facts::has_status(object) => answer.remedy(facts::start_remedy(object)),
        Some(_) if cause.is_none() => answer.remedy("mend that cause; the pool then goes on"),
        Some(_) => {}
        None => answer.remedy(remedy),
    }
    facts::add_doubts(&mut answer, object, &unknown);
    Ok(answer.because(cause))
}

/// The size that is aimed at and why, and what would change it.
fn size(spec: &PoolSpec, status: &PoolStatus) -> (String, &'static str) {
    let Some(Autoscaling { min_pool_size: min, max_pool_size: max, initial_pool_size, .. }) =
        spec.autoscaling
    else {
        let remedy = "change spec.replicas, or set spec.autoscaling so that it follows the claims";
        return (format!("{}, as spec.replicas says", spec.replicas), remedy);
    };
    let Some(spares) = status.spares else {
        let first = initial_pool_size.max(min).min(max);
        let words =
            format!("{first} at first, and then its claims and spares, from {min} to {max}");
        return (words, "change spec.autoscaling");
    };
    let demand = status.claimed_replicas.saturating_add(status.waiting_claims);
    let (size, wanted) = (spec.replicas, demand.saturating_add(spares));
    let need = format!("{} and {}", counted(demand, "claim"), counted(spares, "spare"));
    if wanted > max {
        let words = format!("{size}, its maxPoolSize, though {need} want {wanted}");
        (words, "raise spec.autoscaling.maxPoolSize")
    } else if size > wanted.max(min) {
        let words = format!("{size} until the cool-down ends, though {need} want {wanted}");
        (words, "wait, or lower spec.autoscaling.cooldownSeconds")
    } else if wanted < min {
        let words = format!("{size}, its minPoolSize, though {need} want {wanted}");
        (words, "lower spec.autoscaling.minPoolSize")
    } else {
        (format!("{size}, for {need}"), "change spec.autoscaling.spares or warmHitPercent")
    }
}

/// Of the sandboxes with this label that are not ready, the one that tells most.
pub fn starting_sandbox(label: &str, value: &str, facts: &Facts) -> Result<Option<Chain>, Failure> {
    let is_starting = |it: &&Value| {
        it["metadata"]["labels"][label] == value
            && it["metadata"]["deletionTimestamp"].is_null()
            && it["status"]["ready"] != true
            && it["status"]["phase"] != "Terminating"
    };
    let starting = facts.all(SANDBOXES).filter(is_starting);
    let found = starting.min_by_key(|it| (it["status"]["reason"].is_null(), name_of(it)));
    found.map(|object| sandbox(object, facts)).transpose()
}

pub fn sandbox(object: &Value, facts: &Facts) -> Result<Chain, Failure> {
    let status: SandboxStatus = facts::status(object)?;
    let pods = facts.waiting_pods(SANDBOX_LABEL, name_of(object));
    let (words, remedy) = match (status.phase, &status.claim, &status.message) {
        (Some(SandboxPhase::Terminating), _, why) => {
            (format!("is on its way out: {}", why.as_deref().unwrap_or("it was deleted")), None)
        }
        (_, Some(claim), _) if status.ready => (
            format!("is held by the claim {}", claim.name),
            Some(format!("delete the claim {}, to release it", claim.name)),
        ),
        _ if status.ready => ("is ready for a claim".into(), Some("create a claim".into())),
        _ if !pods.is_empty() => ("is not ready: its pod has no node".into(), None),
        (_, _, Some(why)) => {
            (format!("is not ready: {why}"), Some("mend that cause, or the template".into()))
        }
        (Some(SandboxPhase::Resetting), ..) => {
            ("is being wiped after its use".into(), Some("wait until it is ready again".into()))
        }
        _ => ("is starting".into(), Some("wait until its readiness probe passes".into())),
    };
    let mut answer = Answer::new(Topic::Sandbox, &facts.key(object), words);
    remedy.into_iter().for_each(|it| answer.remedy(it));
    Ok(Chain { pods, ..answer.alone() })
}
