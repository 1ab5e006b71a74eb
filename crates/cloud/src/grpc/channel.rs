//! Unary gRPC calls over one connection, which is opened again when it is lost.

use bytes::{BufMut, Bytes};
use h2::client::SendRequest;
use http::{Request, StatusCode};
use prost::Message;
use tokio::sync::Mutex;
use tokio::time::timeout;

use super::config::Config;
use super::dial::dial;
use super::status::outcome;
use crate::CloudError;
use crate::error::refused;

pub(super) const SERVICE: &str = "clusterautoscaler.cloudprovider.v1.externalgrpc.CloudProvider";
const LARGEST_REPLY: usize = 64 << 20;

pub(super) struct Channel {
    pub config: Config,
    connection: Mutex<Option<SendRequest<Bytes>>>,
}

impl Channel {
    pub fn new(config: Config) -> Self {
        Self { config, connection: Mutex::default() }
    }

    /// Sends the request at most once.
    pub async fn call<R: Message + Default>(
        &self,
        method: &str,
        request: &impl Message,
    ) -> Result<R, CloudError> {
        let (address, patience) = (&self.config.address, self.config.timeout);
        let sender = timeout(patience, self.sender()).await.map_err(|_| {
            CloudError::NotSent(format!("cannot connect to {address} within {patience:?}"))
        })??;
        let exchange = self.exchange(sender, method, frame(request));
        let Ok(reply) = timeout(patience, exchange).await else {
            // The connection may be dead. Calls that are using it keep it until they end.
            if let Ok(mut connection) = self.connection.try_lock() {
                *connection = None;
            }
            let mend = "raise grpc_timeout if the server needs longer";
            return Err(CloudError::Doubtful(format!("{method} took over {patience:?}; {mend}")));
        };
        unframe(&reply?).map_err(|flaw| CloudError::Doubtful(format!("{method}: {flaw}")))
    }

    async fn sender(&self) -> Result<SendRequest<Bytes>, CloudError> {
        let mut connection = self.connection.lock().await;
        if let Some(sender) = connection.clone()
            && let Ok(sender) = sender.ready().await
        {
            return Ok(sender);
        }
        Ok(connection.insert(dial(&self.config).await?).clone())
    }

    async fn exchange(
        &self,
        mut sender: SendRequest<Bytes>,
        method: &str,
        message: Bytes,
    ) -> Result<Vec<u8>, CloudError> {
        let Config { address, tls, timeout, .. } = &self.config;
        let unsent = |error: String| CloudError::NotSent(format!("{method}: {error}"));
        let broken = |error: h2::Error| match error.reason() {
            Some(h2::Reason::REFUSED_STREAM) => unsent(error.to_string()),
            _ => CloudError::Doubtful(format!("{method}: {error}")),
        };
        let scheme = if tls.is_some() { "https" } else { "http" };
        let request = Request::post(format!("{scheme}://{address}/{SERVICE}/{method}"))
            .header("content-type", "application/grpc")
            .header("te", "trailers")
            .header("grpc-timeout", format!("{}m", timeout.as_millis().max(1)))
            .header("user-agent", concat!("bellows/", env!("CARGO_PKG_VERSION")))
            .body(())
            .map_err(|error| unsent(error.to_string()))?;
        let (response, mut upload) =
            sender.send_request(request, false).map_err(|error| unsent(error.to_string()))?;
        // A server may answer before it has read this, and the answer tells more.
        let _ = upload.send_data(message, true);

        let (head, mut body) = response.await.map_err(broken)?.into_parts();
        outcome(method, &head.headers).transpose()?;
        let kind = head.headers.get("content-type");
        let is_grpc = kind.is_some_and(|it| it.as_bytes().starts_with(b"application/grpc"));
        if head.status != StatusCode::OK || !is_grpc {
            return Err(not_grpc(method, head.status));
        }
        let mut reply = Vec::new();
        while let Some(chunk) = body.data().await {
            let chunk = chunk.map_err(broken)?;
            body.flow_control().release_capacity(chunk.len()).map_err(broken)?;
            reply.extend_from_slice(&chunk);
            if reply.len() > LARGEST_REPLY {
                return Err(CloudError::Doubtful(format!("{method}: the reply is over 64 MiB")));
            }
        }
        let trailers = body.trailers().await.map_err(broken)?.unwrap_or_default();
        let cut_off = || CloudError::Doubtful(format!("{method}: the reply has no status"));
        outcome(method, &trailers).ok_or_else(cut_off)?.map(|()| reply)
    }
}

