//! A folder of Terraform files, and the commands that a user runs in it.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::LazyLock;
use std::time::Duration;

use bellows_testkit::objects::{items, text};
use bellows_testkit::{Mirror, Value, binaries, cargo};
use tempfile::TempDir;
use tokio::process::Command;
use tokio::task::spawn_blocking;
use tokio::time::timeout;

pub const STATE: &str = "terraform.tfstate";
pub const MAIN: &str = "main.tf";
const SETTINGS: &str = "settings.tfrc";
const PATIENCE: Duration = Duration::from_secs(180);

/// Cargo builds only this package's programs for a test. `--workspace` and `--examples` select
/// the features that `cargo test --workspace` does, so what that has built is used again.
static PROVIDER: LazyLock<PathBuf> = LazyLock::new(|| {
    cargo::build(Mirror::PROGRAM, "--workspace --examples").expect("the provider builds")
});

pub struct Project {
    /// All that the program finds in its environment, so that no proxy or key of the user's is used.
    pub variables: BTreeMap<String, String>,
    program: PathBuf,
    folder: TempDir,
}

impl Project {
    /// An empty folder, from which providers are found in a mirror and nowhere else.
    pub async fn new() -> Self {
        let prepare = || {
            let project = Self {
                variables: BTreeMap::new(),
                program: binaries::terraform().expect("tofu is installed"),
                folder: tempfile::tempdir().expect("a folder can be made"),
            };
            let mirror = Mirror::lay_out(&project.folder.path().join("mirror"), &PROVIDER);
            project.write(SETTINGS, &mirror.expect("the mirror is laid out").offline());
            project
        };
        spawn_blocking(prepare).await.expect("the project is prepared")
    }

    pub fn set(&mut self, variable: &str, value: &str) {
        self.variables.insert(variable.to_owned(), value.to_owned());
    }

    pub fn write(&self, file: &str, content: &str) {
        fs::write(self.folder.path().join(file), content).expect("the file can be written");
    }

    pub fn read(&self, file: &str) -> String {
        fs::read_to_string(self.folder.path().join(file)).expect("the file can be read")
    }

    /// Replaces a passage that `main.tf` has once.
    #[track_caller]
    pub fn edit(&self, old: &str, new: &str) {
        let main = self.read(MAIN);
        assert_eq!(main.matches(old).count(), 1, "{old} in {main}");
        self.write(MAIN, &main.replace(old, new));
    }

    /// The attributes of each resource in the state, by its name.
    pub fn state(&self) -> Value {
        let state: Value = serde_json::from_str(&self.read(STATE)).expect("the state is JSON");
        let resources = items(&state["resources"]).iter();
        resources.map(|it| (text(&it["name"]), it["instances"][0]["attributes"].clone())).collect()
    }

    /// Applies the configuration, and gives the changes.
    pub async fn apply(&self) -> Vec<String> {
        self.run("apply -json -auto-approve").await.changes()
    }

    pub async fn assert_empty_plan(&self, when: &str) {
        let plan = self.attempt("plan -no-color -detailed-exitcode").await;
        assert!(plan.succeeded, "the plan is not empty {when}:\n{}", plan.printed);
    }

    /// Runs a command that must succeed.
    pub async fn run(&self, arguments: &str) -> Outcome {
        let outcome = self.attempt(arguments).await;
        assert!(outcome.succeeded, "`{arguments}` failed:\n{}", outcome.printed);
        outcome
    }

    /// Runs a command that must fail.
    pub async fn fail(&self, arguments: &str) -> Outcome {
        let outcome = self.attempt(arguments).await;
        assert!(!outcome.succeeded, "`{arguments}` succeeded:\n{}", outcome.printed);
        outcome
    }

    async fn attempt(&self, arguments: &str) -> Outcome {
        let folder = self.folder.path();
        let mut command = Command::new(&self.program);
        command.args(arguments.split(' ')).current_dir(folder).stdin(Stdio::null());
        command.env_clear().envs(&self.variables).env("HOME", folder);
        command.env("TF_CLI_CONFIG_FILE", folder.join(SETTINGS)).env("CHECKPOINT_DISABLE", "1");
        let output = timeout(PATIENCE, command.kill_on_drop(true).output()).await;
        let output = output.expect("the command ends").expect("the program starts");
        let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into();
        Outcome { succeeded: output.status.success(), printed }
    }
}

pub struct Outcome {
    succeeded: bool,
    pub printed: String,
}

impl Outcome {
    /// What a command with `-json` planned, such as `update agents`, in alphabetical order.
    pub fn changes(&self) -> Vec<String> {
        let describe = |change: Value| {
            format!("{} {}", text(&change["action"]), text(&change["resource"]["resource_name"]))
        };
        let mut changes: Vec<_> = self.messages("planned_change", "change").map(describe).collect();
        changes.sort();
        changes
    }

    /// Checks that a diagnostic has these words, and points at a line that has `place`.
    #[track_caller]
    pub fn assert_says(&self, words: &str, place: &str) {
        let found = self.messages("diagnostic", "diagnostic").any(|it| {
            format!("{}: {}", text(&it["summary"]), text(&it["detail"])).contains(words)
                && text(&it["snippet"]["code"]).contains(place)
        });
        assert!(found, "nothing says {words:?} at {place:?}:\n{}", self.printed);
    }

    fn messages(&self, kind: &str, field: &str) -> impl Iterator<Item = Value> {
        let all = self.printed.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
        all.filter(move |message| message["type"] == kind).map(move |it| it[field].clone())
    }
}
