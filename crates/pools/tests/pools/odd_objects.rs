//! One pool or namespace that is in a bad way, beside others.

use bellows_model::{Key, Name, Time};
use bellows_pools::{Kind, Plan, Pools, Seen, Settings, Step};
use serde_json::json;

fn add_pool(pools: &mut Pools, namespace: &str, name: &str, replicas: i32) {
    let (namespace, now) = (Name::from(namespace), Time::default());
    let metadata = json!({"name": name, "namespace": namespace, "uid": name});
    let machine = json!({"containerDiskImage": "image:1", "runtime": "gvisor"});
    let template = json!({"metadata": metadata, "spec": {"vmTemplate": machine}});
    let spec = json!({"replicas": replicas, "sandboxTemplateRef": {"name": name}});
    let pool = json!({"metadata": metadata, "spec": spec});
    pools.apply(
        &namespace,
        Seen::Template(serde_json::from_value(template).expect("a template")),
        now,
    );
    pools.apply(&namespace, Seen::Pool(serde_json::from_value(pool).expect("a pool")), now);
}

/// How many sandboxes a plan creates for a pool.
fn created(plan: &Plan, pool: &str) -> usize {
    let is_for_it = |step: &&Step| matches!(step, Step::Create(_, it) if it["metadata"]["labels"]["osgym.cua.ai/pool"] == pool);
    plan.jobs.iter().flat_map(|job| &job.steps).filter(is_for_it).count()
}

#[test]
fn an_enormous_pool_leaves_its_neighbour_its_turn() {
    let mut pools = Pools::new(Settings::default());
    add_pool(&mut pools, "shared", "enormous", i32::MAX);
    add_pool(&mut pools, "shared", "modest", 2);

    let plan = pools.plan(Time::default());

    assert_eq!(created(&plan, "modest"), 2);
    assert!((1..100).contains(&created(&plan, "enormous")));
}

#[test]
fn a_namespace_whose_round_crashes_is_tried_again_and_holds_up_no_other() {
    let mut pools = Pools::new(Settings::default());
    add_pool(&mut pools, "bad", "first", 1);
    add_pool(&mut pools, "good", "second", 1);

    let plan = pools.plan_guarded(Time::default(), |namespace, round| {
        (&**namespace != "bad").then(round).is_some()
    });

    assert_eq!([created(&plan, "first"), created(&plan, "second")], [0, 1]);
    assert_eq!(created(&pools.plan(Time::from_seconds(10)), "first"), 1);
}

#[test]
fn a_pool_that_cannot_be_read_keeps_its_sandboxes_until_it_is_deleted() {
    let (mut pools, key) = (Pools::new(Settings::default()), Key::new("shared", "odd"));
    let metadata = json!({"name": "odd-1", "labels": {"osgym.cua.ai/pool": "odd"}});
    let machine = json!({"containerDiskImage": "image:1", "runtime": "gvisor"});
    let sandbox = json!({"metadata": metadata, "spec": {"vmTemplate": machine}});
    let sandbox = Seen::Sandbox(serde_json::from_value(sandbox).unwrap());
    pools.apply(&key.namespace, sandbox, Time::default());
    let mut deletes = |change: fn(&mut Pools, &Key), seconds| {
        change(&mut pools, &key);
        let now = Time::from_seconds(seconds);
        let jobs = pools.plan(now).jobs;
        jobs.iter().for_each(|job| pools.answer(job, None, now));
        jobs.iter().flat_map(|job| &job.steps).any(|step| matches!(step, Step::Delete(_)))
    };

    assert!(!deletes(Pools::set_unreadable_pool, 0));
    assert!(deletes(|pools, key| pools.remove(Kind::Pool, key), 600));
}
