//! Real Chromium, driven through ChromeDriver.

use std::path::PathBuf;
use std::process::Command;
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::bellows::http_client;
use crate::objects::{items, text};
use crate::process::{Process, Scope, free_port};
use crate::real::packages::{find_on_path, install_with_apt};
use crate::wait::{Deadline, OrFail, PATIENCE};

const FLAGS: [&str; 10] = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--disable-dev-shm-usage",
    "--no-first-run",
    "--no-proxy-server",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    // No name resolves, so nothing leaves the machine.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];

/// One tab of a headless Chromium, which ends when this is dropped.
pub struct Browser {
    session: String,
    client: reqwest::Client,
    _driver: Process,
    _scope: Scope,
}

impl Browser {
    /// For [`Self::press`].
    pub const TAB: &str = "\u{e004}";
    /// For [`Self::press`].
    pub const ENTER: &str = "\u{e007}";
    /// For [`Self::press`].
    pub const ESCAPE: &str = "\u{e00c}";

    /// Starts the `chromium` on PATH. As root, it first installs Debian's if there is none.
    pub async fn start() -> Result<Self> {
        let (chromium, chromedriver, is_root) = tokio::task::spawn_blocking(locate).await??;
        let (scope, port, client) = (Scope::new()?, free_port()?, http_client()?);
        let mut command = Command::new(chromedriver);
        command.arg(format!("--port={port}"));
        command.env("HOME", scope.folder()).env("TMPDIR", scope.folder());
        let mut driver = scope.spawn("chromedriver", &mut command)?;
        let base = format!("http://127.0.0.1:{port}");
        let deadline = Deadline::awaiting("chromedriver to serve");
        while client.get(format!("{base}/status")).send().await.is_err() {
            driver.check_alive()?;
            deadline.pause().await?;
        }
        // Chromium does not start as root with its sandbox on.
        let flags: Vec<_> = FLAGS.into_iter().chain(is_root.then_some("--no-sandbox")).collect();
        let wishes = json!({"capabilities": {"alwaysMatch": {
            "goog:chromeOptions": {"binary": chromium, "args": flags},
            "goog:loggingPrefs": {"browser": "ALL", "performance": "ALL"},
        }}});
        let session = format!("{base}/session");
        let mut browser = Self { session, client, _driver: driver, _scope: scope };
        let opened = browser.post("", wishes).await?;
        browser.session += &format!("/{}", text(&opened["sessionId"]));
        browser.resize(1440, 900).await;
        Ok(browser)
    }

    /// Loads a page.
    pub async fn open(&self, url: &str) {
        self.post("/url", json!({"url": url})).await.or_fail();
    }

    /// The value of a JavaScript expression, which is awaited if it is a promise.
    pub async fn evaluate(&self, expression: &str) -> Value {
        self.run(&format!("return {expression}"), &[]).await
    }

    /// The visible text of each element that a selector matches, with single spaces.
    pub async fn texts(&self, selector: &str) -> Vec<String> {
        let script = r"return [...document.querySelectorAll(arguments[0])]
            .filter(it => it.checkVisibility())
            .map(it => it.innerText.replace(/\s+/g, ' ').trim())";
        let texts = self.run(script, &[selector]).await;
        items(&texts).iter().map(|it| text(it).to_owned()).collect()
    }

    /// Presses and releases the key of each character, wherever the focus is.
    pub async fn press(&self, keys: &str) {
        let stroke = |key: char| ["keyDown", "keyUp"].map(|it| json!({"type": it, "value": key}));
        let actions: Vec<_> = keys.chars().flat_map(stroke).collect();
        let keyboard = json!({"type": "key", "id": "keyboard", "actions": actions});
        self.post("/actions", json!({"actions": [keyboard]})).await.or_fail();
    }

    /// Sets the size of the viewport.
    pub async fn resize(&self, width: u32, height: u32) {
        let size =
            json!({"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false});
        self.devtools("Emulation.setDeviceMetricsOverride", size).await;
    }

    /// Sets the system's colour scheme: "light" or "dark".
    pub async fn prefer(&self, scheme: &str) {
        let features = json!({"features": [{"name": "prefers-color-scheme", "value": scheme}]});
        self.devtools("Emulation.setEmulatedMedia", features).await;
    }

    /// The console's errors and warnings since the last call.
    pub async fn complaints(&self) -> Vec<String> {
        let log = self.log("browser").await;
        let grave =
            items(&log).iter().filter(|it| matches!(text(&it["level"]), "SEVERE" | "WARNING"));
        grave.map(|entry| text(&entry["message"]).to_owned()).collect()
    }

    /// The URLs that pages have asked the network for since the last call.
    pub async fn requests(&self) -> Vec<String> {
        let url = |entry: &Value| {
            let event: Value = serde_json::from_str(text(&entry["message"])).ok()?;
            let url = event["message"]["params"]["request"]["url"].as_str()?;
            url.starts_with("http").then(|| url.to_owned())
        };
        items(&self.log("performance").await).iter().filter_map(url).collect()
    }

    async fn log(&self, kind: &str) -> Value {
        self.post("/se/log", json!({"type": kind})).await.or_fail()
    }

    async fn run(&self, script: &str, arguments: &[&str]) -> Value {
        self.post("/execute/sync", json!({"script": script, "args": arguments})).await.or_fail()
    }

    async fn devtools(&self, command: &str, parameters: Value) {
        let call = json!({"cmd": command, "params": parameters});
        self.post("/goog/cdp/execute", call).await.or_fail();
    }

    async fn post(&self, path: &str, body: Value) -> Result<Value> {
        let request = self.client.post(format!("{}{path}", self.session));
        let reply = request.body(body.to_string()).timeout(PATIENCE).send().await?;
        let is_success = reply.status().is_success();
        let mut answer: Value = serde_json::from_slice(&reply.bytes().await?)?;
        ensure!(is_success, "chromedriver refused {path}: {}", text(&answer["value"]["message"]));
        Ok(answer["value"].take())
    }
}

/// Chromium, ChromeDriver, and whether we are root.
fn locate() -> Result<(PathBuf, PathBuf, bool)> {
    // Two installs at once would fail on apt's lock.
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    let find = || {
        let names = ["chromium", "chromium-browser", "google-chrome"];
        names.into_iter().find_map(find_on_path).zip(find_on_path("chromedriver"))
    };
    let is_root = Command::new("id").arg("-u").output()?.stdout.trim_ascii() == b"0";
    if is_root && find().is_none() {
        install_with_apt(&["chromium", "chromium-driver", "fonts-dejavu-core"])?;
    }
    let (chromium, chromedriver) = find().context(
        "this test needs chromium and chromedriver on PATH; \
         on Debian, run `sudo apt-get install chromium chromium-driver`",
    )?;
    Ok((chromium, chromedriver, is_root))
}
