//! `bellows simulate`, as a user runs it.

mod reports;
mod scenarios;
mod traces;

use std::time::Duration;

use assert_cmd::Command;
use assert_cmd::cargo::cargo_bin;
use serde_json::Value;
use tempfile::TempDir;

const SCENARIO: &str = "\
apiVersion: bellows.dev/v1alpha1
kind: Scenario
metadata: {name: small}
spec:
  groups:
  - name: workers
    cpu: 4
    memory: 16Gi
    price: 1
    bootTime: 1m
  pods:
  - file: pods.csv
    units: {memory: MiB}
";

const PODS: &str = "\
start,duration,cpu,memory,note
2026-03-14 08:00:00,1800,2.5,1024,first
2026-03-14 08:10:00,600.5,3,2048,second
2026-03-14 09:30:00,60,0.5,512,third
";

/// A folder with [`SCENARIO`] and [`PODS`].
struct Folder(TempDir);

struct Answer {
    code: Option<i32>,
    out: String,
    errors: String,
}

impl Folder {
    fn new() -> Self {
        let folder = Self(tempfile::tempdir().expect("a temporary folder"));
        folder.with("scenario.yaml", SCENARIO).with("pods.csv", PODS)
    }

    fn with(self, name: &str, content: impl AsRef<[u8]>) -> Self {
        std::fs::write(self.0.path().join(name), content).expect("a writable folder");
        self
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.0.path().join(name)).expect("a readable file")
    }

    fn simulate(&self, arguments: &[&str]) -> Answer {
        let mut command = Command::new(cargo_bin!("bellows"));
        command.current_dir(&self.0).env_clear().timeout(Duration::from_mins(5));
        let output = command.arg("simulate").args(arguments).output().expect("a runnable binary");
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        let (out, errors) = (text(&output.stdout), text(&output.stderr));
        Answer { code: output.status.code(), out, errors }
    }

    #[track_caller]
    fn json(&self, arguments: &[&str]) -> Value {
        let answer = self.simulate(&[arguments, &["-o", "json"]].concat());
        assert_eq!((answer.code, answer.errors.as_str()), (Some(0), ""));
        serde_json::from_str(&answer.out).expect("JSON")
    }
}

impl Answer {
    #[track_caller]
    fn refuses(&self, phrases: &[&str]) {
        assert_eq!((self.code, self.out.as_str()), (Some(2), ""), "{phrases:?}: {}", self.errors);
        for phrase in phrases {
            assert!(self.errors.contains(phrase), "{phrase:?} is not in: {}", self.errors);
        }
    }
}

#[track_caller]
fn figure(result: &Value, variant: usize, pointer: &str) -> f64 {
    result["variants"][variant].pointer(pointer).and_then(Value::as_f64).expect("a number")
}
