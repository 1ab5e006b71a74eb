//! The calls on scale subresources, from the API server's audit log.

use std::collections::HashMap;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use anyhow::Result;
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::objects::{key_of, text};
use crate::wait::OrFail;

/// Has the API server log these calls and no others.
pub(super) fn audit_policy() -> Value {
    let scales = |group| json!({"group": group, "resources": ["*/scale"]});
    json!({
        "apiVersion": "audit.k8s.io/v1",
        "kind": "Policy",
        "omitStages": ["RequestReceived"],
        "omitManagedFields": true,
        "rules": [{"level": "RequestResponse", "resources": (["", "apps", "bellows.test"].map(scales))}],
    })
}

/// A successful read or write of a scale subresource.
#[derive(Clone, Debug)]
pub struct ScaleCall {
    /// When the API server received it.
    pub at: Timestamp,
    /// Whether it was a write.
    pub wrote: bool,
    /// `spec.replicas` in the reply.
    pub replicas: u64,
}

/// The calls on the scales of built-in workloads and Widgets since this was made. An autoscaler
/// reads the scale once in each pass, so this also counts passes. A call shows a moment after its
/// reply.
pub struct ScaleLog(Mutex<Reader>);

struct Reader {
    file: File,
    unfinished_line: Vec<u8>,
    calls: HashMap<String, Vec<ScaleCall>>,
}

impl ScaleLog {
    pub(super) fn follow(path: &Path) -> Result<Self> {
        let mut file = File::open(path)?;
        file.seek(SeekFrom::End(0))?;
        Ok(Self(Mutex::new(Reader { file, unfinished_line: Vec::new(), calls: HashMap::new() })))
    }

    /// The calls on the target with this [key](crate::objects::key), oldest first.
    pub fn calls(&self, target: &str) -> Vec<ScaleCall> {
        let mut reader = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        reader.catch_up().or_fail();
        let mut calls = reader.calls.get(target).cloned().unwrap_or_default();
        calls.sort_by_key(|call| call.at);
        calls
    }

    /// The counts that were written to a target, oldest first.
    pub fn writes(&self, target: &str) -> Vec<u64> {
        self.calls(target).iter().filter(|call| call.wrote).map(|call| call.replicas).collect()
    }
}

impl Reader {
    fn catch_up(&mut self) -> Result<()> {
        self.file.read_to_end(&mut self.unfinished_line)?;
        let Some(end) = self.unfinished_line.iter().rposition(|&byte| byte == b'\n') else {
            return Ok(());
        };
        let lines: Vec<_> = self.unfinished_line.drain(..=end).collect();
        for line in String::from_utf8_lossy(&lines).lines() {
            // The first line may have been half written when the log was opened.
            let entry: Value = serde_json::from_str(line).unwrap_or_default();
            if entry["responseStatus"]["code"] != 200 {
                continue;
            }
            let target = &entry["objectRef"];
            let key = key_of(text(&target["namespace"]), text(&target["name"]));
            self.calls.entry(key).or_default().push(ScaleCall {
                at: text(&entry["requestReceivedTimestamp"]).parse()?,
                wrote: entry["verb"] != "get",
                replicas: entry["responseObject"]["spec"]["replicas"].as_u64().unwrap_or(0),
            });
        }
        Ok(())
    }
}
