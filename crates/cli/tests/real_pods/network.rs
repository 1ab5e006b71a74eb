//! Stands in for kube-proxy and cluster DNS, inside the test's own network.

use std::net::Ipv4Addr;
use std::process::Command;

use tokio::io::copy_bidirectional;
use tokio::net::{TcpListener, TcpStream, UdpSocket};

pub const API_SERVER: &str = "kubernetes.default.svc";
pub const CLOUD: &str = "cloud.example.test";

/// That of the Service `kubernetes`. The API server's certificate names it.
const SERVICE: Ipv4Addr = Ipv4Addr::new(10, 96, 0, 1);
/// The kubelet's `clusterDNS`.
const NAME_SERVER: Ipv4Addr = Ipv4Addr::new(10, 96, 0, 10);
const DNS_HEADER: usize = 12;
const TYPE_A: [u8; 2] = [0, 1];

/// Lets pods reach these two loopback addresses, until the test ends. TLS passes through.
pub async fn serve(api_server: &str, cloud: &str) {
    for address in [SERVICE, NAME_SERVER] {
        let arguments = ["address", "add", &address.to_string(), "dev", "lo"];
        assert!(Command::new("ip").args(arguments).status().expect("ip runs").success());
    }
    for (port, target) in [(443, api_server), (80, cloud)] {
        let listener = TcpListener::bind((SERVICE, port)).await.expect("a free port");
        tokio::spawn(forward(listener, target.to_owned()));
    }
    tokio::spawn(answer_lookups(UdpSocket::bind((NAME_SERVER, 53)).await.expect("a free port")));
}

async fn forward(listener: TcpListener, target: String) {
    while let Ok((mut pod, _)) = listener.accept().await {
        let target = target.clone();
        tokio::spawn(async move {
            let mut server = TcpStream::connect(target).await?;
            copy_bidirectional(&mut pod, &mut server).await
        });
    }
}

async fn answer_lookups(socket: UdpSocket) {
    let mut buffer = [0; 512];
    while let Ok((length, asker)) = socket.recv_from(&mut buffer).await {
        if let Some(reply) = reply_to(&buffer[..length]) {
            // The asker tries again.
            let _ = socket.send_to(&reply, asker).await;
        }
    }
}

/// Both names have the Service's address, and no other name exists.
fn reply_to(query: &[u8]) -> Option<Vec<u8>> {
    let (mut labels, mut rest) = (Vec::new(), query.get(DNS_HEADER..)?);
    while let [length @ 1..=63, after @ ..] = rest {
        let (label, after) = after.split_at_checked(usize::from(*length))?;
        labels.push(String::from_utf8_lossy(label));
        rest = after;
    }
    let is_known = [API_SERVER, CLOUD].contains(&labels.join(".").as_str());
    let has_answer = is_known && rest.get(1..3)? == TYPE_A;
    // The name's closing zero, the type and the class end the question.
    let question = query.get(DNS_HEADER..query.len() - rest.len() + 5)?;

    let (id, code) = (&query[..2], if is_known { 0 } else { 3 });
    let flags = [0x81, 0x80 | code];
    let counts = [0, 1, 0, u8::from(has_answer), 0, 0, 0, 0];
    let mut reply = [id, &flags, &counts, question].concat();
    if has_answer {
        let (same_name, internet, a_minute, four_bytes) =
            ([0xc0, 12], [0, 1], [0, 0, 0, 60], [0, 4]);
        let record: [&[u8]; _] =
            [&same_name, &TYPE_A, &internet, &a_minute, &four_bytes, &SERVICE.octets()];
        reply.extend(record.concat());
    }
    Some(reply)
}
