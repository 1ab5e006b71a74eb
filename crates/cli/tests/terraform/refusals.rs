//! Mistakes get a diagnostic at their place, and leave nothing half made.

use std::net::Ipv4Addr;

use bellows_testkit::json;
use tokio::net::TcpSocket;

use crate::project::{MAIN, Project, STATE};
use crate::site::{Site, configuration, resource};

const APPLY: &str = "apply -json -auto-approve";
const EXACTLY_ONE: &str = "exactly one of replicas or autoscaling must be configured";

#[tokio::test]
async fn a_bad_configuration_fails_at_plan_on_the_attribute() {
    let project = Project::new().await;
    let mistakes = [
        resource("Upper", "replicas = 1"),
        resource("both", "replicas = 7\nautoscaling {}"),
        resource("runtime", "replicas = 1\nruntime = \"docker\""),
        resource("probe", "replicas = 1\nliveness_probe_json = \"{\""),
        resource("ceiling", "autoscaling {\nmax_pool_size = 0\n}"),
    ];
    project.write(MAIN, &configuration(&[&mistakes.join("\n")]));
    project.run("init").await;

    let plan = project.fail("plan -json").await;
    plan.assert_says("must be a lowercase DNS label", "= \"Upper\"");
    plan.assert_says(EXACTLY_ONE, "replicas = 7");
    plan.assert_says("gvisor", "runtime = \"docker\"");
    plan.assert_says("JSON", "liveness_probe_json");
    plan.assert_says("at least 1", "max_pool_size = 0");

    project.write(MAIN, &configuration(&[&resource("neither", "")]));
    project.fail("plan -json").await.assert_says(EXACTLY_ONE, "neither");

    project
        .write(MAIN, &configuration(&["provider \"fleets\" {}", &resource("a", "replicas = 1")]));
    project.fail("plan -json").await.assert_says("endpoint is required", "provider");
}

#[tokio::test]
async fn a_pool_that_cannot_be_made_leaves_nothing_behind() {
    // The tenant lacks the privilege, and the API says so only once the pool is made.
    let refused = resource("refused", "replicas = 1\nruntime = \"macos\"");
    let late = resource("late", "replicas = terraform_data.size.output\nautoscaling {}");
    let size = "resource \"terraform_data\" \"size\" {\ninput = 1\n}";
    let too_long = "n".repeat(55);
    let site = Site::with(&configuration(&[&resource(&too_long, "replicas = 1")])).await;

    let plan = site.project.fail("plan -json").await;
    plan.assert_says("at most 54 characters", &format!("= \"{too_long}\""));

    site.project.write(MAIN, &configuration(&[&refused, &late, size]));
    let apply = site.project.fail(APPLY).await;
    assert_eq!(apply.changes(), ["create late", "create refused", "create size"]);
    apply.assert_says("Unable to create Fleet sandbox template", "");
    apply.assert_says("macos", "");
    apply.assert_says(EXACTLY_ONE, "replicas");
    let state = site.project.state();
    assert_eq!(json!([state["refused"], state["late"]]), json!([null, null]));
    site.await_nothing_left().await;
}

#[tokio::test]
async fn a_wrong_argument_of_the_provider_is_pointed_at_and_no_secret_is_shown() {
    let mut site = Site::with(&configuration(&[&resource("lab", "replicas = 0")])).await;
    let token = site.customer.token().await;
    let secret = site.project.variables["CYCLOPS_CLIENT_SECRET"].clone();
    // Bound and not listening: it refuses connections, and nobody else can take the port.
    let socket = TcpSocket::new_v4().expect("a socket can be made");
    socket.bind((Ipv4Addr::LOCALHOST, 0).into()).expect("a port is free");
    let closed = format!("http://{}", socket.local_addr().expect("the socket is bound"));

    // An argument wins over its variable, which holds the right value.
    for (argument, value, words) in [
        ("client_secret", "not-the-secret", "401"),
        ("access_token", "not-the-token", "401"),
        ("endpoint", &closed, "refused"),
        ("token_url", &closed, "refused"),
    ] {
        let line = format!("{argument} = var.given");
        let file = format!("variable \"given\" {{}}\nprovider \"fleets\" {{\n{line}\n}}\n");
        site.project.write("provider.tf", &file);
        site.project.set("TF_VAR_given", value);
        let apply = site.project.fail(APPLY).await;
        apply.assert_says(words, &line);
        for hidden in [&secret, "not-the-secret", "not-the-token"] {
            assert!(!apply.printed.contains(hidden), "{}", apply.printed);
        }
    }
    site.await_nothing_left().await;

    site.project.write("provider.tf", "");
    site.project.set("CYCLOPS_CLIENT_SECRET", "not-the-secret");
    site.project.set("CYCLOPS_ACCESS_TOKEN", &token);
    assert_eq!(site.project.apply().await, ["create lab"], "a token wins over a key");
    assert!(!site.project.read(STATE).contains(&token));
}
