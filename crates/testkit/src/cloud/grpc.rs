//! External gRPC: a Python server speaks the protocol, and asks here in lines of JSON.

use std::future::ready;
use std::net::Ipv4Addr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::time::{sleep, timeout};

use super::shared::Mishap;
use super::{Call, Cloud, Fault, Front, Group, Machine, Shared, Status};
use crate::objects::{items, text};
use crate::process::{Process, Scope, free_port};
use crate::wait::{OrFail, PATIENCE};
use crate::{Cluster, Python};

const SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/src/cloud/grpc/server.py");
const REQUIREMENTS: &str = include_str!("grpc/requirements.txt");
/// A mistaken order should fail its test, not exhaust the machine.
const LARGEST_ORDER: u64 = 10_000;

/// A `grpcio` server in front of the emulated machines. It stops when this is dropped.
pub struct GrpcServer {
    process: Process,
    scope: Scope,
    port: u16,
    cloud_port: u16,
}

impl GrpcServer {
    /// Serves a cloud of any dialect. `settings` may have:
    ///
    /// | Key | Effect |
    /// |---|---|
    /// | `older` | uses the fields from before 1.35, and declines calls with a plain error |
    /// | `options`, `prices` | by group |
    /// | `no_templates` | declines to describe groups |
    /// | `caches` | repeats its listings until Refresh |
    /// | `never_delivers` | the groups whose orders only raise the target size |
    /// | `placeholders` | lists those machines as failed, under made-up ids, as AWS does |
    /// | `shouts` | the group whose first id is listed in upper case |
    /// | `padding` | bytes added to each group in NodeGroups |
    /// | `denies` | the status of every call |
    /// | `service` | the name to serve under |
    /// | `tls` | the paths `cert`, `key` and `cacert` |
    pub async fn start(cloud: &Cloud, settings: Value) -> Self {
        Self::launch(&cloud.shared, &settings).await.or_fail()
    }

    /// Kills it, and starts another at the same address.
    pub async fn restart(&mut self, settings: Value) {
        self.process.kill();
        self.process = spawn(&self.scope, self.port, self.cloud_port, &settings).await.or_fail();
    }

    /// Writes its cloud config, with these further lines of YAML.
    pub fn config(&self, more: &str) -> PathBuf {
        let path = self.scope.folder().join("cloud.yaml");
        let yaml = format!("address: 127.0.0.1:{}\ngrpc_timeout: 20s\n{more}", self.port);
        std::fs::write(&path, yaml).or_fail();
        path
    }

    /// The requests for one method since it last started, in protobuf's JSON.
    pub fn requests(&self, method: &str) -> Vec<Value> {
        let log = self.process.log();
        let requests = log.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
        requests.filter(|request| request["method"] == method).collect()
    }

    async fn launch(cloud: &Arc<Shared>, settings: &Value) -> Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let (scope, port, cloud_port) =
            (Scope::new()?, free_port()?, listener.local_addr()?.port());
        let shared = cloud.clone();
        cloud.spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                let cloud = shared.clone();
                shared.spawn(async move { drop(converse(&cloud, stream).await) });
            }
        });
        Ok(Self {
            process: spawn(&scope, port, cloud_port, settings).await?,
            scope,
            port,
            cloud_port,
        })
    }
}

async fn spawn(scope: &Scope, port: u16, cloud_port: u16, settings: &Value) -> Result<Process> {
    let mut command = Python::with(REQUIREMENTS).await.command();
    command.arg(SCRIPT).arg(scope.folder());
    command.args([port.to_string(), cloud_port.to_string(), settings.to_string()]);
    let mut process = scope.spawn("grpc-server", &mut command)?;
    let serving = async {
        while !process.log().lines().any(|line| line == "serving") {
            process.check_alive()?;
            sleep(Duration::from_millis(20)).await;
        }
        anyhow::Ok(())
    };
    timeout(PATIENCE, serving).await.context("the gRPC server never started")??;
    Ok(process)
}

pub(super) async fn serve(cloud: &Arc<Shared>, _: &Cluster) -> Result<Front> {
    let server = GrpcServer::launch(cloud, &json!({})).await?;
    Ok(Front {
        provider: "externalgrpc",
        config: server.config(""),
        group_flags: Vec::new(),
        group_id: str::to_owned,
        _guard: Box::new(server),
    })
}

