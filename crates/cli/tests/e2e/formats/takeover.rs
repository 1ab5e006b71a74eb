//! Today's controllers, given the objects that an earlier release left, go on where it stopped.

use bellows_apps::operator::{self, Call, Operator};
use bellows_model::{Key, Name, Time};
use bellows_pools::{Kind, PlanSight, Pools, Seen, Step};
use bellows_testkit::objects::{items, text};
use bellows_testkit::{Value, json};
use serde_json::from_value;

use super::{OBJECTS, RESOURCES, objects};

/// A minute after the fixtures were written.
const NOW: Time = Time::from_seconds(1_798_221_020);

fn stored() -> impl Iterator<Item = Value> {
    objects(RESOURCES).into_iter().chain(objects(OBJECTS))
}

#[test]
fn a_claim_keeps_its_sandbox_and_a_warm_one_is_not_replaced() {
    let (mut pools, namespace) = (Pools::new(Default::default()), Name::from("ann"));
    pools.set_plan_sight(PlanSight::Seen);
    pools.set_plan(from_value(stored().find(|it| it["kind"] == "ResourcePlan").unwrap()).unwrap());
    for object in stored().filter(|it| it["metadata"]["namespace"] == *namespace) {
        let seen = match text(&object["kind"]) {
            "OSGymSandboxTemplate" => Seen::Template(from_value(object).unwrap()),
            "OSGymSandboxWarmPool" => Seen::Pool(from_value(object).unwrap()),
            "OSGymSandbox" => Seen::Sandbox(from_value(object).unwrap()),
            "OSGymSandboxClaim" => Seen::Claim(from_value(object).unwrap()),
            _ => Seen::Part(Kind::Pod, bellows_ingest::read_part(&object.to_string()).unwrap().1),
        };
        pools.apply(&namespace, seen, NOW);
    }

    assert_eq!(pools.plan(NOW).jobs, []);
    let (_, counts) = pools.gauges().next().unwrap();
    assert_eq!((counts.ready, counts.claimed), (1, 1));

    // The sandbox remembers that its claim's policy was Delete.
    pools.remove(Kind::Claim, &Key::new(namespace, "mine"));
    let mut steps = pools.plan(NOW).jobs.into_iter().flat_map(|job| job.steps);
    assert!(steps.any(|step| matches!(step, Step::Delete(it) if &*it.name == "box-rdzfcx")));
}

#[test]
fn an_app_keeps_its_pinned_copy_its_instance_and_its_finished_hook() {
    use operator::Kind::{AddOnService, App, Deployment, Plan, Pod, Secret, Template};

    let mut operator = Operator::new(Default::default());
    let is_at_home =
        |it: &Value| it["metadata"]["name"] != "blog" && it["metadata"]["namespace"] != "ann";
    for mut object in stored().filter(is_at_home) {
        let kinds = [Plan, Template, AddOnService, App, Secret, Pod, Deployment];
        if let Some(kind) = kinds.into_iter().find(|it| object["kind"] == it.identity().kind) {
            if kind == App {
                // So that the status is written anew.
                object["metadata"]["generation"] = json!(2);
            }
            operator.apply(kind, &object).unwrap();
        }
    }

    let jobs = operator.plan(NOW);

    let written =
        |kind| jobs.iter().filter(move |job| job.target.kind == kind).map(|job| &job.call);
    assert_eq!(written(Secret).count(), 0, "an instance was bound or released");
    let Some(Call::SetStatus(app)) = written(App).next() else { panic!("no status is written") };
    let before = stored().find(|it| it["kind"] == "BkApp").unwrap();
    for kept in ["sources", "instances", "processes"] {
        assert_eq!(app["status"][kept], before["status"][kept]);
    }
    assert_eq!(items(&app["status"]["sources"])[2]["content"]["image"], "example.test/logs:1");
    assert_eq!(app["status"]["hookStatuses"], before["status"]["hookStatuses"]);
}
