//! Pools from their first plan to their destruction.

use bellows_testkit::objects::items;
use bellows_testkit::{Kind, Value, claim, eventually_eq, json};

use crate::site::{Site, assert_has, configuration, resource};

const EXAMPLE: &str = include_str!("../../../../examples/terraform/main.tf");

#[tokio::test]
async fn the_example_is_applied_grown_updated_imported_and_destroyed() {
    let site = Site::with(EXAMPLE).await;
    let project = &site.project;

    assert_eq!(project.apply().await, ["create agents", "create desktops"]);
    await_status(&site, "desktops", "readyReplicas", 2).await;
    await_status(&site, "agents", "readyReplicas", 1).await;
    project.assert_empty_plan("after the first apply").await;

    for name in ["a", "b", "c"] {
        site.customer.create(Kind::CLAIM, claim(name, "agents-template").namespace("agents")).await;
    }
    await_status(&site, "agents", "claimedReplicas", 3).await;
    await_status(&site, "agents", "readyReplicas", 1).await;
    project.assert_empty_plan("after claims have grown the pool").await;

    // Bellows would soon undo a reset of the size, so the writes to the spec are counted.
    let (grown, template) = (site.pool("agents").await, site.template("agents").await);
    let generation = grown["metadata"]["generation"].as_u64().expect("a pool has a generation");
    project.edit("max_pool_size     = 10", "max_pool_size = 20\ncooldown_seconds = 600");
    project.edit("replicas             = 2", "replicas = 3");
    assert_eq!(project.apply().await, ["update agents", "update desktops"]);
    let updated = site.pool("agents").await;
    assert_has(&updated["spec"]["autoscaling"], json!({"maxPoolSize": 20, "cooldownSeconds": 600}));
    assert_eq!(updated["spec"]["replicas"], 4);
    assert_eq!(updated["metadata"]["uid"], grown["metadata"]["uid"]);
    assert_eq!(updated["metadata"]["generation"], generation + 1);
    assert_eq!(site.template("agents").await, template);
    await_status(&site, "desktops", "readyReplicas", 3).await;

    project.edit("512Mi", "1Gi");
    assert_eq!(project.apply().await, ["update agents"]);
    assert_eq!(site.template("agents").await["spec"]["vmTemplate"]["memory"], "1Gi");
    assert_eq!(site.pool("agents").await["metadata"]["generation"], generation + 1);
    assert_has(&project.state()["agents"], json!({"replicas": 4, "namespace": "agents"}));

    project.run("state rm fleets_pool.agents fleets_pool.desktops").await;
    project.run("import fleets_pool.agents agents").await;
    project.run("import fleets_pool.desktops desktops").await;
    project.assert_empty_plan("after an import").await;

    // The new namespace must wait for the old one of its name to go.
    let old = site.pool("desktops").await;
    project.run("apply -auto-approve -replace=fleets_pool.desktops").await;
    assert_ne!(site.pool("desktops").await["metadata"]["uid"], old["metadata"]["uid"]);
    project.assert_empty_plan("after a replacement").await;

    let destroyed = project.run("destroy -json -auto-approve").await;
    assert_eq!(destroyed.changes(), ["delete agents", "delete desktops"]);
    assert_eq!(project.state(), json!({}));
    site.await_nothing_left().await;
}

