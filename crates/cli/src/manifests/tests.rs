use bellows_api::autoscaler::Spec;
use serde_json::json;

use super::*;

fn found(text: &str) -> Vec<String> {
    parse("f", text.as_bytes()).unwrap().iter().map(Manifest::to_string).collect()
}

fn error(text: &str) -> String {
    parse("f", text.as_bytes()).unwrap_err()
}

#[test]
fn empty_documents_are_passed_over_and_the_others_know_their_line() {
    let text = "---\n# nothing\n---\napiVersion: v1\nkind: A\n---\n---\nnull\n---\n\
                {apiVersion: v1, kind: B, metadata: {name: b, namespace: ns}}\n...\n";
    assert_eq!(found(text), ["f:4: A", "f:10: B ns/b"]);
    assert_eq!(found(""), [""; 0]);
}

#[test]
fn json_objects_may_follow_each_other_with_or_without_markers() {
    let object = "{\n\t\"apiVersion\": \"v1\", \"kind\": \"A\"\n}\n";
    assert_eq!(found(&format!("{object}\n{object}")), ["f:1: A", "f:5: A"]);
    assert_eq!(found(&format!("{object}---\n{object}")), ["f:1: A", "f:5: A"]);
    assert_eq!(found(&format!("[{object}]")), ["f:1 [0]: A"]);
}

#[test]
fn lists_are_unpacked_and_a_typed_one_gives_its_items_their_kind() {
    let text = "apiVersion: v1\nkind: List\nitems:\n\
                - {apiVersion: x/v1, kind: AllowList}\n\
                - {apiVersion: x/v1, kind: AList, items: null}\n\
                - {apiVersion: apps/v1, kind: DeploymentList, items: [{metadata: {name: web}}]}\n";
    assert_eq!(found(text), ["f:1 items[0]: AllowList", "f:1 items[2] items[0]: Deployment web"]);
    assert_eq!(parse("f", text.as_bytes()).unwrap()[1].api_version(), "apps/v1");
}

#[test]
fn anchors_merges_and_octal_numbers_read_as_in_kubectl() {
    let text = "apiVersion: v1\nkind: A\na: &a {mode: 0644, x: 1}\nb: {<<: *a, x: 2}\n";
    assert_eq!(parse("f", text.as_bytes()).unwrap()[0].object["b"], json!({"mode": 420, "x": 2}));
}

#[test]
fn a_large_clusters_objects_fit_in_one_stream() {
    assert_eq!(found(&"---\napiVersion: v1\nkind: A\n".repeat(2000)).len(), 2000);
}

#[test]
fn errors_name_the_line_and_the_mend_and_quote_no_value() {
    for (text, place, mend) in [
        ("kind: A\ndata:\n\tkey: hunter2\n", "f:3:", "not tabs"),
        ("kind: A\nkey: hunter2\nkind: B\n", "f:3:", "put --- between"),
        ("kind: A\n{{- if .Values.hunter2 }}\nb: 1\n", "f:2:", "helm template"),
        ("{\"key\": \"hunter2\",\n\"a\": 1\n\"b\": 2}", "f:3:", "not valid JSON"),
        ("kind: A\ncommit: 12e4567\n", "f:2:", "put it in quotes"),
        ("```yaml\nkey: hunter2\n```\n", "f:1:", "Markdown fence"),
        ("// hunter2\n{\n\"a\": 1\n}", "f:", "the // comment"),
        ("apiVersion:\u{a0}v1\nkind: hunter2\n", "f:2:", "no-break spaces"),
        ("kind: A\ndata:\n\u{a0}\u{a0}key: hunter2\n", "f:1:", "no-break spaces"),
        ("apiVersion: v1\nkind: A\n---\nkey: hunter2\n", "f:4:", "has no apiVersion"),
        ("NAME REFERENCE\nhunter2 Deployment/web\n", "f:1:", "kubectl get -o yaml"),
        ("apiVersion: v1\nkind: List\nitems: [{apiVersion: v1}]", "f:1 items[0]:", "has no kind"),
        ("apiVersion: v1\nkind: List\nitems: {a: hunter2}", "f:1:", "with a dash"),
    ] {
        let error = error(text);
        assert!(error.starts_with(place) && error.contains(mend), "{text}: {error}");
        assert!(!error.contains("hunter2"), "{error}");
    }
}

#[test]
fn endless_nesting_and_runaway_aliases_are_errors() {
    assert!(error(&"[".repeat(100_000)).contains("limit of 128 levels"));
    let level = |n: usize| format!("a{}: &a{0} [{}]\n", n + 1, format!("*a{n},").repeat(9));
    let text = format!("a0: &a0 x\n{}", (0..12).map(level).collect::<String>());
    assert!(error(&text).contains("aliases expand beyond"));
}

#[test]
fn a_fields_flaw_is_told_in_the_manifests_terms() {
    let target = json!({"kind": "Deployment", "name": "web"});
    for (mut spec, expected) in [
        (json!({}), "spec.maxReplicas: it is missing; add it"),
        (json!({"maxReplica": 1}), "spec.maxReplica: there is no such field; did you mean maxRe"),
        (json!({"maxReplicas": "9"}), "spec.maxReplicas: found string \"9\", but it must be a who"),
        (json!({"metrics": [{"type": "pods"}]}), "spec.metrics[0].type: found `pods`, but it must"),
    ] {
        spec["scaleTargetRef"] = target.clone();
        let flaw = typed::<Spec>(&spec, "spec").unwrap_err().to_string();
        assert!(flaw.starts_with(expected), "{flaw}");
    }
}

#[test]
fn nulls_are_absent_whole_floats_are_counts_and_unknown_fields_are_listed() {
    let spec = json!({
        "scaleTargetRef": {"kind": "Deployment", "name": "web"},
        "maxReplicas": 3.0,
        "metrics": null,
        "behavior": {"scaleup": {}},
    });
    assert_eq!(typed::<Spec>(&spec, "spec").unwrap().unknown, ["spec.behavior.scaleup"]);
}
