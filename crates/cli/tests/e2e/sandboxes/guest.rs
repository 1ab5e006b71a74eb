//! The scripts that keep a token fresh in a VM, run by `sh` with `curl` in a folder that stands
//! for the guest's root. Only `mount`, `systemd-run` and `sleep` are replaced.

use std::fs;
use std::io::{BufRead, BufReader, Lines, Read, Write};
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};

use bellows_pools::manifests::runner;
use bellows_testkit::objects::{items, text};
use bellows_testkit::{Value, json, template};
use tempfile::TempDir;

use super::sandbox;

const STAND_INS: [(&str, &str); 3] = [
    ("mount", r#"cp "$DISKS/${3#LABEL=}"/* "$4""#),
    ("systemd-run", r#"while [ "${1#--}" != "$1" ]; do shift; done; exec "$@""#),
    // It ends the script when the test closes its input.
    ("sleep", r#"echo "$1"; read -r line"#),
];
const CLIENT: [(&str, &str); 2] = [
    ("client_id", "agent\n"),
    ("client_secret", r#"a long secret with $HOME, "quotes", 'more', \n and %s in it"#),
];
/// The two above, with a colon between them, in base64.
const BASIC: &str =
    "YWdlbnQ6YSBsb25nIHNlY3JldCB3aXRoICRIT01FLCAicXVvdGVzIiwgJ21vcmUnLCBcbiBhbmQgJXMgaW4gaXQ=";

struct Guest {
    folder: TempDir,
    script: Child,
    pauses: Lines<BufReader<ChildStdout>>,
}

impl Guest {
    fn boot(oidc: Value) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let vm = runner(&sandbox(template("box").runtime("kubevirt").set("oidc", oidc)));
        lay_out(folder.path(), &vm["spec"]["template"]);
        let at = |name| folder.path().join(name);
        let path = format!("{}:{}", at("bin").display(), std::env::var("PATH").unwrap());
        let mut sh = Command::new("sh");
        sh.args([at("bin/user-data"), at("guest")]).current_dir(folder.path());
        sh.env_clear().env("PATH", path).env("DISKS", at("disks"));
        let mut script = sh.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let pauses = BufReader::new(script.stdout.take().unwrap()).lines();
        Self { folder, script, pauses }
    }

    /// The length of the next pause, and the token during it.
    fn rest(&mut self) -> [String; 2] {
        [self.pauses.next().expect("the script runs").unwrap(), self.read("var/run/cua/oidc/token")]
    }

    fn wake(&mut self) {
        writeln!(self.script.stdin.as_ref().unwrap()).unwrap();
    }

    fn read(&self, file: &str) -> String {
        fs::read_to_string(self.folder.path().join("guest").join(file)).unwrap_or_default()
    }
}

impl Drop for Guest {
    fn drop(&mut self) {
        let _ = self.script.kill();
        let _ = self.script.wait();
    }
}

/// Makes each disk a folder with its label for a name, filled as KubeVirt would.
fn lay_out(folder: &Path, instance: &Value) {
    let write = |file: &str, content: &str| {
        let path = folder.join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    };
    for (name, script) in STAND_INS {
        write(&format!("bin/{name}"), &format!("#!/bin/sh\n{script}\n"));
    }
    write("guest/etc/environment", "LANG=C");
    write("guest/home/new user/.profile", "");
    write("guest/home/settled/.aws/config", "mine");
    for volume in items(&instance["spec"]["volumes"]) {
        if let Some(script) = volume["cloudInitNoCloud"]["userData"].as_str() {
            write("bin/user-data", script.strip_prefix("#cloud-boothook\n").unwrap());
        }
        for (key, value) in CLIENT.iter().filter(|_| volume["secret"]["secretName"] == "client") {
            write(&format!("disks/{}/{key}", text(&volume["secret"]["volumeLabel"])), value);
        }
        let disk = &volume["downwardAPI"];
        for field in items(&disk["fields"]) {
            let key = text(&field["fieldRef"]["fieldPath"]).split('\'').nth(1).unwrap();
            let file = format!("disks/{}/{}", text(&disk["volumeLabel"]), text(&field["path"]));
            write(&file, instance["metadata"]["annotations"][key].as_str().unwrap());
        }
    }
}

/// Gives these replies in turn, on loopback. Returns its URL and the requests that it gets.
fn token_server(replies: Vec<(u16, &'static str)>) -> (String, Receiver<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (url, (sender, requests)) =
        (format!("http://{}", listener.local_addr().unwrap()), channel());
    std::thread::spawn(move || {
        for (status, body) in replies {
            let (mut stream, mut request) = (listener.accept().unwrap().0, Vec::new());
            while !request.ends_with(b"\r\n\r\ngrant_type=client_credentials") {
                let mut byte = [0];
                stream.read_exact(&mut byte).unwrap();
                request.extend(byte);
            }
            sender.send(String::from_utf8(request).unwrap()).unwrap();
            write!(stream, "HTTP/1.1 {status} X\r\nContent-Length: {}\r\n\r\n{body}", body.len())
                .unwrap();
        }
    });
    (url, requests)
}

#[test]
fn the_token_is_renewed_and_outlives_a_failed_renewal() {
    let (server, requests) = token_server(vec![
        (200, r#"{"access_token":"one.1","refresh_token":"other","expires_in":3600}"#),
        (503, r#"{"access_token":"from an error page"}"#),
        (200, r#"{"error":"none for you"}"#),
        (200, "{\r\n  \"scope\": \"a\",\r\n  \"access_token\" : \"two\\/2==\"\r\n}"),
    ]);
    let path = "/token?a=$(id)&b=`id`;c='[1-3]'{x,y}*";
    let url = format!("{server}{path}");
    let mut guest = Guest::boot(
        json!({"credentialsSecret": "client", "tokenUrl": url, "refreshIntervalSeconds": 90}),
    );

    assert_eq!(guest.rest(), ["90", "one.1"]);
    let request = requests.try_recv().unwrap();
    assert!(request.starts_with(&format!("POST {path} HTTP/1.1\r\n")), "{request}");
    assert!(request.contains(&format!("\r\nAuthorization: Basic {BASIC}\r\n")), "{request}");
    for expected in [["5", "one.1"], ["5", "one.1"], ["90", "two/2=="]] {
        guest.wake();
        assert_eq!(guest.rest(), expected);
    }
    assert_eq!(guest.read("etc/environment"), "LANG=C");
}

#[test]
fn a_role_is_set_up_for_aws_without_overwriting_anybodys_settings() {
    let (url, _requests) = token_server(vec![(200, r#"{"access_token":"one"}"#)]);
    let role = "arn:aws:iam::123456789012:role/agent";
    let mut guest =
        Guest::boot(json!({"credentialsSecret": "client", "tokenUrl": url, "awsRoleArn": role}));

    assert_eq!(guest.rest(), ["1800", "one"]);
    let token = "/var/run/cua/oidc/token";
    assert_eq!(
        guest.read("etc/environment"),
        format!(
            "LANG=C\nAWS_ROLE_ARN={role}\nAWS_REGION=us-west-2\nAWS_WEB_IDENTITY_TOKEN_FILE={token}\n"
        )
    );
    assert_eq!(
        guest.read("home/new user/.aws/config"),
        format!(
            "[default]\nrole_arn = {role}\nregion = us-west-2\nweb_identity_token_file = {token}\n"
        )
    );
    assert_eq!(guest.read("home/settled/.aws/config"), "mine");
}
