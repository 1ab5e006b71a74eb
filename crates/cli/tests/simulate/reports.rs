//! The table, the page and the progress bar.

use crate::{Folder, SCENARIO, figure};

#[test]
fn the_table_sets_variants_side_by_side_and_says_why_a_pod_is_left() {
    let trace = "start,duration,cpu,memory\n0,60,3,1024\n0,60,64,1024\n";
    let folder = Folder::new().with("pods.csv", trace);
    let arguments = [".", "--compare", "--scale-down-enabled=false"];
    let (result, text) = (folder.json(&arguments), folder.simulate(&arguments).out);

    let costs = [0, 1].map(|variant| format!("{:.2}", figure(&result, variant, "/cost")));
    let words = |line: &str| line.split_whitespace().collect::<Vec<_>>().join(" ");
    let lines: Vec<String> = text.lines().map(words).collect();
    assert!(lines.contains(&"baseline scale-down-enabled=false".to_owned()), "{text}");
    assert!(lines.contains(&format!("Cost {} {}", costs[0], costs[1])), "{text}");
    assert!(text.contains("In baseline, a pod still waits: default/trace1-2"), "{text}");
}

#[test]
fn the_page_loads_nothing_and_names_stay_text() {
    let name = r#""<img src=x>\"\e[2J""#;
    let variants = format!("  variants: [{{name: {name}}}, {{name: other}}]\n");
    let stock_out = "bootTime: 1m\n    stockOuts: [{from: 1h, to: 70m}]";
    let scenario = SCENARIO.replace("small", name).replace("workers", name);
    let scenario = scenario.replace("bootTime: 1m", stock_out) + &variants;
    let folder = Folder::new().with("scenario.yaml", scenario);

    let answer = folder.simulate(&[".", "--report", "report.html"]);
    assert!(answer.code == Some(0) && !answer.out.contains('\u{1b}'), "{}", answer.errors);
    let page = folder.read("report.html");
    assert!(page.contains("<h1>&#60;img src=x&#62;&#34; [2J</h1>"));
    assert_eq!(page.matches(r#"role="img" aria-label="#).count(), 4);
    for absent in ["<img", "<script", "<link", "url(", "://", "NaN"] {
        assert!(!page.contains(absent), "{absent}");
    }
}

#[test]
fn a_report_overwrites_no_scenario() {
    let folder = Folder::new();
    folder.simulate(&["--report", "scenario.yaml"]).refuses(&["end its name in .html"]);
    folder.simulate(&[".", "--report", "absent/a.html"]).refuses(&["folder does not exist"]);
    assert_eq!(folder.read("scenario.yaml"), SCENARIO);
}

/// In a pipe there is none, which every call of [`Folder::json`] checks.
#[test]
fn progress_is_shown_on_a_terminal() {
    let folder = Folder::new();
    let mut python = assert_cmd::Command::new("python3");
    python.args(["-c", "import pty, sys; pty.spawn(sys.argv[1:])", env!("CARGO_BIN_EXE_bellows")]);
    python.args(["simulate", "."]).current_dir(&folder.0).env("TERM", "xterm");
    let screen = String::from_utf8(python.output().unwrap().stdout).unwrap();
    assert!(screen.contains("Simulating") && screen.contains("Peak nodes"), "{screen}");
}
