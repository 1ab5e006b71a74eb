use std::cell::Cell;
use std::io;

use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use super::*;
use crate::picture::Picture;

/// Every list is cut after each item, and none is.
const PIECE_SIZES: [usize; 2] = [0, PIECE_BYTES];
const A: &str = "- apiVersion: v1\n  kind: A\n";

fn read(mut bytes: impl Read, piece_bytes: usize) -> Result<Vec<Value>, String> {
    let mut objects = Vec::new();
    let mut take = |json: &str| serde_json::from_str(json).map(|it| objects.push(it));
    stream(&mut bytes, piece_bytes, &mut |json| take(json).map_err(|it| it.to_string()))
        .map_err(|it| format!("{}: {}", it.line, it.cause))?;
    Ok(objects)
}

fn assert_kinds(text: &str, expected: &str) {
    for size in PIECE_SIZES {
        let objects = read(text.as_bytes(), size).unwrap();
        let kinds: Vec<_> = objects.iter().map(|it| it["kind"].as_str().unwrap()).collect();
        assert_eq!(kinds.join(" "), expected, "{text}");
    }
}

/// Texts that look like the places where a file is cut.
const TRAPS: [&str; 12] = [
    "plain",
    "- a\n- b\n",
    "a\n---\nb\n...\n",
    "items:\n- x\nkind: List\n",
    "\"items\": [",
    "}], {",
    "\\",
    "\\\"",
    "'",
    "# not a comment\n\n\n",
    "Warning: é\u{1f600}\n",
    "apiVersion: v1",
];

fn random_value(random: &mut StdRng, depth: u32) -> Value {
    let count = random.random_range(0..3);
    let key = |random: &mut StdRng| *["items", "kind", "a", "b]"].choose(random).unwrap();
    match random.random_range(0..if depth == 0 { 2 } else { 4 }) {
        0 => json!(random.random_range(-5..5)),
        1 => json!(TRAPS.choose(random)),
        2 => (0..count).map(|_| random_value(random, depth - 1)).collect(),
        _ => (0..count).map(|_| (key(random), random_value(random, depth - 1))).collect(),
    }
}

