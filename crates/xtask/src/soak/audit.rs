//! Follows the cloud's ledger and the cluster, and writes down what the judge needs.
//!
//! A watch can be late, and can miss steps when the API server restarts. So it notes only what
//! was certainly so at some moment, and never compares the present of two kinds.

use std::collections::{BTreeMap, HashMap};
use std::convert::Infallible;
use std::pin::pin;
use std::time::Duration;

use bellows_testkit::objects::{is_ready, is_terminating, items, name, node_of, text};
use bellows_testkit::{Api, Cloud, Kind, Value, json};
use futures::StreamExt;
use kube::core::{ApiResource, DynamicObject};
use kube::runtime::watcher::{self, Event, watcher};
use tokio::time::sleep;

use super::record::{Casualty, Record, Recorder, lock};
use super::work::{GROUPS, QUORUM};

const STEP: Duration = Duration::from_millis(100);
const RETRY: Duration = Duration::from_millis(500);

/// All objects of a kind at one moment, by UID.
type Objects = BTreeMap<String, Value>;
/// When the latest pod of each name was first seen on its node, with its UID.
type Landings = HashMap<String, (String, Duration)>;

pub async fn follow(api: &Api, cloud: &Cloud, recorder: &Recorder) -> Infallible {
    let landings = std::sync::Mutex::new(Landings::new());
    let mut living = Vec::new();
    let pods = |record: &mut Record, pods: &Objects| {
        let now = recorder.now();
        note_landings(&mut lock(&landings), pods, now);
        note_ends(record, &mut living, pods, now);
        note_budgets(record, pods, now);
    };
    let machines = async {
        let mut known = 0;
        loop {
            known = note_machines(recorder, cloud, &lock(&landings), known);
            sleep(STEP).await;
        }
    };
    tokio::select! {
        never = watch(api, Kind::POD, recorder, pods) => never,
        never = watch(api, Kind::CLAIM, recorder, note_claims) => never,
        never = watch(api, Kind::SANDBOX, recorder, note_sandboxes) => never,
        never = watch(api, Kind::APP, recorder, note_apps) => never,
        never = machines => never,
    }
}

/// Shows `note` all objects after each change, and never half a list.
async fn watch(
    api: &Api,
    kind: Kind,
    recorder: &Recorder,
    mut note: impl FnMut(&mut Record, &Objects),
) -> Infallible {
    let (group, version) = kind.api_version.rsplit_once('/').unwrap_or(("", kind.api_version));
    let resource = ApiResource {
        group: group.into(),
        version: version.into(),
        api_version: kind.api_version.into(),
        kind: kind.name.into(),
        plural: kind.plural.into(),
    };
    let source = kube::Api::<DynamicObject>::all_with(api.client(), &resource);
    let mut events = pin!(watcher(source, watcher::Config::default()));
    let entry =
        |object: DynamicObject| (object.metadata.uid.clone().unwrap_or_default(), json!(object));
    let (mut objects, mut listed) = (Objects::new(), Objects::new());
    loop {
        match events.next().await {
            Some(Ok(Event::Init)) => listed.clear(),
            Some(Ok(Event::InitApply(object))) => listed.extend([entry(object)]),
            Some(Ok(Event::InitDone)) => objects = std::mem::take(&mut listed),
            Some(Ok(Event::Apply(object))) => objects.extend([entry(object)]),
            Some(Ok(Event::Delete(object))) => drop(objects.remove(&entry(object).0)),
            Some(Err(_)) | None => sleep(RETRY).await,
        }
        note(&mut recorder.write(), &objects);
    }
}

/// Takes and gives the number of releases that are noted.
fn note_machines(recorder: &Recorder, cloud: &Cloud, landings: &Landings, known: usize) -> usize {
    let (mut record, now) = (recorder.write(), recorder.now());
    for group in &GROUPS {
        let (size, last) = (cloud.size(group.id), record.sizes.iter().rfind(|it| it.1 == group.id));
        if last.is_none_or(|&(_, _, last)| last != size) {
            record.sizes.push((now, group.id, size));
        }
    }
    let releases = cloud.releases();
    for release in releases.iter().skip(known) {
        for pod in &release.killed {
            let landed = landings.get(pod).map_or(now, |&(_, landed)| landed);
            let (pod, node) = (pod.clone(), release.machine.node.clone());
            record.casualties.push(Casualty { pod, node, landed, released: now });
        }
    }
    releases.len()
}

fn note_landings(landings: &mut Landings, pods: &Objects, now: Duration) {
    for (uid, pod) in pods.iter().filter(|(_, pod)| node_of(pod).is_some()) {
        if landings.get(name(pod)).is_none_or(|(known, _)| known != uid) {
            landings.insert(name(pod).to_owned(), (uid.clone(), now));
        }
    }
}

fn note_ends(record: &mut Record, living: &mut Vec<String>, pods: &Objects, now: Duration) {
    for uid in living.drain(..).filter(|uid| pods.get(uid).is_none_or(is_terminating)) {
        record.ended_pods.entry(uid).or_insert(now);
    }
    living.extend(pods.keys().cloned());
}

fn note_budgets(record: &mut Record, pods: &Objects, now: Duration) {
    let mut ready = BTreeMap::<&str, usize>::new();
    for pod in pods.values().filter(|pod| is_ready(pod) && !is_terminating(pod)) {
        *ready.entry(text(&pod["metadata"]["labels"]["app"])).or_default() += 1;
    }
    for owner in ready.keys().filter(|owner| owner.starts_with(QUORUM)) {
        record.budgets.entry((*owner).to_owned()).or_default();
    }
    for (owner, budget) in &mut record.budgets {
        let count = ready.get(owner.as_str()).copied().unwrap_or(0);
        if budget.ready.last().is_none_or(|&(_, last)| last != count) {
            budget.ready.push((now, count));
        }
    }
}

fn note_claims(record: &mut Record, claims: &Objects) {
    let mut holders = BTreeMap::<String, Vec<String>>::new();
    for object in claims.values().filter(|claim| !is_terminating(claim)) {
        let (claim, status) =
            (record.claims.entry(name(object).into()).or_default(), &object["status"]);
        if status["phase"] == "Bound" {
            let sandbox = text(&status["sandbox"]["name"]);
            claim.sandboxes.insert(sandbox.into());
            holders.entry(sandbox.into()).or_default().push(name(object).into());
        } else if status["phase"] == "Failed" {
            let ready = items(&status["conditions"]).iter().find(|it| it["type"] == "Ready");
            claim.failure = Some(ready.map_or("", |it| text(&it["reason"])).to_owned());
        }
    }
    record.crowded.extend(holders.into_iter().filter(|(_, claims)| claims.len() > 1));
}

fn note_sandboxes(record: &mut Record, sandboxes: &Objects) {
    for sandbox in sandboxes.values().filter(|it| it["status"]["phase"] == "Ready") {
        let status = &sandbox["status"];
        if let (Some(claim), Some(pod)) =
            (status["claim"]["name"].as_str(), status["instanceUid"].as_str())
        {
            let claim = record.claims.entry(claim.into()).or_default();
            claim.pods.insert((name(sandbox).into(), pod.into()));
        }
    }
}

fn note_apps(record: &mut Record, apps: &Objects) {
    let running = apps.values().filter(|app| app["status"]["phase"] == "Running");
    record.running_apps.extend(running.map(|app| name(app).to_owned()));
}
