//! The Fleet API, under exactly the rights that its manual gives.

#![allow(clippy::unwrap_used, reason = "a helper that fails must fail its test")]

mod client;
mod dashboard;
mod keys;
mod limits;
mod objects;
mod proxy;
mod serving;
mod tenancy;

use std::ops::Deref;

use bellows_testkit::objects::text;
use bellows_testkit::{
    Bellows, Cluster, Kind, Method, Rights, TemplateBuilder, User, Value, claim, eventually, json,
    pool,
};
use tokio::process::Command;

use self::client::{Answer, Caller};

const PROGRAM: &str = env!("CARGO_BIN_EXE_bellows");
const TEMPLATES: &str = "osgymsandboxtemplates";
const POOLS: &str = "osgymsandboxwarmpools";
const CLAIMS: &str = "osgymsandboxclaims";

/// A cluster with the CRDs, in which nothing but the API server acts unless a test starts it.
struct Site {
    cluster: Cluster,
    user: User,
}

struct Replica {
    process: Bellows,
    anybody: Caller,
}

impl Deref for Site {
    type Target = Cluster;

    fn deref(&self) -> &Cluster {
        &self.cluster
    }
}

impl Site {
    async fn new() -> Self {
        let cluster = Cluster::with(&[]).await.unwrap();
        cluster.install_crds().await;
        Self { user: cluster.user(&Rights::fleet_api()).await, cluster }
    }

    async fn replica(&self, flags: &[&str]) -> Replica {
        let flags = [&["--api-address=127.0.0.1:0"], flags].concat();
        let process = Bellows::without_cloud(PROGRAM, &self.user, &flags).await.unwrap();
        let log = process.log();
        let (_, rest) = log.split_once("serving the Fleet API at ").unwrap();
        Replica { anybody: Caller::at(rest.lines().next().unwrap()), process }
    }

    async fn keys(&self, arguments: &str) -> std::process::Output {
        let mut command = Command::new(PROGRAM);
        command.arg("keys").args(arguments.split(' ')).env("KUBECONFIG", &self.user.kubeconfig);
        command.output().await.unwrap()
    }

    /// The JSON that a `bellows keys` command prints.
    async fn keys_json(&self, arguments: &str) -> Value {
        let output = self.keys(&format!("{arguments} -o json")).await;
        assert!(output.status.success(), "{output:?}");
        serde_json::from_slice(&output.stdout).unwrap()
    }

    /// A new tenant, which has a namespace of its own name.
    async fn tenant(&self, replica: &Replica, name: &str) -> Caller {
        let tenant = replica.anybody.log_in(&self.keys_json(&format!("create {name}")).await).await;
        tenant.create_namespace(name).await.expect(201);
        tenant
    }

    /// Does the namespace controller's part for one that is being deleted.
    async fn finish_deleting(&self, namespace: &str) {
        let path = format!("{}/finalize", Kind::NAMESPACE.path(namespace));
        let mut object = self.get(Kind::NAMESPACE, namespace).await;
        object["spec"]["finalizers"] = json!([]);
        self.api().call(Method::PUT, &path, Some(&object)).await.unwrap();
    }
}

fn objects(namespace: &str, plural: &str) -> String {
    format!("/api/k8s/apis/osgym.cua.ai/v1alpha1/namespaces/{namespace}/{plural}")
}

fn object(namespace: &str, plural: &str, name: &str) -> String {
    format!("{}/{name}", objects(namespace, plural))
}

/// One that needs no privilege, with one core and 64Mi.
fn template(name: &str) -> TemplateBuilder {
    bellows_testkit::template(name).set("pod", Value::Null).set("runtime", "gvisor")
}
