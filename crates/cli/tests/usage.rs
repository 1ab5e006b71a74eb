//! What the binary prints, and how it exits, when there is no cluster.

use std::time::Duration;

use assert_cmd::Command;
use assert_cmd::cargo::cargo_bin;

const BAIDU: &str = "--cloud-provider=baiducloud --nodes=0:5:workers";

struct Answer {
    code: Option<i32>,
    out: String,
    errors: String,
}

/// Runs in an empty folder with these files, and with no way to find a real cluster.
fn run(mut command: Command, line: &str, files: &[(&str, &str)]) -> Answer {
    let folder = tempfile::tempdir().expect("a temporary folder");
    for (name, text) in files {
        std::fs::write(folder.path().join(name), text).expect("a writable folder");
    }
    command.current_dir(&folder).env_clear().env("HOME", folder.path());
    command.env("KUBECONFIG", "absent-kubeconfig").timeout(Duration::from_secs(60));
    let output = command.args(line.split_whitespace()).output().expect("a runnable binary");
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    Answer { code: output.status.code(), out: text(&output.stdout), errors: text(&output.stderr) }
}

fn bellows(line: &str, files: &[(&str, &str)]) -> Answer {
    run(Command::new(cargo_bin!("bellows")), line, files)
}

fn assert_bad_input(answer: &Answer, words: &str) {
    assert!(answer.errors.contains(words), "{words:?} is not in: {}", answer.errors);
    assert_eq!((answer.code, answer.out.as_str()), (Some(2), ""), "{}", answer.errors);
}

#[test]
fn help_and_version_go_to_standard_output() {
    let version = concat!("bellows ", env!("CARGO_PKG_VERSION"), "\n");
    for (line, words) in [
        ("--help", "cleanup"),
        ("run --help", "--scale-down-unneeded-time"),
        ("--v=4 -h", "--consolidate"),
        ("pause --help", "--for"),
        ("--version", version),
    ] {
        let answer = bellows(line, &[]);
        assert!(answer.code == Some(0) && answer.out.contains(words), "{line}: {}", answer.out);
    }
}

#[test]
fn bad_usage_exits_with_two_and_says_what_to_do() {
    for (line, words) in [
        ("", "--cloud-provider is missing; choose baiducloud, clusterapi"),
        ("--cloud-provider=baiducloud", "--cloud-config"),
        ("--cloud-provder=none", "did you mean --cloud-provider?"),
        ("--nodes=9:1:workers", "--nodes=9:1:workers: the minimum 9"),
        ("puase", "did you mean pause?"),
        ("pause --for 2", "a number and a unit"),
        ("resume -o yaml", "json"),
        ("cleanup --group a", "--group"),
    ] {
        assert_bad_input(&bellows(line, &[]), words);
    }
}

#[test]
fn a_missing_file_is_named() {
    assert_bad_input(&bellows(&format!("{BAIDU} --prices=absent.yaml"), &[]), "absent.yaml");
    assert_bad_input(&bellows(&format!("{BAIDU} --cloud-config=absent.json"), &[]), "absent.json");
}

#[test]
fn every_command_names_a_missing_kubeconfig() {
    for command in ["--cloud-provider=none --address=127.0.0.1:0", "pause", "resume", "cleanup"] {
        assert_bad_input(
            &bellows(&format!("{command} --kubeconfig=absent.conf"), &[]),
            "absent.conf",
        );
    }
}

#[test]
fn a_wrong_price_is_pointed_at() {
    let files = [("prices.yaml", "\u{feff}gpu: 3\r\nworkers: 0,42\r\n")];
    assert_bad_input(
        &bellows(&format!("{BAIDU} --prices prices.yaml"), &files),
        "prices.yaml:2:10",
    );
}

#[test]
fn json_logs_hold_the_warnings_and_the_last_error() {
    let line = "--cloud-provider=none --logging-format=json --profiling --prices=p \
        --address=127.0.0.1:0 --kubeconfig=absent";
    let answer = bellows(line, &[("p", r#"{"workers": 1}"#)]);
    let lines: Vec<serde_json::Value> =
        answer.errors.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let levels = lines.iter().map(|line| &line["level"]).filter(|level| *level != "INFO");
    assert_eq!(levels.collect::<Vec<_>>(), ["WARN", "WARN", "ERROR"]);
    assert_eq!(lines[0]["message"], "--profiling has no effect in Bellows");
    assert_bad_input(&answer, "a price for workers, which is no known group");
}

#[test]
fn text_logs_have_no_colour_in_a_pipe() {
    let answer = bellows(&format!("{BAIDU} --regional --cloud-config=absent"), &[]);
    assert_bad_input(&answer, " WARN --regional has no effect");
    assert!(!answer.errors.contains('\x1b'));
}

#[cfg(unix)]
#[test]
fn the_programs_name_does_not_matter() {
    use std::os::unix::process::CommandExt;

    let mut renamed = std::process::Command::new(cargo_bin!("bellows"));
    renamed.arg0("./cluster-autoscaler");
    let line = format!("{BAIDU} -v=4 --prices=absent");
    assert_eq!(run(renamed.into(), &line, &[]).errors, bellows(&line, &[]).errors);
}
