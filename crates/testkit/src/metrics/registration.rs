//! The APIServices that lead the API server to the emulator.

use anyhow::Result;
use http::Method;
use serde_json::json;

use super::Shared;
use crate::Kind;
use crate::api::found;
use crate::wait::Deadline;

const HOME: &str = "kube-system";

pub(super) async fn register(shared: &Shared, port: u16) -> Result<()> {
    // A name of its own, since the API server remembers what each Service once offered.
    let service = format!("metrics-{port}");
    let manifest = json!({
        "apiVersion": "v1",
        "kind": "Service",
        "metadata": {"name": service, "namespace": HOME},
        "spec": {"type": "ExternalName", "externalName": "localhost"},
    });
    shared.api.create(&manifest).await?;
    for (group, version) in shared.apis() {
        let manifest = json!({
            "apiVersion": Kind::API_SERVICE.api_version,
            "kind": Kind::API_SERVICE.name,
            "metadata": {"name": format!("{version}.{group}")},
            "spec": {
                "group": group,
                "version": version,
                "service": {"name": service, "namespace": HOME, "port": port},
                "insecureSkipTLSVerify": true,
                "groupPriorityMinimum": 100,
                "versionPriority": 100,
            },
        });
        shared.api.create(&manifest).await?;
    }
    for (group, version) in shared.apis() {
        shared.api.await_discovery(&format!("{group}/{version}"), None).await?;
    }
    Ok(())
}

pub(super) async fn unregister(shared: &Shared) -> Result<()> {
    for (group, version) in shared.apis() {
        shared.api.delete_now(Kind::API_SERVICE, &format!("{version}.{group}")).await?;
        let path = format!("/apis/{group}/{version}");
        let deadline = Deadline::awaiting(format!("{group} to go"));
        while !matches!(found(shared.api.call(Method::GET, &path, None).await), Ok(None)) {
            deadline.pause().await?;
        }
    }
    Ok(())
}
