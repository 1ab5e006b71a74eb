//! Image credentials, an instance's values, and who may reach either.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use bellows_apps::Secret;

use crate::site::*;

fn private(credential: &str) -> Value {
    shop().set("spec/build/imageCredentialsName", json!(credential))
}

fn login() -> Value {
    json!({"username": "u", "password": "p"})
}

fn with_plan_tls(tls: Value) -> Site {
    let service = mysql().set("spec/plans/0/tlsSecretRef/name", json!("tls"));
    Site::new().service(service).secret(instance("x", json!({"host": "db"}))).secret(tls)
}

#[test]
fn a_login_becomes_the_pull_secret() {
    let rendered = Site::new().secret(secret("team", "hub", login())).render(&private("hub"));

    let pull = decoded(object(&rendered, "Secret", "shop--dockerconfigjson"));
    let config: Value = serde_json::from_str(pull[".dockerconfigjson"].as_str().unwrap()).unwrap();
    assert_eq!(config, json!({"auths": {"r.example/shop": login().set("auth", json!("dTpw"))}}));
    assert_eq!(
        each(&pod(&rendered, "web")["imagePullSecrets"], "name"),
        ["shop--dockerconfigjson"]
    );
    Site::new().refuses(&private("hub"), InvalidImageCredentials, &["missing credentials hub"]);
}

#[test]
fn the_pull_secret_never_overwrites_the_credential_that_it_is_made_from() {
    let name = "shop--dockerconfigjson";
    let site = Site::new().secret(secret("team", name, login()));
    site.refuses(&private(name), InvalidImageCredentials, &[name, keys::PULL_SECRET]);
}

#[test]
fn an_image_credential_reaches_only_the_namespaces_that_it_is_offered_to() {
    let offered = |list| secret(HOME, "hub", login()).annotated(keys::OFFERED_TO, list);
    for reachable in ["team", "a, te*", "*"] {
        Site::new().secret(offered(reachable)).render(&private("hub"));
    }
    for unreachable in [
        secret(HOME, "hub", login()),
        offered(""),
        offered("tea, team-*, *m"),
        secret("other", "hub", login()).annotated(keys::OFFERED_TO, "*"),
        instance("hub", login()).annotated(keys::OFFERED_TO, "*"),
    ] {
        let site = Site::new().secret(unreachable);
        site.refuses(&private("hub"), InvalidImageCredentials, &["missing credentials hub"]);
    }
}

#[test]
fn an_instance_reaches_only_the_namespaces_that_all_its_parts_are_offered_to() {
    let (app, free) = (with_mysql(shop()), instance("x", login()));
    let with = |instance| Site::new().service(mysql()).secret(instance);
    let elsewhere = app.clone().set("metadata/namespace", json!("team-2"));
    with(free.clone()).refuses(&elsewhere, ServiceNotFound, &["team-2", "offered: none"]);

    let narrowed = free.clone().annotated(keys::OFFERED_TO, "other");
    let held = narrowed.clone().annotated(keys::BOUND_TO, "team/shop");
    with(held).refuses(&app, InvalidInstance, &["no longer offered"]);
    // What an app says of itself gets it nothing.
    let claiming = json!([{"service": "mysql", "plan": "small", "name": "x"}]);
    let claiming = app.clone().set("status/instances", claiming);
    for not_its_own in [narrowed, free.clone().annotated(keys::BOUND_TO, "other/shop")] {
        with(not_its_own).refuses(&claiming, InvalidInstance, &["instance x"]);
    }
    let home_made = free.set("metadata/namespace", json!("team"));
    with(home_made).refuses(&app, InsufficientResource, &[HOME]);

    let tls = secret(HOME, "tls", json!({"ca": "A"})).annotated(keys::OFFERED_TO, "other");
    with_plan_tls(tls).refuses(&app, InvalidInstance, &["TLS Secret tls", "not offered"]);
}

#[test]
fn a_certificate_without_its_key_leaves_only_the_ca() {
    let site = with_plan_tls(secret(HOME, "tls", json!({"ca": "A", "cert": "B"})));
    let rendered = site.render(&with_mysql(shop()));

    let files = object(&rendered, "Secret", "bkapp-addons-certs-mysql");
    assert_eq!((decoded(files), &files["type"]), (json!({"ca.crt": "A"}), &json!("Opaque")));
    let (web, folder) = (container(&rendered, "web"), "/opt/blueking/bkapp-addons-certs/mysql");
    assert_eq!(each(&web["env"], "name"), ["MYSQL_CA", "MYSQL_HOST"]);
    assert_eq!(web["env"][0]["value"], format!("{folder}/ca.crt"));
    assert_eq!(each(&web["volumeMounts"], "mountPath"), [folder]);

    let site = site.secret(instance("x", json!({"cert": "C", "key": "K"})));
    let rendered = site.render(&with_mysql(shop()));
    let files = decoded(object(&rendered, "Secret", "bkapp-addons-certs-mysql"));
    assert_eq!(files, json!({"tls.crt": "C", "tls.key": "K"}));
}

#[test]
fn values_are_references_that_beat_the_apps_own_and_a_change_rolls_the_pods() {
    let app = with_mysql(shop()).set("spec/configuration/env", json!([{"name": "MYSQL_A_B"}]));
    let with = |values| Site::new().service(mysql()).secret(instance("x", values));
    let [first, same, next] = ["1", "1", "2"].map(|it| with(json!({"a-b": it})).render(&app));

    let reference = json!({"secretKeyRef": {"name": "shop--addon-mysql", "key": "MYSQL_A_B"}});
    let expected = json!([{"name": "MYSQL_A_B", "valueFrom": reference}]);
    assert_eq!(container(&first, "web")["env"], expected);
    assert_eq!(decoded(&first.secrets[0]), json!({"MYSQL_A_B": "1"}));
    assert!(first.workloads == same.workloads && first.workloads[0] != next.workloads[0]);
    with(json!({"a-b": "1", "a.b": "2"})).refuses(&app, NameClash, &["a-b", "a.b", "MYSQL_A_B"]);
}

#[test]
fn a_value_shows_nowhere_but_in_a_secret() {
    const VALUE: &str = "correct-horse";
    let values = json!({"username": VALUE, "password": VALUE, "cert": VALUE, "key": VALUE});
    let applied = "kubectl.kubernetes.io/last-applied-configuration";
    let site = Site::new()
        .service(mysql())
        .secret(secret("team", "hub", values.clone()).annotated(applied, &values))
        .secret(instance("x", values.clone()));
    let app = with_mysql(full_shop()).set("spec/build/imageCredentialsName", json!("hub"));
    let rendered = site.render(&app);
    assert_eq!(decoded(&rendered.secrets[1])["MYSQL_PASSWORD"], VALUE);

    let Rendered { hook, workloads, processes, origins, secrets } = rendered;
    let metadata: Vec<_> = secrets.iter().map(|it| &it["metadata"]).collect();
    let mut shown = format!("{:?}", (hook, workloads, processes, origins, metadata, &site.vault));
    let clashing = site.secret(instance("x", values.set("PASSWORD", json!(VALUE))));
    shown += &format!("{:?}", clashing.attempt(&app).err().unwrap());
    for flawed in [json!({"data": {"a": VALUE}}), json!({"stringData": {"a": [VALUE]}})] {
        shown += &format!("{:?}", Secret::read(&flawed.set("metadata", json!({}))).unwrap_err());
    }
    assert!(!shown.contains(VALUE) && !shown.contains(&BASE64_STANDARD.encode(VALUE)), "{shown}");
}
