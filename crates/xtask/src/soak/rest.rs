//! Removes the work, and waits until nothing of it is left.

use std::time::Duration;

use bellows_model::keys;
use bellows_testkit::objects::{items, name, taints, text};
use bellows_testkit::{Api, ApiError, Cloud, Kind, Method, Value, json};
use tokio::time::sleep;

use super::user::{LABEL, User};
use super::work::GROUPS;

const STEP: Duration = Duration::from_secs(2);
const PATIENCE: Duration = Duration::from_secs(300);
/// It is at rest when so many looks in a row find nothing.
const CLEAN_LOOKS: u32 = 3;

const WORK: [Kind; 8] = [
    Kind::CLAIM,
    Kind::POOL,
    Kind::TEMPLATE,
    Kind::APP,
    Kind::AUTOSCALER,
    Kind::DEPLOYMENT,
    Kind::PDB,
    Kind::POD,
];

pub async fn await_rest(user: &User, cloud: &Cloud) {
    let (recorder, began) = (&user.recorder, user.recorder.now());
    let mut clean_looks = 0;
    let outcome = loop {
        let left = look(user, cloud).await.unwrap_or_else(|error| vec![error.to_string()]);
        clean_looks = if left.is_empty() { clean_looks + 1 } else { 0 };
        let waited = recorder.now() - began;
        if clean_looks == CLEAN_LOOKS {
            break Ok(waited);
        } else if waited > PATIENCE && !left.is_empty() {
            break Err(left);
        }
        sleep(STEP).await;
    };
    recorder.write().rest = Some(outcome);
}

async fn look(user: &User, cloud: &Cloud) -> Result<Vec<String>, ApiError> {
    // Each time, since a creation may have been under way.
    give_up_work(user).await?;
    let mut left = objects_left(&user.api).await?;
    let nodes = user.api.list(Kind::NODE).await?;
    let status = user.api.get(Kind::CONFIG_MAP, "kube-system/cluster-autoscaler-status").await?;
    let machines: Vec<_> = GROUPS.iter().map(|group| cloud.machines(group.id).len()).collect();
    left.extend(remains(&nodes, &status.unwrap_or_default(), &machines));
    Ok(left)
}

async fn give_up_work(user: &User) -> Result<(), ApiError> {
    {
        let (record, now) = (&mut *user.recorder.write(), user.recorder.now());
        let claims = record.claims.values_mut().map(|claim| &mut claim.given_up);
        for given_up in claims.chain(record.budgets.values_mut().map(|it| &mut it.given_up)) {
            given_up.get_or_insert(now);
        }
    }
    let options = json!({"propagationPolicy": "Background"});
    for kind in WORK {
        let path = format!("{}?labelSelector={LABEL}", kind.collection(Some("default")));
        user.api.call(Method::DELETE, &path, Some(&options)).await?;
    }
    Ok(())
}

async fn objects_left(api: &Api) -> Result<Vec<String>, ApiError> {
    let mut left = Vec::new();
    for kind in WORK.into_iter().chain([Kind::SANDBOX, Kind::SERVICE, Kind::SECRET]) {
        let list = api.call(Method::GET, &kind.collection(Some("default")), None).await?;
        let names = items(&list["items"]).iter().map(name).filter(|name| *name != "kubernetes");
        left.extend(names.map(|name| format!("{} {name}", kind.name)));
    }
    Ok(left)
}

/// What node scaling has left behind. `machines` has a count for each of [`GROUPS`].
fn remains(nodes: &[Value], status: &Value, machines: &[usize]) -> Vec<String> {
    let mut left = Vec::new();
    for node in nodes {
        let mut marks = taints(node);
        marks.extend((node["spec"]["unschedulable"] == true).then(|| "a cordon".into()));
        let annotations = &node["metadata"]["annotations"];
        let ours = [keys::COMMITTED, keys::WAS_CORDONED].into_iter();
        marks.extend(ours.filter(|key| annotations[key].is_string()).map(String::from));
        left.extend(marks.iter().map(|mark| format!("{mark} on node {}", name(node))));
    }
    for (group, &count) in GROUPS.iter().zip(machines).filter(|(group, count)| **count != group.min)
    {
        left.push(format!("{count} machines in {}, whose minimum is {}", group.id, group.min));
    }
    let state = text(&status["data"]["bellows-state"]);
    left.extend((!state.is_empty()).then(|| format!("the stored state {state}")));
    left
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mark_a_machine_and_a_stored_order_are_each_left_over() {
        let mut machines = GROUPS.map(|group| group.min);
        assert!(remains(&[json!({})], &Value::Null, &machines).is_empty());

        for node in [
            json!({"spec": {"taints": [{"key": keys::DELETION_CANDIDATE}]}}),
            json!({"spec": {"unschedulable": true}}),
            json!({"metadata": {"annotations": {keys::COMMITTED: "1"}}}),
        ] {
            assert_eq!(remains(&[node], &Value::Null, &machines).len(), 1);
        }
        assert_eq!(remains(&[], &json!({"data": {"bellows-state": "{}"}}), &machines).len(), 1);
        machines[1] += 1;
        assert_eq!(remains(&[], &Value::Null, &machines).len(), 1);
    }
}
