//! Takes the calls of one connection to the provider's methods.
//!
//! tonic's transport would turn on HTTP/2 in hyper for the whole workspace, and so in `bellows`.

use std::future::ready;
use std::sync::Arc;

use bytes::Bytes;
use h2::RecvStream;
use h2::server::SendResponse;
use http::{Request, Response};
use http_body_util::{BodyExt, Full};
use tonic::Status;
use tonic::body::Body;
use tonic::server::Grpc;
use tonic_prost::ProstCodec;

use super::{Plugin, Stream};
use crate::protocol::Empty;
use crate::provider;

const SHUTDOWN: &str = "/plugin.GRPCController/Shutdown";
const LARGEST_REQUEST: usize = 4 << 20;

pub(super) async fn serve(stream: impl Stream, plugin: Arc<Plugin>) {
    let Ok(mut connection) = h2::server::handshake(stream).await else { return };
    let mut is_last = false;
    while let Some(Ok((request, reply))) = connection.accept().await {
        if request.uri().path() == SHUTDOWN {
            is_last = true;
            connection.graceful_shutdown();
        }
        let plugin = plugin.clone();
        tokio::spawn(async move {
            // It fails only if the caller has gone.
            let _ = send(route(&plugin, request).await, reply).await;
        });
    }
    if is_last {
        plugin.shutdown.notify_one();
    }
}

async fn route(plugin: &Plugin, call: Request<RecvStream>) -> Response<Body> {
    let provider = &plugin.provider;
    let path = call.uri().path().to_owned();
    match path.strip_prefix("/tfplugin6.Provider/").unwrap_or(&path) {
        "GetMetadata" => unary(call, |Empty {}| ready(provider::metadata())).await,
        "GetProviderSchema" => unary(call, |Empty {}| ready(provider::schemas())).await,
        "GetResourceIdentitySchemas" | "GetFunctions" | SHUTDOWN => {
            unary(call, |Empty {}| ready(Empty {})).await
        }
        "ValidateProviderConfig" => unary(call, |it| ready(provider::validate_settings(it))).await,
        "ValidateResourceConfig" => unary(call, |it| ready(provider::validate(it))).await,
        "UpgradeResourceState" => unary(call, |it| ready(provider::upgrade(it))).await,
        "MoveResourceState" => unary(call, |it| ready(provider::move_state(it))).await,
        "PlanResourceChange" => unary(call, |it| ready(provider::plan(it))).await,
        "ConfigureProvider" => unary(call, |it| provider.configure(it)).await,
        "ReadResource" => unary(call, |it| provider.read(it)).await,
        "ApplyResourceChange" => unary(call, |it| provider.apply(it)).await,
        "ImportResourceState" => unary(call, |it| provider.import(it)).await,
        "StopProvider" => unary(call, |Empty {}| ready(provider.stop())).await,
        _ => Status::unimplemented(format!("{path} is not served")).into_http(),
    }
}

async fn unary<In, Out, Answer>(
    call: Request<RecvStream>,
    method: impl Fn(In) -> Answer,
) -> Response<Body>
where
    In: prost::Message + Default + 'static,
    Out: prost::Message + 'static,
    Answer: Future<Output = Out>,
{
    let (head, body) = call.into_parts();
    let body = match receive(body).await {
        Ok(body) => Full::new(body),
        Err(status) => return status.into_http(),
    };
    let service = tower::service_fn(move |request: tonic::Request<In>| {
        let answer = method(request.into_inner());
        async move { Ok::<_, Status>(tonic::Response::new(answer.await)) }
    });
    Grpc::new(ProstCodec::<Out, In>::default())
        .unary(service, Request::from_parts(head, body))
        .await
}

async fn receive(mut stream: RecvStream) -> Result<Bytes, Status> {
    let broken = |error: h2::Error| Status::cancelled(error.to_string());
    let mut body = Vec::new();
    while let Some(chunk) = stream.data().await {
        let chunk = chunk.map_err(broken)?;
        stream.flow_control().release_capacity(chunk.len()).map_err(broken)?;
        body.extend_from_slice(&chunk);
        if body.len() > LARGEST_REQUEST {
            return Err(Status::resource_exhausted("the request is larger than 4 MiB"));
        }
    }
    Ok(body.into())
}

async fn send(response: Response<Body>, mut reply: SendResponse<Bytes>) -> anyhow::Result<()> {
    let (head, body) = response.into_parts();
    let body = body.collect().await?;
    // A refusal has its status in the head, and nothing after it.
    let trailers = body.trailers().cloned();
    let mut stream = reply.send_response(Response::from_parts(head, ()), trailers.is_none())?;
    if let Some(trailers) = trailers {
        stream.send_data(body.to_bytes(), false)?;
        stream.send_trailers(trailers)?;
    }
    Ok(())
}