#[tokio::test]
async fn settings_go_back_to_defaults_that_the_plan_already_shows() {
    let unusual = r#"runtime = "gvisor"
        firmware = "efi"
        liveness_probe_json = jsonencode({ tcpSocket = { port = 22 } })
        service {
          name        = "dns"
          target_port = 53
          protocol    = "UDP"
        }
        autoscaling {
          min_pool_size    = 1
          max_pool_size    = 5
          warm_hit_percent = 99.9
        }"#;
    let usual = "service {\nname = \"dns\"\ntarget_port = 53\n}\nautoscaling {}";
    let probe =
        r#"readiness_probe_json = "{ \"tcpSocket\": {\"port\": 80}, \"periodSeconds\": 2 }""#;
    let site = Site::with(&configuration(&[&resource("lab", &format!("{probe}\n{usual}"))])).await;
    let project = &site.project;

    project.run("plan -out=first").await;
    let plan = project.run("show -json first").await.printed;
    let plan: Value = serde_json::from_str(&plan).expect("the plan is JSON");
    let planned = &plan["resource_changes"][0]["change"]["after"];
    let defaults = json!({
        "image_pull_secret": "ecr-credentials",
        "runtime": "kubevirt",
        "firmware": "bios",
        "service": [{"name": "dns", "target_port": 53, "protocol": "TCP"}],
    });
    let bounds = json!({"min_pool_size": 0, "initial_pool_size": 0, "max_pool_size": 50});
    assert_has(planned, defaults.clone());
    assert_has(&planned["autoscaling"], bounds.clone());
    project.run("apply first").await;
    project.assert_empty_plan("with a probe that is not compact").await;

    let respelled =
        "readiness_probe_json = jsonencode({periodSeconds = 2, tcpSocket = {port = 80}})";
    project.edit(probe, respelled);
    project.assert_empty_plan("with a probe in another spelling").await;

    project.edit(usual, unusual);
    assert_eq!(project.apply().await, ["update lab"]);
    let machine = &site.template("lab").await["spec"]["vmTemplate"];
    assert_has(machine, json!({"runtime": "gvisor", "firmware": "efi"}));
    assert_eq!(machine["probes"]["livenessProbe"], json!({"tcpSocket": {"port": 22}}));
    assert_eq!(site.pool("lab").await["spec"]["autoscaling"]["warmHitPercent"], 99.9);
    project.assert_empty_plan("with a fraction").await;

    project.edit(unusual, usual);
    assert_eq!(project.apply().await, ["update lab"]);
    let machine = &site.template("lab").await["spec"]["vmTemplate"];
    assert_has(machine, json!({"runtime": "kubevirt", "firmware": "bios"}));
    assert_eq!(machine["services"][0]["protocol"], "TCP");
    let readiness = json!({"periodSeconds": 2, "tcpSocket": {"port": 80}});
    assert_eq!(machine["probes"], json!({"readinessProbe": readiness}));
    let stored = json!({"minPoolSize": 0, "maxPoolSize": 50, "warmHitPercent": null});
    assert_has(&site.pool("lab").await["spec"]["autoscaling"], stored);
    assert_has(&project.state()["lab"], defaults);
    assert_has(&project.state()["lab"]["autoscaling"], bounds);

    project.edit(usual, "replicas = 2");
    project.edit(respelled, "");
    assert_eq!(project.apply().await, ["update lab"]);
    let machine = &site.template("lab").await["spec"]["vmTemplate"];
    assert_eq!(machine["probes"]["readinessProbe"], Value::Null);
    assert!(items(&machine["services"]).is_empty(), "{machine}");
    assert_has(&site.pool("lab").await["spec"], json!({"replicas": 2, "autoscaling": null}));
    project.assert_empty_plan("with all settings taken back").await;
}

#[tokio::test]
async fn what_others_change_or_delete_is_put_back_and_a_new_name_replaces_the_pool() {
    let names = ["edited", "no-pool", "no-template"];
    let pools = names.map(|name| resource(name, "replicas = 1")).join("\n");
    let site = Site::with(&configuration(&[&pools])).await;
    let (project, customer) = (&site.project, &site.customer);
    project.apply().await;
    let intended = site.template("edited").await["spec"].clone();

    let machine = json!({"cpuCores": 3, "probes": {"livenessProbe": {"tcpSocket": {"port": 22}}}});
    let edit = json!({"spec": {"vmTemplate": machine}});
    customer.patch(Kind::TEMPLATE, "edited/edited-template", edit).await;
    customer.patch(Kind::POOL, "edited/edited", json!({"spec": {"replicas": 4}})).await;
    customer.delete(Kind::POOL, "no-pool/no-pool").await;
    customer.delete(Kind::TEMPLATE, "no-template/no-template-template").await;

    let repair = project.run("apply -json -auto-approve").await;
    assert_eq!(repair.changes(), ["create no-pool", "update edited", "update no-template"]);
    repair.assert_says("Fleet sandbox template is missing", "");
    for name in names {
        let machine = &site.template(name).await["spec"]["vmTemplate"];
        assert_has(machine, intended["vmTemplate"].clone());
        assert_eq!(machine["probes"]["livenessProbe"], Value::Null);
        assert_eq!(site.pool(name).await["spec"]["replicas"], 1);
    }
    project.assert_empty_plan("after the repair").await;

    let longest = "n".repeat(54);
    project.edit(r#"= "edited""#, &format!("= \"{longest}\""));
    assert_eq!(project.apply().await, ["replace edited"]);
    assert_eq!(site.pool("edited").await, Value::Null);
    await_status(&site, &longest, "readyReplicas", 1).await;
}

async fn await_status(site: &Site, pool: &str, field: &str, count: u32) {
    let read = async || site.pool(pool).await["status"][field].clone();
    eventually_eq(&format!("{field} of {pool}"), count, read).await;
}