/// The answer of a proxy, or of some other service.
fn not_grpc(method: &str, status: StatusCode) -> CloudError {
    let message = format!("{method}: the answer is HTTP {status}, and not gRPC");
    match status.as_u16() {
        429 => CloudError::NotSent(message),
        408 | 500.. => CloudError::Doubtful(message),
        _ => refused("NotGrpc", format!("{message}; check the address")),
    }
}

fn frame(message: &impl Message) -> Bytes {
    let message = message.encode_to_vec();
    let mut frame = vec![0];
    frame.put_u32(u32::try_from(message.len()).unwrap_or(u32::MAX));
    frame.extend(message);
    frame.into()
}

fn unframe<R: Message + Default>(frame: &[u8]) -> Result<R, String> {
    match frame.split_first_chunk::<5>() {
        Some(([0, length @ ..], message))
            if u32::from_be_bytes(*length) as usize == message.len() =>
        {
            R::decode(message).map_err(|error| error.to_string())
        }
        _ => Err("the reply is not one whole message".to_owned()),
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use tokio::io::{AsyncWriteExt, copy, sink};
    use tokio::net::TcpListener;

    use super::*;

    async fn listen(timeout: Duration) -> (TcpListener, Channel) {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap().to_string().parse().unwrap();
        (listener, Channel::new(Config { address, tls: None, timeout, has_unknown_keys: false }))
    }

    #[tokio::test]
    async fn a_server_that_never_greets_was_sent_nothing() {
        let (_listener, channel) = listen(Duration::from_millis(50)).await;
        assert!(matches!(channel.call::<()>("Refresh", &()).await, Err(CloudError::NotSent(_))));
    }

    #[tokio::test]
    async fn a_web_server_is_refused() {
        let (listener, channel) = listen(Duration::from_secs(60)).await;
        tokio::spawn(async move {
            while let Ok((mut stream, _)) = listener.accept().await {
                let _ = stream.write_all(b"HTTP/1.1 400 Bad Request\r\n\r\n").await;
                let _ = copy(&mut stream, &mut sink()).await;
            }
        });
        let error = channel.call::<()>("Refresh", &()).await.unwrap_err();
        assert!(matches!(&error, CloudError::Refused { code, .. } if code == "NotGrpc"), "{error}");
    }

    #[tokio::test]
    async fn a_missed_deadline_leaves_the_call_in_doubt_and_gives_the_connection_up() {
        let (listener, mut channel) = listen(Duration::from_millis(50)).await;
        tokio::spawn(async move {
            let (stream, _) = listener.accept().await.unwrap();
            let mut connection = h2::server::handshake(stream).await.unwrap();
            let mut unanswered = Vec::new();
            while let Some(Ok(request)) = connection.accept().await {
                unanswered.push(request);
            }
        });
        channel.sender().await.unwrap();
        let error = channel.call::<()>("Refresh", &()).await.unwrap_err();
        assert!(matches!(&error, CloudError::Doubtful(why) if why.contains("grpc_timeout")));
        assert!(channel.connection.get_mut().is_none());
    }

    #[test]
    fn a_reply_that_is_cut_short_anywhere_is_an_error() {
        let whole = frame(&"workers".to_owned());
        assert_eq!(unframe(&whole), Ok("workers".to_owned()));
        assert!((0..whole.len()).all(|length| unframe::<String>(&whole[..length]).is_err()));
    }
}
