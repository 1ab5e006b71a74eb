//! `bellows render`, with no cluster.

mod errors;
mod input;
mod objects;

use assert_cmd::Command;
use assert_cmd::cargo::cargo_bin;
use serde_json::Value;

const PLATFORM: &str = include_str!("platform.yaml");
const SHOP: &str = include_str!("shop.yaml");
/// Every value of a Secret in these tests begins so.
const PASSWORD: &str = "hunter2";

struct Answer {
    code: Option<i32>,
    out: String,
    errors: String,
}

impl Answer {
    #[track_caller]
    fn text(&self) -> &str {
        assert_eq!(self.code, Some(0), "{}", self.errors);
        &self.out
    }

    #[track_caller]
    fn objects(&self) -> Vec<Value> {
        documents(self.text())
    }

    #[track_caller]
    fn object(&self, kind: &str, name: &str) -> Value {
        let is_it = |it: &Value| it["kind"] == kind && it["metadata"]["name"] == name;
        self.objects().into_iter().find(is_it).expect("the object is in the output")
    }

    /// The lines of standard error.
    #[track_caller]
    fn refusal(&self) -> Vec<&str> {
        assert_eq!((self.code, self.out.as_str()), (Some(2), ""), "{}", self.errors);
        self.errors.lines().collect()
    }

    #[track_caller]
    fn is_refused_at(&self, place: &str, words: &str) {
        let [only] = self.refusal()[..] else { panic!("not one error: {}", self.errors) };
        assert!(only.starts_with(&format!("error: {place}")) && only.contains(words), "{only}");
    }
}

/// Runs in a folder that holds these files.
fn bellows(arguments: &str, files: &[(&str, &[u8])]) -> Answer {
    let folder = tempfile::tempdir().expect("a folder");
    for (name, content) in files {
        std::fs::write(folder.path().join(name), content).expect("a writable folder");
    }
    let mut command = Command::new(cargo_bin!("bellows"));
    command.current_dir(&folder).args(arguments.split_whitespace()).write_stdin("");
    let output = command.output().expect("a runnable binary");
    let text = |bytes| String::from_utf8(bytes).expect("UTF-8");
    let errors = text(output.stderr);
    assert!(!errors.contains(PASSWORD), "{errors}");
    Answer { code: output.status.code(), out: text(output.stdout), errors }
}

/// Renders the files `platform` and `app`.
fn render_with(platform: &str, app: &str, flags: &str) -> Answer {
    let files = [("platform", platform.as_bytes()), ("app", app.as_bytes())];
    bellows(&format!("render -f app -f platform {flags}"), &files)
}

fn render(app: &str, flags: &str) -> Answer {
    render_with(PLATFORM, app, flags)
}

fn documents(yaml: &str) -> Vec<Value> {
    serde_saphyr::from_multiple(yaml).expect("YAML")
}

#[track_caller]
fn edited(text: &str, from: &str, to: &str) -> String {
    assert!(text.contains(from), "{from:?} is not there");
    text.replacen(from, to, 1)
}

fn workload(api_version: &str, kind: &str, annotations: &str) -> String {
    format!(
        "---\napiVersion: {api_version}\nkind: {kind}\nmetadata:\n  name: plain\n  \
         annotations: {{{annotations}}}\nspec:\n  template:\n    spec:\n      containers:\n      \
         - name: main\n        env: [{{name: A, value: '1'}}]\n"
    )
}

#[test]
fn the_manuals_examples_print_what_it_shows() {
    let page = include_str!("../../../../docs/render.md");
    let blocks = |language| page.split("```").filter_map(move |it| it.strip_prefix(language));
    let shop = blocks("yaml\n").next().unwrap();
    assert_eq!(blocks("console\n$ bellows ").count(), 2);
    for example in blocks("console\n$ bellows ") {
        let (arguments, shown) = example.split_once('\n').unwrap();
        let answer = bellows(arguments, &[("shop.yaml", shop.as_bytes())]);
        assert_eq!(answer.out + &answer.errors, shown);
    }
}
