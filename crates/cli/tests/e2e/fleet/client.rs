//! A client that sends paths exactly as they are written.

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use super::*;

#[derive(Clone)]
pub struct Caller {
    pub url: String,
    pub token: Option<String>,
}

#[derive(Debug)]
pub struct Answer {
    pub status: u16,
    pub head: String,
    pub body: Value,
}

impl Answer {
    #[track_caller]
    pub fn expect(self, status: u16) -> Value {
        assert_eq!(self.status, status, "{}", self.body);
        self.body
    }

    /// Expects an error of the gateway's own.
    #[track_caller]
    pub fn refuses(self, status: u16, words: &str) {
        let body = self.expect(status);
        assert!(text(&body["error"]).contains(words), "{body}");
    }
}

impl Caller {
    pub fn at(url: &str) -> Self {
        Self { url: url.to_owned(), token: None }
    }

    /// The same token at another replica.
    pub fn through(&self, replica: &Replica) -> Self {
        Self { url: replica.anybody.url.clone(), ..self.clone() }
    }

    pub async fn ask_for_token(&self, key: &Value) -> Answer {
        use base64::Engine;
        let pair = format!("{}:{}", text(&key["client_id"]), text(&key["client_secret"]));
        let header =
            format!("Authorization: Basic {}\r\n", base64::prelude::BASE64_STANDARD.encode(pair));
        Self::at(&self.url)
            .raw("POST", "/oauth/token", &header, "grant_type=client_credentials")
            .await
    }

    pub async fn log_in(&self, key: &Value) -> Self {
        let grant = self.ask_for_token(key).await.expect(200);
        Self { token: Some(text(&grant["access_token"]).to_owned()), ..self.clone() }
    }

    /// Sends a request's head, whose `headers` each end a line.
    pub async fn open(&self, method: &str, path: &str, headers: &str) -> TcpStream {
        let host = self.url.trim_start_matches("http://");
        let token = self.token.iter().map(|token| format!("Authorization: Bearer {token}\r\n"));
        let token: String = token.collect();
        let head = format!("{method} {path} HTTP/1.1\r\nHost: {host}\r\n{token}{headers}\r\n");
        let mut stream = TcpStream::connect(host).await.unwrap();
        stream.set_nodelay(true).unwrap();
        stream.write_all(head.as_bytes()).await.unwrap();
        stream
    }

    pub async fn raw(&self, method: &str, path: &str, headers: &str, body: &str) -> Answer {
        let headers = format!("Connection: close\r\nContent-Length: {}\r\n{headers}", body.len());
        let mut stream = self.open(method, path, &headers).await;
        // A refusal may come before the body is read, and the connection is then reset.
        let _ = stream.write_all(body.as_bytes()).await;
        let mut reply = Vec::new();
        let _ = stream.read_to_end(&mut reply).await;
        let reply = String::from_utf8(reply).unwrap();
        let (head, body) = reply.split_once("\r\n\r\n").unwrap();
        let body = serde_json::from_str(body).unwrap_or_else(|_| body.into());
        Answer { status: head[9..12].parse().unwrap(), head: head.to_lowercase(), body }
    }

    pub async fn get(&self, path: &str) -> Answer {
        self.raw("GET", path, "", "").await
    }

    pub async fn delete(&self, path: &str) -> Answer {
        self.raw("DELETE", path, "", "").await
    }

    pub async fn post(&self, path: &str, body: Value) -> Answer {
        self.raw("POST", path, "Content-Type: application/json\r\n", &body.to_string()).await
    }

    pub async fn patch(&self, path: &str, body: Value) -> Answer {
        self.raw("PATCH", path, "Content-Type: application/merge-patch+json\r\n", &body.to_string())
            .await
    }

    pub async fn create_namespace(&self, name: &str) -> Answer {
        self.post("/api/namespaces", json!({"name": name})).await
    }

    pub async fn create(&self, namespace: &str, manifest: impl Into<Value>) -> Answer {
        let mut manifest = manifest.into();
        manifest["metadata"]["namespace"] = namespace.into();
        let plural = format!("{}s", text(&manifest["kind"]).to_lowercase());
        self.post(&objects(namespace, &plural), manifest).await
    }

    pub async fn namespaces(&self) -> Vec<String> {
        let all = self.get("/api/namespaces").await.expect(200);
        all.as_array().unwrap().iter().map(|it| text(&it["name"]).to_owned()).collect()
    }
}
