//! Users with limited rights: service accounts, as in a real Deployment.

use std::path::PathBuf;
use std::sync::atomic::{AtomicU32, Ordering};

use anyhow::Result;
use http::Method;
use serde_json::{Value, json};

use super::plane::Plane;
use crate::objects::text;
use crate::wait::Deadline;
use crate::{Api, Kind, Rights};

const HOME: &str = "kube-system";
const TOKEN_SECONDS: u32 = 30 * 24 * 3600;

/// Somebody who can reach the API server.
#[derive(Clone)]
pub struct User {
    /// The file to give to `--kubeconfig`.
    pub kubeconfig: PathBuf,
    /// A connection with this user's rights.
    pub api: Api,
}

pub(super) async fn create(plane: &Plane, admin: &Api, rights: &Rights) -> Result<User> {
    // Never reused, so that nothing cached about an earlier test's user applies.
    static COUNT: AtomicU32 = AtomicU32::new(1);
    let name = format!("user-{}", COUNT.fetch_add(1, Ordering::Relaxed));
    admin.create(&manifest(Kind::SERVICE_ACCOUNT, &name)).await?;
    grant(admin, &name, Kind::CLUSTER_ROLE, Kind::CLUSTER_ROLE_BINDING, &rights.everywhere).await?;
    grant(admin, &name, Kind::ROLE, Kind::ROLE_BINDING, &rights.in_kube_system).await?;

    let path = format!("{}/token", Kind::SERVICE_ACCOUNT.path(&format!("{HOME}/{name}")));
    let request = json!({"spec": {"expirationSeconds": TOKEN_SECONDS}});
    let reply = admin.call(Method::POST, &path, Some(&request)).await?;
    let kubeconfig = plane.user_kubeconfig(&name, text(&reply["status"]["token"]))?;
    Ok(User { api: Api::connect(&kubeconfig).await?, kubeconfig })
}

async fn grant(admin: &Api, user: &str, role: Kind, binding: Kind, rules: &[Value]) -> Result<()> {
    let Some(sample) = rules.first() else { return Ok(()) };
    let mut object = manifest(role, user);
    object["rules"] = rules.into();
    admin.create(&object).await?;

    let mut object = manifest(binding, user);
    object["roleRef"] = json!({"kind": role.name, "name": user});
    object["subjects"] = json!([{"kind": "ServiceAccount", "namespace": HOME, "name": user}]);
    admin.create(&object).await?;
    await_effect(admin, user, sample).await
}

/// The authorizer learns of a role a moment after it is stored.
async fn await_effect(admin: &Api, user: &str, rule: &Value) -> Result<()> {
    let review = json!({"spec": {
        "user": format!("system:serviceaccount:{HOME}:{user}"),
        "resourceAttributes": {
            "namespace": HOME,
            "group": rule["apiGroups"][0],
            "resource": rule["resources"][0],
            "name": rule["resourceNames"][0],
            "verb": rule["verbs"][0],
        },
    }});
    let path = "/apis/authorization.k8s.io/v1/subjectaccessreviews";
    let deadline = Deadline::awaiting(format!("the rule {rule} to take effect"));
    while admin.call(Method::POST, path, Some(&review)).await?["status"]["allowed"] != true {
        deadline.pause().await?;
    }
    Ok(())
}

fn manifest(kind: Kind, name: &str) -> Value {
    let metadata = json!({"name": name, "namespace": kind.namespaced.then_some(HOME)});
    json!({"apiVersion": kind.api_version, "kind": kind.name, "metadata": metadata})
}