/// A list in some spelling, and its number of items.
fn random_list(random: &mut StdRng) -> (String, usize) {
    let form = random.random_range(0..4);
    let (is_bare, is_typed, is_kind_first) = (form == 0, form >= 2, form == 3);
    let item = |random: &mut StdRng| match random_value(random, 3) {
        spec if is_typed => json!({"spec": spec}),
        spec => json!({"apiVersion": "v1", "kind": "A", "spec": spec}),
    };
    let count = random.random_range(1..8);
    let items: Value = (0..count).map(|_| item(random)).collect();
    let kind = if is_typed { "PodList" } else { "List" };
    let (json, mut yaml) = (format!("{items:#}"), serde_saphyr::to_string(&items).unwrap());
    let json = if random.random() { json } else { items.to_string() };
    if random.random() {
        yaml = yaml.split_inclusive('\n').map(|line| format!("  {line}")).collect();
    }
    let text = match (random.random(), is_bare, is_kind_first) {
        (true, true, _) => json,
        (true, _, true) => format!(r#"{{"kind":"{kind}","apiVersion":"v1","items":{json}}}"#),
        (true, ..) => {
            format!(r#"{{"apiVersion":"v1","x":[1,2],"items" : {json},"kind":"{kind}"}}"#)
        }
        (false, true, _) => yaml,
        (false, _, true) => format!("kind: {kind}\napiVersion: v1\nitems: # all\n\n{yaml}"),
        (false, ..) => format!("apiVersion: v1\nx:\n- 1\n- 2\nitems:\n{yaml}kind: {kind}\n"),
    };
    (text, count)
}

#[test]
fn any_list_cut_anywhere_reads_as_the_whole_file_does() {
    for seed in 0..150 {
        let random = &mut StdRng::seed_from_u64(seed);
        let [(first, one), (second, other)] = [random_list(random), random_list(random)];
        let clean = format!("{}\n---\n{second}", first.strip_suffix('\n').unwrap_or(&first));
        let whole = crate::manifests::parse("f", clean.as_bytes()).unwrap();
        let whole: Vec<Value> = whole.into_iter().map(|manifest| manifest.object).collect();
        assert_eq!(whole.len(), one + other, "seed {seed}");
        let windows = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
        let wide: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for (bytes, size) in [(clean.as_bytes(), 0), (&wide, random.random_range(0..600))] {
            assert_eq!(read(bytes, size).as_ref(), Ok(&whole), "seed {seed}:\n{clean}");
        }
    }
}

#[test]
fn objects_are_handed_over_long_before_the_file_ends() {
    struct Counted<'a>(&'a [u8], &'a Cell<usize>);
    impl Read for Counted<'_> {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            self.0.read(buffer).inspect(|count| self.1.set(self.1.get() + count))
        }
    }
    let note = "é\\\\".repeat(1000);
    let item = format!(r#"{{"apiVersion":"v1","kind":"A","note":"{note}"}}"#);
    let json =
        format!(r#"{{"apiVersion":"v1","items":[{}],"kind":"List"}}"#, [&*item; 200].join(","));
    let yaml = format!("apiVersion: v1\nitems:\n{}kind: List", format!("- {item}\n").repeat(200));
    for text in [json, yaml] {
        let (read, mut taken) = (Cell::new(0), 0);
        let mut take = |json: &str| {
            taken += 1;
            assert_eq!(json, item);
            assert!(read.get() < taken * item.len() + text.len() / 3, "at item {taken}");
            Ok(())
        };
        assert!(stream(&mut Counted(text.as_bytes(), &read), THREAD_BYTES, &mut take).is_ok());
        assert_eq!(taken, 200);
    }
}

#[test]
fn a_dump_that_is_cut_off_anywhere_is_refused() {
    let yaml = format!("apiVersion: v1\nitems:\n{A}{A}{A}kind: List");
    let json = format!("{:#}", serde_saphyr::from_str::<Value>(&yaml).unwrap());
    for (text, size) in [&yaml, &json].into_iter().flat_map(|it| PIECE_SIZES.map(|size| (it, size)))
    {
        assert_eq!(read(text.as_bytes(), size).unwrap().len(), 3);
        for end in 1..text.len() {
            assert!(read(&text.as_bytes()[..end], size).is_err(), "{}", &text[..end]);
        }
        let between = text.rfind("kind").unwrap() - usize::from(text == &json);
        let error = read(&text.as_bytes()[..between], size).unwrap_err();
        assert!(error.contains("cut off"), "{error}");
    }
}

#[test]
fn what_kubectl_prints_around_objects_is_passed_over() {
    let object = r#"{"apiVersion": "v1", "kind": "B"}"#;
    let list = format!("apiVersion: v1\nitems:\n{A}Warning: it's: old\n{A}kind: List\n");
    let noise = "W0102 15:04:05.1 12 gcp.go:1] a: b: \"\nNo resources found in a namespace.\n";
    let log = "==== START logs for container a of pod b/c ====\n{\"a\n---\nerror: x\
               ==== END logs for container a of pod b/c ====\n";
    assert_kinds(&format!("{noise}{list}{log}{list}{noise}"), "A A A A");
    assert_kinds(&format!("{noise}{object}{object}\n{log}{object}\n[]\n[{object}]"), "B B B B");
    assert_kinds(
        &format!("%YAML 1.2\n---\n# no\n--- {object}\n...\n---\n{{kind: C, apiVersion: v1}}"),
        "B C",
    );
    assert_kinds("", "");
}

#[test]
fn anchors_reach_across_the_items_of_a_short_list_only() {
    let text = "apiVersion: v1\nkind: List\nitems:\n- &a {apiVersion: v1, kind: A}\n- *a\n";
    assert_eq!(read(text.as_bytes(), PIECE_BYTES).unwrap().len(), 2);
    let error = read(text.as_bytes(), 0).unwrap_err();
    assert!(error.starts_with("5: ") && error.contains("that has its anchor"), "{error}");
}

#[test]
fn errors_name_the_line_however_a_list_is_cut_and_quote_no_secret() {
    let list = |item: &str, end: &str| format!("# a\napiVersion: v1\nitems:\n{A}{A}{item}{A}{end}");
    let third = |item: &str| list(item, "kind: List\n");
    let secret =
        |value: &str| third(&format!("- apiVersion: v1\n  kind: Secret\n  key: {value}\n"));
    let a = "{\"apiVersion\": \"v1\", \"kind\": \"A\"},\n";
    let json = |rest: &str| format!("\n{{\"apiVersion\": \"v1\", \"items\": [\n{a}{a}{rest}");
    let pod = "- metadata: {name: a}\n  spec:\n    priority: high\n";
    for (text, line, cause) in [
        (secret("hunter2: b"), 10, "not valid YAML"),
        (secret("*hunter2"), 10, "alias"),
        (secret("!!int hunter2"), 10, ""),
        (secret("\"\\hunter2\""), 10, "not valid YAML"),
        (third("- hunter2\n"), 8, "has no apiVersion"),
        (list(pod, "kind: PodList\n"), 10, "spec.priority"),
        (list("", "kind: List\nkind: List\n"), 11, "duplicate"),
        (list("", "kind: List\nmetadata: {continue: abc}\n"), 2, "one page"),
        (third("Error from server (Forbidden): no\n"), 8, "objects are missing"),
        (json("{\"key\" \"hunter2\"}], \"kind\": \"List\"}"), 5, "not valid JSON"),
        (json("{\"key\": \"hunter2,\n\"a\": 1}], \"kind\": \"List\"}"), 6, "not valid JSON"),
        (json("{\"apiVersion\": \"v1\", \"kind\": \"A\"}],\n\"kind\" 1}"), 6, "not valid JSON"),
        (json("\n{\"key\": \"hunter2\"}], \"kind\": \"List\"}"), 6, "has no apiVersion"),
        ("Warning: x\nNAME  READY\nhunter2  1/1\n".to_owned(), 2, "kubectl's table"),
        ("Name:    hunter2\n".to_owned(), 1, "kubectl describe"),
        ("{\"kind\":\"Status\",\"apiVersion\":\"v1\",\"status\":\"Failure\"}".into(), 1, "refusal"),
    ] {
        for size in PIECE_SIZES {
            let mut picture = Picture::default();
            let outcome = stream(&mut text.as_bytes(), size, &mut |json| picture.take(json));
            let problem = outcome.expect_err(&text);
            let found = format!("{text}\ncut at {size}: {}: {}", problem.line, problem.cause);
            assert!(problem.line == line && problem.cause.contains(cause), "{found}");
            assert!(!problem.cause.contains("hunter2"), "{found}");
        }
    }
    assert!(read(&b"a: 1\nb: caf\xe9\n"[..], 0).unwrap_err().starts_with("2: this is not UTF-8"));
}

#[test]
fn a_long_list_whose_end_goes_against_its_start_is_refused() {
    let item = "- {apiVersion: v1, kind: A}\n";
    let json = |end| format!(r#"{{"apiVersion":"v1","kind":"PodList","items":[{{}},{{}}],{end}}}"#);
    for text in [
        format!("apiVersion: v1\nkind: List\nitems:\n  {item}  {item}{item}"),
        format!("  {item}  {item}{item}"),
        json(r#""items":[]"#),
        json(r#""kind":"NodeList""#),
    ] {
        let error = read(text.as_bytes(), 0).unwrap_err();
        assert_eq!(error, format!("1: {}", lists::CONTRADICTED), "{text}");
    }
}

#[test]
fn a_field_whose_name_only_ends_like_items_holds_no_objects() {
    assert_kinds(
        r#"{"apiVersion":"v1","kind":"PodList","my \"items":[{},{}],"items":[{}]}"#,
        "Pod",
    );
}

#[test]
fn a_gap_between_two_commas_is_refused_wherever_the_list_is_cut() {
    let text = r#"{"apiVersion":"v1","kind":"PodList","items":[{},{}, ,{}]}"#;
    for size in 0..text.len() {
        assert!(read(text.as_bytes(), size).unwrap_err().contains("not valid JSON"), "{size}");
    }
}

#[test]
fn endless_input_is_refused_at_a_limit() {
    for (start, endless, limit) in [
        ("a: ", b'x', "limit of 8 MiB"),
        ("{\"a\": \"", b'x', "limit of 8 MiB"),
        ("{\"a\": ", b'[', "limit of 128 levels"),
    ] {
        let error = read(start.as_bytes().chain(io::repeat(endless)), PIECE_BYTES).unwrap_err();
        assert!(error.starts_with("1: ") && error.contains(limit), "{error}");
    }
    let long = format!("items:\n{A}- a: |\n{}", format!("    {}\n", "x".repeat(1020)).repeat(8200));
    assert!(read(long.as_bytes(), PIECE_BYTES).unwrap_err().starts_with("4: an object from here"));
}
