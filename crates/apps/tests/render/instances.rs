//! Which plan of a service, and which instance, an app gets.

use bellows_apps::{Holder, provision};

use crate::site::*;

fn in_prod() -> Value {
    with_mysql(shop()).annotated(keys::ENVIRONMENT, "prod")
}

/// Instances with these annotations, the oldest first.
fn pool(instances: &[(&str, Value)]) -> Site {
    let each = instances.iter().enumerate().map(|(age, (name, annotations))| {
        instance(name, json!({"host": name}))
            .set("metadata/creationTimestamp", json!(format!("2026-01-01T00:00:{age:02}Z")))
            .set("metadata/annotations", annotations.clone())
    });
    each.fold(Site::new().service(mysql()), Site::secret)
}

fn chosen(site: &Site, app: &Value) -> Option<(String, bool)> {
    let credentials = provision(&read(app), &site.catalog, &site.vault, &site.settings).ok()?;
    credentials.bindings.first().map(|it| (it.instance.name().to_owned(), it.is_new))
}

#[test]
fn instances_go_by_score_and_then_by_age() {
    let mut site = pool(&[
        ("x", json!({})),
        ("for-another", json!({keys::FOR_APPS: "blog", keys::FOR_ENVIRONMENTS: "prod"})),
        ("for-none", json!({keys::FOR_MODULES: ""})),
        ("retired", json!({keys::RETIRED_BY: "team/blog"})),
        ("garbled", json!({keys::BOUND_TO: "?"})),
        ("a-younger", json!({})),
        ("y", json!({keys::FOR_ENVIRONMENTS: "stag, prod"})),
        ("module", json!({keys::FOR_MODULES: "default"})),
        ("z", json!({keys::FOR_APPS: "shop"})),
        ("both", json!({keys::FOR_MODULES: "default", keys::FOR_ENVIRONMENTS: "prod"})),
    ]);
    let next = || {
        let (name, _) = chosen(&site, &in_prod())?;
        site.vault.remove(HOME, &name).map(|_| name)
    };
    let order: Vec<String> = std::iter::from_fn(next).collect();
    assert_eq!(order, ["z", "both", "module", "y", "x", "a-younger"]);
    site.refuses(&in_prod(), InsufficientResource, &["plan small of mysql"]);
}

#[test]
fn an_instance_stays_with_its_app_and_environment() {
    let mut site = pool(&[("x", json!({})), ("z", json!({keys::FOR_APPS: "shop"}))]);
    site.vault.bind("x", &Holder::of(&read(&in_prod())));
    assert_eq!(chosen(&site, &in_prod()), Some(("x".into(), false)));
    assert_eq!(chosen(&site, &with_mysql(shop())), Some(("z".into(), true)));
    assert_eq!(chosen(&site, &in_prod().set("metadata/name", json!("blog"))), None);

    site.vault.remove(HOME, "x");
    let held = json!([{"service": "mysql", "plan": "small", "name": "x"}]);
    site.refuses(&in_prod().set("status/instances", held), InvalidInstance, &["x is gone"]);
}

#[test]
fn exactly_one_plan_must_fit_and_a_held_instance_is_never_swapped() {
    let plans = json!([
        {"name": "small", "specs": {"version": "8.0"}},
        {"name": "old", "specs": {"version": "5.7"}, "environments": ["prod"]},
        {"name": "closed", "enabled": false},
    ]);
    let mut site = pool(&[("x", json!({}))]).service(mysql().set("spec/plans", plans));
    let naming = |plan| in_prod().set("spec/addons/0/plan", json!(plan));
    let by_specs =
        in_prod().set("spec/addons/0/specs", json!([{"name": "version", "value": "8.0"}]));
    for app in [with_mysql(shop()), naming("small"), by_specs] {
        assert_eq!(chosen(&site, &app), Some(("x".into(), true)));
    }
    site.refuses(&in_prod(), NoServicePlan, &["several", "old (version=5.7)"]);
    site.refuses(&naming("closed"), NoServicePlan, &["no plan of mysql"]);
    let twice =
        shop().set("spec/addons", json!([{"name": "mysql", "plan": "small"}, {"name": "MySQL"}]));
    site.refuses(&twice, InvalidSpec, &["spec.addons[1]", "named twice"]);

    site.vault.bind("x", &Holder::of(&read(&in_prod())));
    site.refuses(&naming("old"), NoServicePlan, &["holds the instance x"]);
}
