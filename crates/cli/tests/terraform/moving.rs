//! A configuration and a state that were written for Cua's provider.

use bellows_testkit::{Kind, Mirror, json, pool, template};

use crate::project::{MAIN, STATE};
use crate::site::{Site, assert_has};

const CUAS_SOURCE: &str = "registry.terraform.io/trycua/fleets";

#[tokio::test]
async fn cuas_configuration_and_state_need_only_the_new_source() {
    let site = Site::open().await;
    let (project, customer) = (&site.project, &site.customer);
    let machine =
        |name| template(name).runtime("kubevirt").set("imagePullSecret", "ecr-credentials");
    let served = machine("elastic-template")
        .service("server", 8000)
        .set("probes", json!({"readinessProbe": {"tcpSocket": {"port": 8000}}}));
    // The second was made by another client and imported, so its template has another name.
    let existing = [
        ("elastic", pool("elastic", 1).template("elastic-template").bounds(1, 5), served),
        ("legacy", pool("legacy", 1).template("shared"), machine("shared")),
    ];
    for (name, pool, template) in existing {
        customer.create_namespace(name).await;
        customer.create(Kind::POOL, pool.namespace(name)).await;
        customer.create(Kind::TEMPLATE, template.namespace(name)).await;
    }
    project.write(MAIN, include_str!("cua/main.tf"));
    project.write(STATE, include_str!("../../../../fixtures/0.1/terraform-cua-state.json"));

    project.edit("trycua/fleets", Mirror::SOURCE);
    let replace = format!("state replace-provider -auto-approve {CUAS_SOURCE} {}", Mirror::SOURCE);
    project.run(&replace).await;
    project.run("init").await;
    project.assert_empty_plan("after the move").await;

    project.edit("replicas             = 1", "replicas = 2");
    assert_eq!(project.apply().await, ["update legacy"]);
    let spec = json!({"replicas": 2, "sandboxTemplateRef": {"name": "shared"}});
    assert_has(&site.pool("legacy").await["spec"], spec);
    assert_has(&project.state()["legacy"], json!({"template_name": "shared", "phase": null}));

    project.run("destroy -auto-approve").await;
    site.await_nothing_left().await;
}
