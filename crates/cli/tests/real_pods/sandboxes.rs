//! Sandboxes as real containers, used through the Fleet API by an ordinary tenant.
//!
//! The `gvisor` RuntimeClass points at runc, so nothing here runs under gVisor.

use bellows_testkit::objects::text;
use bellows_testkit::real::{Image, Node};
use bellows_testkit::{
    Customer, Kind, Method, Storefront, TemplateBuilder, Value, claim, eventually, eventually_eq,
    json, pod, pool, runtime_class, template,
};

/// The namespace, and also the name of its pool and template.
const LAB: &str = "lab";
const LAB_KEY: &str = "lab/lab";
const IMAGE: &str = "example.test/shell:1";
const TOKEN: &str = "/var/run/secrets/kubernetes.io/serviceaccount/token";
/// A CGI script that runs the body of its request.
const SHELL: &str = r#"#!/bin/sh
printf 'Content-Type: text/plain\r\n\r\n'
eval "$(head -c "$CONTENT_LENGTH")" 2>&1
"#;
/// On the image's own file system, in the scratch volume, and in memory.
const NOTES: &str = "/note /scratch/note /dev/shm/note";

pub async fn story(node: &Node) {
    let image = Image::busybox(IMAGE).program("/www/cgi-bin/shell", SHELL.as_bytes());
    node.import(image.entrypoint(&["/bin/sh", "-c", "httpd -f -p 8000 -h /www"])).await;
    node.create(runtime_class("gvisor")).await;
    let label = json!({"metadata": {"labels": {"cua.ai/gvisor": "enabled"}}});
    node.patch(Kind::NODE, Node::NAME, label).await;
    let storefront = Storefront::open(crate::BELLOWS, node).await;
    let tenant = storefront.customer("ada").await;
    tenant.create_namespace(LAB).await;

    a_missing_image_is_a_reason_until_the_template_is_mended(node, &tenant).await;
    let first = Shell::claim(&tenant, "first", "Retain").await;
    a_container_has_its_values_and_its_volume_and_no_token(node, &first).await;

    let second = next_claim_finds_no_note(first, "second", "Delete").await;
    let third = next_claim_finds_no_note(second, "third", "Retain").await;
    a_deleted_pool_leaves_no_pod(node, third).await;
}

/// With the policy Never, no registry is called. The pull Secret does not exist.
fn shell_template(image: &str) -> TemplateBuilder {
    let probe = json!({"tcpSocket": {"port": 8000}, "periodSeconds": 1, "timeoutSeconds": 10});
    template(LAB)
        .namespace(LAB)
        .runtime("gvisor")
        .image(image)
        .set("imagePullPolicy", "Never")
        .set("imagePullSecret", "ecr-credentials")
        .set("probes", json!({"readinessProbe": probe}))
        .service("server", 8000)
        .pod("env", json!([{"name": "GREETING", "value": "good day"}]))
        .pod("volumes", json!([{"mountPath": "/scratch", "scratch": {}}]))
}

async fn a_missing_image_is_a_reason_until_the_template_is_mended(node: &Node, tenant: &Customer) {
    tenant.create(Kind::POOL, pool(LAB, 1).namespace(LAB)).await;
    tenant.create(Kind::TEMPLATE, shell_template("example.test/absent:1")).await;
    let condition =
        async || tenant.get(Kind::POOL, LAB_KEY).await["status"]["conditions"][0].take();
    let reason = async || condition().await["reason"].take();
    eventually_eq("the pool's reason", "ErrImageNeverPull", reason).await;
    assert!(text(&condition().await["message"]).contains("example.test/absent:1"));
    eventually_eq("the sandbox's reason", "ErrImageNeverPull", async || {
        Value::from(node.list(Kind::SANDBOX).await)[0]["status"]["reason"].take()
    })
    .await;

    tenant.patch(Kind::TEMPLATE, LAB_KEY, shell_template(IMAGE).into()).await;
    eventually_eq("the pool's reason", "Working", reason).await;
}

async fn a_container_has_its_values_and_its_volume_and_no_token(node: &Node, shell: &Shell<'_>) {
    let has_token = format!("test -s {TOKEN}");
    let ordinary = json!([{"name": "main", "image": IMAGE, "command": ["sh", "-c", has_token]}]);
    let ordinary = pod("ordinary").spec("containers", ordinary).spec("restartPolicy", "Never");
    node.create(ordinary.namespace(LAB)).await;

    assert_eq!(shell.run("echo $GREETING").await, "good day");
    assert_eq!(shell.run("grep -c ' /scratch ' /proc/mounts").await, "1");
    assert_eq!(shell.run(&format!("{has_token} || echo none")).await, "none");
    eventually_eq("an ordinary pod beside it finds a token", "Succeeded", async || {
        node.get(Kind::POD, "lab/ordinary").await["status"]["phase"].take()
    })
    .await;
    node.delete(Kind::POD, "lab/ordinary").await;
}

async fn next_claim_finds_no_note<'a>(
    used: Shell<'a>,
    name: &'static str,
    policy: &'static str,
) -> Shell<'a> {
    let read = format!("cat {NOTES} 2> /dev/null | wc -l");
    used.run(&format!("echo private | tee {NOTES}")).await;
    assert_eq!(used.run(&read).await, "3");
    used.release().await;

    let next = Shell::claim(used.tenant, name, policy).await;
    assert_eq!(next.run(&read).await, "0", "after {}", used.policy);
    assert_eq!(next.sandbox == used.sandbox, used.policy == "Retain", "after {}", used.policy);
    next
}

async fn a_deleted_pool_leaves_no_pod(node: &Node, shell: Shell<'_>) {
    shell.tenant.delete(Kind::POOL, LAB_KEY).await;
    assert_eq!(shell.run("echo still here").await, "still here");
    shell.release().await;
    eventually_eq("pods", 0, async || node.list(Kind::POD).await.len()).await;
}

/// A claimed sandbox, which runs commands that come through the proxy.
struct Shell<'a> {
    tenant: &'a Customer,
    claim: String,
    policy: &'static str,
    sandbox: String,
}

impl<'a> Shell<'a> {
    async fn claim(tenant: &'a Customer, name: &str, policy: &'static str) -> Self {
        tenant.create(Kind::CLAIM, claim(name, LAB).namespace(LAB).policy(policy)).await;
        let claim = format!("{LAB}/{name}");
        let status = async || tenant.get(Kind::CLAIM, &claim).await["status"].take();
        eventually_eq("the claim's phase", "Bound", async || status().await["phase"].take()).await;
        let sandbox = text(&status().await["sandbox"]["name"]).to_owned();
        let shell = Self { tenant, claim, policy, sandbox };
        // As Cua's clients do, since the EndpointSlice may lag behind the claim.
        eventually("the service answers", async || shell.post("true").await.0 < 500).await;
        assert_eq!(shell.run("hostname").await, shell.sandbox);
        shell
    }

    async fn run(&self, command: &str) -> String {
        let (status, output) = self.post(command).await;
        assert_eq!(status, 200, "{command}: {output}");
        output.trim().to_owned()
    }

    async fn post(&self, command: &str) -> (u16, String) {
        let path = format!("/api/svc/{LAB}/{}-server/cgi-bin/shell", self.sandbox);
        self.tenant.send(Method::POST, &path, command).await
    }

    async fn release(&self) {
        self.tenant.delete(Kind::CLAIM, &self.claim).await;
    }
}
