//! `cargo xtask dist`, with a small program of this machine in the place of the release builds.
#![cfg(target_os = "linux")]
#![allow(clippy::unwrap_used, reason = "a failure here fails the test")]

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use bellows_testkit::objects::{items, text};
use bellows_testkit::{Value, binaries, cargo, platform, sha256};

const STAND_IN: &str = "/bin/true";
const VERSION: &str = env!("CARGO_PKG_VERSION");

fn dist(target: &Path, arguments: &[&str]) -> Output {
    let mut xtask = Command::new(env!("CARGO_BIN_EXE_bellows-xtask"));
    xtask.arg("dist").args(arguments).env("CARGO_TARGET_DIR", target);
    xtask.current_dir(target).output().unwrap()
}

fn release(target: &Path) -> PathBuf {
    printed(dist(target, &["--bellows", STAND_IN, "--provider", STAND_IN]));
    target.join("dist")
}

fn printed(output: Output) -> String {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn shell(folder: &Path, script: &str) -> String {
    printed(Command::new("sh").args(["-ec", script]).current_dir(folder).output().unwrap())
}

fn json(file: &Path) -> Value {
    serde_json::from_slice(&fs::read(file).unwrap()).unwrap()
}

#[test]
fn a_release_is_the_same_each_time_and_holds_the_programs_and_the_chart() {
    let (first, second) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let (first, second) = (release(first.path()), release(second.path()));
    assert_eq!(shell(&first, "sha256sum --check SHA256SUMS").lines().count(), 3);
    assert_eq!(shell(&first, "cat SHA256SUMS"), shell(&second, "cat SHA256SUMS"));

    shell(&first, &format!("tar -xzf bellows_{VERSION}_{}.tar.gz", platform()));
    shell(&first, "./bellows; ./terraform-provider-fleets; test -s LICENSE");

    let render = |chart: PathBuf| {
        let mut helm = Command::new(binaries::helm().unwrap());
        helm.args(["template", "bellows", "--include-crds", "--set=nodes.enabled=false"]);
        printed(helm.arg(chart).env_clear().env("HOME", &first).output().unwrap())
    };
    let packaged = render(first.join(format!("bellows-{VERSION}.tgz")));
    assert_eq!(packaged, render(cargo::workspace().join("deploy/chart")));
    assert!(packaged.contains(&format!("bellows:{VERSION}")), "the chart has another version");
}

#[test]
fn the_dockerfile_gives_the_files_and_the_settings_of_the_archive() {
    let target = tempfile::tempdir().unwrap();
    let folder = release(target.path());
    shell(&folder, "tar -xf *.image.tar");
    let blob = |descriptor: &Value| {
        let digest = text(&descriptor["digest"]).strip_prefix("sha256:").unwrap();
        let file = folder.join("blobs/sha256").join(digest);
        assert_eq!(sha256(&fs::read(&file).unwrap()), digest);
        file
    };
    let manifest = json(&blob(&json(&folder.join("index.json"))["manifests"][0]));
    let (config, layer) = (json(&blob(&manifest["config"])), blob(&manifest["layers"][0]));
    let for_docker = &json(&folder.join("manifest.json"))[0];
    assert_eq!(folder.join(text(&for_docker["Layers"][0])), layer);
    shell(&folder, &format!("mkdir packed; tar -xzpf {} -C packed", layer.display()));

    printed(dist(target.path(), &["--bellows", STAND_IN, "--image-files", "dist/loose"]));
    shell(&folder, "diff -r packed loose; packed/cluster-autoscaler");
    for (path, mode) in [("tmp", 0o1777), ("root", 0o700), ("etc", 0o755), ("etc/passwd", 0o644)] {
        for tree in ["packed", "loose"] {
            let found = fs::metadata(folder.join(tree).join(path)).unwrap().permissions().mode();
            assert_eq!(found & 0o7777, mode, "{tree}/{path}");
        }
    }

    let settings = &config["config"];
    let mut expected = vec![
        format!("USER {}", text(&settings["User"])),
        format!("WORKDIR {}", text(&settings["WorkingDir"])),
        format!("ENTRYPOINT {}", settings["Entrypoint"]),
    ];
    expected.extend(items(&settings["Env"]).iter().map(|it| format!("ENV {}", text(it))));
    let labels = settings["Labels"].as_object().unwrap();
    expected.extend(labels.iter().map(|(name, value)| format!("LABEL {name}={value}")));
    let dockerfile = fs::read_to_string(cargo::workspace().join("Dockerfile")).unwrap();
    for line in expected {
        assert!(dockerfile.lines().any(|it| it == line), "the Dockerfile lacks: {line}");
    }
}

#[test]
fn bad_input_is_named_and_nothing_is_written() {
    let target = tempfile::tempdir().unwrap();
    shell(target.path(), "echo '#!/bin/sh' > script; cp script text; chmod +x script; mkdir old");
    let cases = [
        (["--bellows", "absent", "--provider", STAND_IN], "cannot read absent"),
        (["--bellows", STAND_IN, "--provider", "text"], "text is not a program"),
        (["--bellows", "script", "--provider", STAND_IN], "script is not a program for Linux"),
        (["--bellows", STAND_IN, "--image-files", "old"], "old exists; name a new folder"),
    ];
    for (arguments, expected) in cases {
        let output = dist(target.path(), &arguments);
        let errors = String::from_utf8_lossy(&output.stderr);
        assert!(!output.status.success() && errors.contains(expected), "{arguments:?}: {errors}");
    }
    assert_eq!(shell(target.path(), "find . -mindepth 1 | sort"), "./old\n./script\n./text\n");
}
