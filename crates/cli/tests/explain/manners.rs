//! As a kubectl plugin, in a shell, and with pipes that close.

use std::os::unix::fs::symlink;
use std::process::Stdio;

use super::*;

#[test]
fn kubectl_runs_and_completes_it_as_a_plugin_that_starts_no_controller() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["kubectl-bellows", "kubectl_complete-bellows"] {
        symlink(cargo_bin!("bellows"), folder.path().join(name)).unwrap();
    }
    let program = bellows_testkit::binaries::locate().unwrap().join("kubectl");
    let kubectl = |line: &str| {
        let mut command = isolated(&program);
        command.env("PATH", folder.path()).env("HOME", folder.path()).args(line.split(' '));
        finish(command, "")
    };
    let help = kubectl("bellows");
    assert_eq!(help.code, Some(0), "{}", help.errors);
    assert_says(&help.out, &["Usage: kubectl bellows COMMAND", "`kubectl bellows run --help`"]);
    let phrases = ["Usage: kubectl bellows explain", "  kubectl bellows explain pod/train-7"];
    assert_says(&kubectl("bellows explain --help").out, &phrases);
    assert_says(&kubectl("bellows --cloud-provider=none").errors, &["unexpected argument"]);
    assert_says(&kubectl("bellows run --zzzzzz").errors, &["`kubectl bellows run --help`"]);
    assert_says(&kubectl(&format!("bellows explain po train-7 {EXAMPLE}")).out, &["is waiting"]);

    for (words, offer) in [("expl", "explain"), ("keys rev", "revoke"), ("explain -o j", "json")] {
        assert_eq!(kubectl(&format!("__complete bellows {words}")).out, format!("{offer}\n:4\n"));
    }
}

#[test]
fn bash_completes_commands_flags_and_values() {
    let script = bellows("completions bash", "").out;
    for (words, offer) in [
        ("expl", "explain"),
        ("run --scale-down-enab", "--scale-down-enabled"),
        ("crds -o j", "json"),
    ] {
        let ask = format!(
            "COMP_WORDS=(bellows {words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
             _bellows bellows ${{COMP_WORDS[COMP_CWORD]}} ${{COMP_WORDS[COMP_CWORD-1]}}
             echo ${{COMPREPLY[@]}}"
        );
        let answer = finish(std::process::Command::new("bash"), &format!("{script}\n{ask}\n"));
        assert_eq!((answer.out.trim(), answer.errors.as_str()), (offer, ""));
    }
    for shell in ["zsh", "fish", "powershell"] {
        assert_says(&bellows(&format!("completions {shell}"), "").out, &["explain", "kubeconfig"]);
    }
}

#[test]
fn closed_pipes_change_no_exit_code() {
    for (line, code) in [
        ("--help", 0),
        ("--version", 0),
        ("completions zsh", 0),
        ("crds", 0),
        ("render -f examples/apps", 0),
        ("migrate -f crates/cli/tests/explain/hpa.yaml", 0),
        (&format!("explain pod/train-7 {EXAMPLE}"), 0),
        (&format!("plan {EXAMPLE}"), 0),
        ("simulate", 0),
        ("puase", 2),
        ("pause --for 2", 2),
        ("snapshot", 2),
        ("--cloud-provider=baiducloud --nodes=0:5:a --regional --cloud-config=absent", 2),
    ] {
        let closed = || Stdio::from(std::io::pipe().unwrap().1);
        let mut command = isolated(cargo_bin!("bellows"));
        command.args(line.split(' ')).stdin(Stdio::null()).stdout(closed()).stderr(closed());
        assert_eq!(command.status().unwrap().code(), Some(code), "{line}");
    }
}

#[test]
fn no_color_wins_over_a_forced_colour() {
    let help = |no_color: &str| {
        let mut command = isolated(cargo_bin!("bellows"));
        command.arg("--help").env("CLICOLOR_FORCE", "1").env("NO_COLOR", no_color);
        finish(command, "").out
    };
    assert!(help("").contains('\x1b') && !help("1").contains('\x1b'));
}
