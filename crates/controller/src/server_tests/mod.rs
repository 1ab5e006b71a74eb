//! The calls, made without an engine against a real API server, under Cluster Autoscaler's role.

mod objects;
mod sandboxes;
mod state;
mod watches;

use bellows_testkit::{Cluster, Rights, User, Value, json};

use crate::Connection;
use crate::api::Api;

const HOME: &str = "kube-system";

pub async fn cluster() -> (Cluster, Api) {
    let cluster = Cluster::with(&[]).await.unwrap();
    let api = connect(&cluster, &Rights::cluster_autoscaler()).await;
    (cluster, api)
}

async fn connect(cluster: &Cluster, rights: &Rights) -> Api {
    Api::connect(&connection(&cluster.user(rights).await)).await.unwrap()
}

fn connection(user: &User) -> Connection {
    Connection { kubeconfig: Some(user.kubeconfig.clone()), ..Connection::default() }
}

fn node(name: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": name}})
}

fn uid(object: &Value) -> &str {
    object["metadata"]["uid"].as_str().unwrap()
}
