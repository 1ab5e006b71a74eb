//! Cluster API: its objects on the real API server, behind a proxy that brings the faults.

mod controllers;
pub mod objects;

use std::net::Ipv4Addr;
use std::sync::Arc;

use anyhow::Result;
use axum::body::Bytes;
use axum::extract::State;
use axum::response::{IntoResponse, Response};
use axum::{Json, Router};
use http::request::Parts;
use http::{Method, StatusCode};
use serde_json::{Value, json};
use tokio::net::TcpListener;

use self::controllers::Controllers;
use super::shared::Mishap;
use super::{Call, Fault, Front, Shared};
use crate::objects::{name, text};
use crate::relay::{failure, kubeconfig};
use crate::{Api, ApiError, Cluster};

struct Proxy {
    cloud: Arc<Shared>,
    controllers: Arc<Controllers>,
    /// It has only the rights that the manual asks for.
    api: Api,
}

pub(super) async fn serve(cloud: &Arc<Shared>, cluster: &Cluster) -> Result<Front> {
    objects::install(cluster, &["v1beta2", "v1beta1"]).await;
    let controllers = Controllers::start(cloud).await?;
    let api = cluster.user(&objects::rights()).await.api;
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
    let config = cluster.folder().join("management.kubeconfig");
    std::fs::write(&config, kubeconfig(listener.local_addr()?))?;
    let proxy = Arc::new(Proxy { cloud: cloud.clone(), controllers, api });
    let serving = axum::serve(listener, Router::new().fallback(answer).with_state(proxy));
    cloud.spawn(async { drop(serving.await) });
    Ok(Front {
        provider: "clusterapi",
        config,
        group_flags: vec!["--node-group-auto-discovery=clusterapi:clusterName=emulated".into()],
        group_id: |group| format!("MachineDeployment/default/{group}"),
        _guard: Box::new(()),
    })
}

async fn answer(State(proxy): State<Arc<Proxy>>, head: Parts, body: Bytes) -> Response {
    proxy.cloud.ledger().requests += 1;
    let body = serde_json::from_slice(&body).ok();
    let (status, message) = match proxy.route(&head, body.as_ref()).await {
        Ok(Ok(reply)) => return Json(reply).into_response(),
        Ok(Err(error)) => (error.status.unwrap_or(502), error.to_string()),
        Err(Mishap::Blank) => return Json(json!({})).into_response(),
        Err(Mishap::Down) => (503, "it is down".to_owned()),
        Err(Mishap::Internal) => (500, "it timed out".to_owned()),
        Err(Mishap::Refused) => (400, "OperationDenied: the cloud refuses this".to_owned()),
        Err(Mishap::Throttled) => (429, "too many requests".to_owned()),
    };
    failure(StatusCode::from_u16(status).unwrap_or(StatusCode::BAD_GATEWAY), &message)
}

impl Proxy {
    async fn route(
        &self,
        head: &Parts,
        body: Option<&Value>,
    ) -> Result<Result<Value, ApiError>, Mishap> {
        let target = head.uri.to_string();
        let forward = || self.api.call(head.method.clone(), &target, body);
        let backwards: Vec<_> = head.uri.path().rsplit('/').collect();
        match (&head.method, &backwards[..], body) {
            (&Method::GET, ["machines", ..], _) => {
                let work = async |fault| forward().await.map(|page| self.spoil(page, fault));
                self.cloud.handle(Call::List, "", work).await
            }
            (&Method::GET, [group, "emulatedmachinetemplates", ..], _) => {
                self.cloud.handle(Call::Describe, group, |_| forward()).await
            }
            (&Method::PUT, ["scale", group, "machinedeployments", ..], Some(scale)) => {
                let wanted = scale["spec"]["replicas"].as_u64().unwrap_or_default() as usize;
                let grows = wanted > self.controllers.live(group).len();
                let call = if grows { Call::Order } else { Call::Release };
                let work = |_| self.controllers.resize(group, wanted, forward());
                self.cloud.handle(call, group, work).await
            }
            _ if self.cloud.ledger().down => Err(Mishap::Down),
            _ => Ok(forward().await),
        }
    }

    /// All groups share one list, so a fault of one group can only spoil its part of that.
    fn spoil(&self, mut page: Value, fault: Option<Fault>) -> Value {
        let Some(machines) = page["items"].as_array_mut() else { return page };
        for group in &self.cloud.groups {
            let is_its = |machine: &Value| {
                text(&machine["metadata"]["ownerReferences"][0]["name"]) == group.id
            };
            let own = {
                let ledger = self.cloud.ledger();
                let mut rules = ledger.rules.iter().filter(|rule| rule.call == Call::List);
                rules.find(|rule| rule.group.as_ref() == Some(&group.id)).map(|rule| rule.fault)
            };
            match own.or(fault) {
                fault @ Some(Fault::EmptyList | Fault::Truncated) => {
                    let listed = self.cloud.listed(&group.id, fault);
                    machines.retain(|it| !is_its(it) || listed.iter().any(|m| m.id == name(it)));
                }
                _ if own.is_some() => machines.push(json!({
                    "metadata": {
                        "name": "garbled",
                        "namespace": "default",
                        "ownerReferences": [{"kind": "MachineSet", "name": group.id}],
                    },
                    "spec": {"providerID": 0},
                })),
                _ => {}
            }
        }
        page
    }
}
