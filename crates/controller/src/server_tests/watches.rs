//! What the engine is told of the cluster.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use bellows_engine::{BufferStatus, Event, Settings, Sight};
use bellows_model::{Key, Kind};
use bellows_testkit::{Component, Method, Rights, eventually, json, pod, rule};
use tokio::sync::mpsc::{Receiver, unbounded_channel};
use tokio::time::timeout;

use super::{cluster, connect};
use crate::calls::{Hintable, report_buffers};
use crate::inbox::{Inbox, Input};
use crate::watch::follow_kinds;

#[derive(Debug, Default)]
struct Picture {
    sights: BTreeMap<Kind, Sight>,
    pods: BTreeSet<Key>,
}

impl Picture {
    async fn until(&mut self, inputs: &mut Receiver<Input>, holds: impl Fn(&Self) -> bool) {
        while !holds(self) {
            match timeout(Duration::from_secs(90), inputs.recv()).await {
                Ok(Some(Input::Seen(event))) => self.take(event),
                Ok(Some(Input::Together(events))) => {
                    events.into_iter().for_each(|it| self.take(it))
                }
                _ => panic!("no more events, at {self:?}"),
            }
        }
    }

    fn take(&mut self, event: Event) {
        match event {
            Event::Sight(kind, sight) => _ = self.sights.insert(kind, sight),
            Event::Applied(object) if object.identity().0 == Kind::Pod => {
                self.pods.insert(object.identity().1);
            }
            Event::Deleted(Kind::Pod, key) => _ = self.pods.remove(&key),
            _ => {}
        }
    }

    fn sees(&self, kind: Kind, sight: &Sight) -> bool {
        self.sights.get(&kind) == Some(sight)
    }
}

#[tokio::test]
async fn watches_say_how_well_they_see_through_a_restart_of_the_server() {
    let (mut cluster, api) = cluster().await;
    let two_pages = 260;
    for number in 0..two_pages {
        cluster.create(pod(&format!("p{number}"))).await;
    }
    let ((inbox, mut inputs), mut picture) = (Inbox::new(), Picture::default());
    tokio::spawn(follow_kinds(api, Settings::default(), inbox, Hintable::default()));

    picture.until(&mut inputs, |it| it.sees(Kind::Pod, &Sight::Live)).await;
    assert_eq!(picture.pods.len(), two_pages);
    picture.until(&mut inputs, |it| it.sees(Kind::Job, &Sight::Forbidden)).await;
    picture.until(&mut inputs, |it| it.sees(Kind::CapacityBuffer, &Sight::Absent)).await;
    assert!(picture.sees(Kind::Deployment, &Sight::Absent));

    let finished = json!({"phase": "Succeeded"});
    cluster.set_status(bellows_testkit::Kind::POD, "p0", finished).await;
    picture.until(&mut inputs, |it| it.pods.len() == two_pages - 1).await;

    cluster.stop(Component::ApiServer);
    picture.until(&mut inputs, |it| matches!(it.sights[&Kind::Pod], Sight::Stale(_))).await;
    cluster.start(Component::ApiServer).await;
    cluster.create(pod("late")).await;
    picture.until(&mut inputs, |it| it.sees(Kind::Pod, &Sight::Live)).await;
    picture.until(&mut inputs, |it| it.pods.contains(&Key::new("default", "late"))).await;
}

#[tokio::test]
async fn buffers_are_watched_and_reported_in_the_version_that_is_served() {
    let (cluster, _) = cluster().await;
    let schema = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    let definition = json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": "capacitybuffers.autoscaling.x-k8s.io"},
        "spec": {
            "group": "autoscaling.x-k8s.io",
            "scope": "Namespaced",
            "names": {"kind": "CapacityBuffer", "plural": "capacitybuffers"},
            "versions": [{"name": "v1alpha1", "served": true, "storage": true,
                "schema": {"openAPIV3Schema": schema}, "subresources": {"status": {}}}],
        },
    });
    cluster.create(definition).await;
    let path = "/apis/autoscaling.x-k8s.io/v1alpha1/namespaces/default/capacitybuffers";
    let buffer = json!({
        "apiVersion": "autoscaling.x-k8s.io/v1alpha1",
        "kind": "CapacityBuffer",
        "metadata": {"name": "spare"},
        "spec": {"replicas": 2, "podTemplateRef": {"name": "shape"}},
    });
    let create = async || cluster.api().call(Method::POST, path, Some(&buffer)).await.is_ok();
    eventually("the definition is served", create).await;

    let status_rule = rule("autoscaling.x-k8s.io", "capacitybuffers/status", "update");
    let api = connect(&cluster, &Rights::read_only().with(status_rule)).await;
    let ((inbox, mut inputs), mut picture) = (Inbox::new(), Picture::default());
    tokio::spawn(follow_kinds(api.clone(), Settings::default(), inbox, Hintable::default()));
    for kind in [Kind::CapacityBuffer, Kind::PodTemplate, Kind::Deployment] {
        picture.until(&mut inputs, |it| it.sees(kind, &Sight::Live)).await;
    }

    let (sender, reports) = unbounded_channel();
    let status = BufferStatus { generation: 1, replicas: 2, template: None, problem: None };
    sender.send((Key::new("default", "spare"), status)).unwrap();
    drop(sender);
    report_buffers(api, reports).await;
    let written = cluster.api().call(Method::GET, &format!("{path}/spare"), None).await.unwrap();
    assert_eq!(written["status"]["replicas"], 2);
}
