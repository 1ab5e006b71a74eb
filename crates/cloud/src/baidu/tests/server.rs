//! A loopback HTTP server that follows a script, one step for each connection.

use std::sync::{Arc, Mutex};

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};

#[derive(Clone, Copy, Debug)]
pub enum Step {
    Reply(u16, &'static str),
    /// Sends this status, and closes the connection in the middle of the body.
    CutBody(u16),
    /// Answers with a JSON error that repeats the `Authorization` header.
    Echo,
    Close,
    Hang,
}

#[derive(Clone)]
pub struct Request {
    pub line: String,
    headers: Vec<(String, String)>,
    pub body: String,
}

impl Request {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(known, _)| known == name).map(|(_, value)| value.as_str())
    }
}

pub struct Server {
    pub address: String,
    seen: Arc<Mutex<Vec<Request>>>,
}

impl Server {
    /// Once the script has run out, every request succeeds.
    pub async fn start(script: &[Step]) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap().to_string();
        let server = Self { address, seen: Arc::default() };
        let (seen, script) = (server.seen.clone(), script.to_vec());
        tokio::spawn(async move {
            for step in script.into_iter().chain(std::iter::repeat(Step::Reply(200, "{}"))) {
                let mut stream = BufReader::new(listener.accept().await.unwrap().0);
                let request = read(&mut stream).await;
                seen.lock().unwrap().push(request.clone());
                tokio::spawn(answer(stream, request, step));
            }
        });
        server
    }

    pub fn seen(&self) -> Vec<Request> {
        self.seen.lock().unwrap().clone()
    }
}

async fn read(stream: &mut BufReader<TcpStream>) -> Request {
    let mut lines = (&mut *stream).lines();
    let line = lines.next_line().await.unwrap().unwrap();
    let mut request = Request { line, headers: Vec::new(), body: String::new() };
    while let Some((name, value)) = lines.next_line().await.unwrap().unwrap().split_once(": ") {
        request.headers.push((name.to_lowercase(), value.to_owned()));
    }
    let length = request.header("content-length").map_or(0, |length| length.parse().unwrap());
    stream.take(length).read_to_string(&mut request.body).await.unwrap();
    request
}

async fn answer(mut stream: BufReader<TcpStream>, request: Request, step: Step) {
    let reply = |status: u16, length: usize, body: &str| {
        let headers = "location: /elsewhere\r\nx-bce-request-id: from-header";
        format!("HTTP/1.1 {status} X\r\n{headers}\r\ncontent-length: {length}\r\n\r\n{body}")
    };
    let text = match step {
        Step::Reply(status, body) => reply(status, body.len(), body),
        Step::CutBody(status) => reply(status, 100, "{"),
        Step::Echo => {
            let body = format!("{{\"message\": {:?}}}", request.header("authorization").unwrap());
            reply(403, body.len(), &body)
        }
        Step::Close => return,
        Step::Hang => std::future::pending().await,
    };
    stream.write_all(text.as_bytes()).await.unwrap();
    if matches!(step, Step::Reply(..)) {
        // Looks fit for another request, but dies if one comes, like a connection gone stale.
        let _ = stream.read_u8().await;
    }
}
