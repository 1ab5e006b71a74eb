//! Good manifests with random damage.

use bellows_api::Metadata;
use bellows_api::apps::{AddOnTemplate, BkApp};
use bellows_apps::from_v1alpha1;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde::Deserialize;

use crate::plain::{templates, workload};
use crate::site::*;

const SEEDS: u64 = 1500;

fn places(value: &Value, pointer: &str) -> Vec<String> {
    let children: Vec<(String, &Value)> = match value {
        Value::Object(fields) => {
            fields.iter().map(|(key, it)| (key.replace('/', "~1"), it)).collect()
        }
        Value::Array(items) => {
            items.iter().enumerate().map(|(at, it)| (at.to_string(), it)).collect()
        }
        _ => Vec::new(),
    };
    let below =
        children.into_iter().flat_map(|(step, it)| places(it, &format!("{pointer}/{step}")));
    below.chain([pointer.to_owned()]).collect()
}

fn damaged(mut value: Value, dice: &mut StdRng) -> Value {
    let junk = json!([
        null,
        "",
        "é$",
        "/",
        "log",
        "-@",
        "1e99",
        0,
        -1,
        4_294_967_295_u32,
        0.5,
        [],
        [null],
        {}
    ]);
    let (junk, places) = (junk.as_array().expect("a list"), places(&value, ""));
    let place = &places[dice.random_range(0..places.len())];
    *value.pointer_mut(place).expect("the place exists") =
        junk[dice.random_range(0..junk.len())].clone();
    value
}

fn damaged_site(dice: &mut StdRng) -> Site {
    let templates = templates().map(|it| {
        let broken = damaged(it.clone(), dice);
        if dice.random_bool(0.2) && AddOnTemplate::deserialize(&broken).is_ok() {
            broken
        } else {
            it
        }
    });
    templates.into_iter().fold(Site::new(), Site::template)
}

fn rich_app() -> Value {
    let web = json!({
        "name": "web", "replicas": 2, "args": ["${A}"], "cpu": "1", "image": "a:1",
        "gracefulShutdownSeconds": 3, "services": [{"name": "api", "targetPort": 1, "port": 2}],
        "autoscaling": {"minReplicas": 1, "maxReplicas": 2},
    });
    let source = json!({"secret": {"name": "s"}});
    let mount = json!({"name": "a", "mountPath": "/a", "subPaths": ["b"], "source": source});
    full_shop()
        .set("spec/processes/0", web)
        .set("spec/mounts", json!([mount]))
        .annotated(ADD_ONS, "log, ready, tmp, at-tmp")
        .annotated(keys::DEPLOY_ID, 1)
}

#[test]
fn a_damaged_app_is_rendered_or_refused_with_a_place() {
    let (mut rendered, mut refused) = (0, 0);
    for seed in 0..SEEDS {
        let mut dice = StdRng::seed_from_u64(seed);
        let (site, mut app) = (damaged_site(&mut dice), damaged(rich_app(), &mut dice));
        from_v1alpha1(&mut app);
        match BkApp::deserialize(&app).map(|_| site.attempt(&app)) {
            Ok(Ok(_)) => rendered += 1,
            Ok(Err(problem)) => {
                assert!(!problem.field.is_empty(), "seed {seed}: {problem}");
                refused += 1;
            }
            Err(_) => {}
        }
    }
    assert!(rendered > 50 && refused > 50, "{rendered} rendered, {refused} refused");
}

#[test]
fn a_damaged_workload_is_refused_or_comes_to_rest() {
    let mut extended_count = 0;
    for seed in 0..SEEDS {
        let mut dice = StdRng::seed_from_u64(seed);
        let (site, given) = (damaged_site(&mut dice), damaged(workload("Deployment"), &mut dice));
        if Metadata::deserialize(&given["metadata"]).is_ok()
            && let Ok(extended) = site.extend(&given)
        {
            assert_eq!(site.extend(&extended).as_ref(), Ok(&extended), "seed {seed}");
            extended_count += 1;
        }
    }
    assert!(extended_count > 50, "{extended_count}");
}
