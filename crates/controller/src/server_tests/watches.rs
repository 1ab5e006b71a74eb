//! What the engine is told of the cluster.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use bellows_engine::{Event, Settings, Sight};
use bellows_model::{Key, Kind};
use bellows_testkit::{Component, pod};
use tokio::sync::mpsc::Receiver;
use tokio::time::timeout;

use super::cluster;
use crate::calls::Hintable;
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

    let finished = serde_json::json!({"phase": "Succeeded"});
    cluster.set_status(bellows_testkit::Kind::POD, "p0", finished).await;
    picture.until(&mut inputs, |it| it.pods.len() == two_pages - 1).await;

    cluster.stop(Component::ApiServer);
    picture.until(&mut inputs, |it| matches!(it.sights[&Kind::Pod], Sight::Stale(_))).await;
    cluster.start(Component::ApiServer).await;
    cluster.create(pod("late")).await;
    picture.until(&mut inputs, |it| it.sees(Kind::Pod, &Sight::Live)).await;
    picture.until(&mut inputs, |it| it.pods.contains(&Key::new("default", "late"))).await;
}