async fn converse(cloud: &Arc<Shared>, stream: TcpStream) -> Result<()> {
    let (mut stream, mut line) = (BufReader::new(stream), String::new());
    stream.read_line(&mut line).await?;
    cloud.ledger().requests += 1;
    let reply =
        answer(cloud, &serde_json::from_str(&line)?).await.unwrap_or_else(|mishap| match mishap {
            Mishap::Blank => json!({}),
            Mishap::Down => failure("UNAVAILABLE", "it is down"),
            Mishap::Internal => failure("UNKNOWN", "it timed out"),
            Mishap::Refused => failure("FAILED_PRECONDITION", "the cloud refuses this"),
            Mishap::Throttled => failure("RESOURCE_EXHAUSTED", "too many requests"),
        });
    Ok(stream.write_all(reply.to_string().as_bytes()).await?)
}

fn failure(code: &str, message: &str) -> Value {
    json!({"code": code, "message": message})
}

async fn answer(cloud: &Arc<Shared>, request: &Value) -> Result<Value, Mishap> {
    let (method, id) = (text(&request["method"]), text(&request["id"]));
    let call = match method {
        "GPULabel" => return Ok(json!({"label": "baidu/nvidia_name"})),
        "NodeGroups" if cloud.ledger().down => return Err(Mishap::Down),
        "NodeGroups" => {
            let offer = |it: &Group| json!({"id": it.id, "minSize": it.min, "maxSize": it.max});
            return Ok(json!({"nodeGroups": cloud.groups.iter().map(offer).collect::<Value>()}));
        }
        "NodeGroupTargetSize" => {
            let size =
                cloud.ledger().members(id).filter(|it| it.status != Status::Deleting).count();
            return Ok(json!({"targetSize": size}));
        }
        "NodeGroupNodes" => Call::List,
        "NodeGroupTemplateNodeInfo" => Call::Describe,
        "NodeGroupIncreaseSize" => Call::Order,
        "NodeGroupDeleteNodes" => Call::Release,
        _ => return Ok(failure("UNIMPLEMENTED", "no such call")),
    };
    let Some(group) = cloud.group(id) else { return Ok(failure("NOT_FOUND", "no such group")) };
    cloud.handle(call, id, |fault| ready(carry_out(cloud, call, group, request, fault))).await
}

fn carry_out(
    cloud: &Arc<Shared>,
    call: Call,
    group: &Group,
    request: &Value,
    fault: Option<Fault>,
) -> Value {
    match call {
        Call::List => {
            json!({"instances": cloud.listed(&group.id, fault).iter().map(instance).collect::<Value>()})
        }
        Call::Describe => group.settled_node(&group.id, "template"),
        Call::Order => match request["delta"].as_u64() {
            Some(count @ 1..=LARGEST_ORDER) => {
                cloud.order(group, count as u32);
                json!({})
            }
            _ => failure("INVALID_ARGUMENT", "the delta is out of range"),
        },
        Call::Release => release(cloud, group, items(&request["nodes"])),
    }
}

fn instance(machine: &Machine) -> Value {
    let status = match machine.status {
        Status::CreateFailed => json!({
            "instanceState": "CREATING",
            "errorInfo": {"errorCode": "CREATE_FAILED", "errorMessage": "sold out", "errorClass": 1},
        }),
        other => json!({"instanceState": other.on_the_wire()}),
    };
    json!({"id": format!("cce://{}", machine.id), "status": status})
}

/// A real server would lower the target again for a repeat, so here one costs a bystander.
fn release(cloud: &Arc<Shared>, group: &Group, nodes: &[Value]) -> Value {
    for node in nodes {
        let id = text(&node["providerID"]).trim_start_matches("cce://");
        if text(&node["name"]).is_empty() || cloud.ledger().issued.get(id) != Some(&group.id) {
            return failure("UNKNOWN", "the node does not belong to the group");
        }
        let members: Vec<Machine> = cloud.ledger().members(&group.id).cloned().collect();
        let live = || members.iter().filter(|it| it.status != Status::Deleting);
        if let Some(victim) = live().find(|it| it.id == id).or_else(|| live().next()) {
            cloud.release(&victim.id);
        }
    }
    json!({})
}
