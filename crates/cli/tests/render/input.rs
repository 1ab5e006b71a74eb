//! Files however they were saved, their limits, and agreement with kubectl.

use bellows_testkit::binaries;
use serde_json::{Value, json};

use super::*;

fn render_file(content: impl AsRef<[u8]>, flags: &str) -> Answer {
    bellows(&format!("render -f file {flags}"), &[("file", content.as_ref())])
}

#[test]
fn every_way_to_save_the_same_objects_prints_the_same_bytes() {
    let clean = format!("{PLATFORM}---\n{SHOP}");
    let backwards: Vec<Value> = documents(&clean).into_iter().rev().collect();
    let list = json!({"apiVersion": "v1", "kind": "List", "items": backwards});
    let merged =
        edited(&clean, "- name: web\n    replicas: 2", "- <<: {name: &web web, replicas: 2}");
    let variants: [Vec<u8>; 8] = [
        format!("\u{feff}{}", clean.replace('\n', "\r\n")).into(),
        format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        format!("---\n{}---\n", clean.replace("---\n", "---\n# nothing\n---\n")).into(),
        format!("{clean}---\n{clean}").into(),
        list.to_string().into(),
        serde_saphyr::to_string(&list).unwrap().into(),
        edited(&merged, "process: web", "process: *web").into(),
        edited(&edited(&clean, "\"8\"", "8"), "\"1\"", "1").into(),
    ];
    let expected = render(SHOP, "--env prod");
    for (index, variant) in variants.iter().enumerate() {
        assert_eq!(render_file(variant, "--env prod").text(), expected.text(), "variant {index}");
    }
}

#[test]
fn an_empty_input_gives_an_empty_result() {
    assert_eq!(bellows("render -f -", &[]).text(), "");
    let list: Value = serde_json::from_str(render_file("---\n# no\n", "-o json").text()).unwrap();
    assert_eq!(list["items"], json!([]));
}

#[test]
fn input_beyond_a_limit_is_refused() {
    #[cfg(unix)]
    bellows("render -f /dev/zero", &[]).is_refused_at("/dev/zero", "limit of 256 MiB");
    for deep in ["[".repeat(200), "- ".repeat(200), format!("a: {}", "[".repeat(100_000))] {
        render_file(deep, "").is_refused_at("file:1:", "limit of 128 levels");
    }
    let long = format!("a: &a {}\nb: [{}]\n", "x".repeat(1 << 20), "*a,".repeat(1000));
    render_file(long, "").is_refused_at("file:", "aliases expand beyond");
}

/// What kubectl makes of a file with one object, without asking any server.
fn as_kubectl_reads(yaml: &str) -> Value {
    let mut kubectl = Command::new(binaries::locate().expect("kubectl").join("kubectl"));
    kubectl.env_clear().args(["label", "--local", "-f", "-", "-o", "json", "seen=true"]);
    let output = kubectl.write_stdin(yaml).output().expect("a runnable kubectl");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice::<Value>(&output.stdout).expect("JSON")["spec"].take()
}

#[test]
fn kubectl_reads_the_output_as_it_reads_the_input() {
    let words = "on no Y n yes OFF True ~ null 0644 0o17 0x1F 0b11 1_000 1e3 1.10 .5 +1 -0 1:30 \
                 2026-01-01 2026-01-01T00:00:00Z 1.2.3 500m = 9007199254740993";
    let long = "word  ".repeat(60);
    let lines = ["a\nb", "a\n\n", " a\n b\n", "\n", "a\r\nb", "\ta\n", "a\n---\nb\n", "a \nb "];
    let odd = ["", "<<", "a: b", "a #b", "- a", "\u{85}", "a\u{2028}b\n", "\u{feff}", "\0", &long];
    let texts: Vec<&str> = words.split(' ').chain(lines).chain(odd).collect();
    let keys: Value = texts.iter().filter(|it| **it != "<<").map(|text| (*text, 1)).collect();
    // YAML has these only as escapes.
    let escaped = |value: Value| {
        let escape = |it: char| format!("\\u{:04x}", it as u32);
        let marks = ['\u{85}', '\u{2028}', '\u{feff}'];
        marks.iter().fold(value.to_string(), |text, it| text.replace(*it, &escape(*it)))
    };
    let input = format!(
        "apiVersion: x.example/v1\nkind: Thing\nmetadata: {{name: a}}\nspec:\n  \
         quoted: {}\n  keys: {}\n  unquoted:\n  - {}\n",
        escaped(json!(texts)),
        escaped(keys),
        words.replace(' ', "\n  - ")
    );
    let expected = as_kubectl_reads(&input);
    assert_eq!(expected["quoted"], json!(texts));
    assert_eq!(as_kubectl_reads(render_file(&input, "").text()), expected);
}
