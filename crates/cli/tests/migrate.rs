//! `bellows migrate` and `bellows crds`, with no cluster.

use std::process::Stdio;

use assert_cmd::Command;
use assert_cmd::cargo::cargo_bin;
use serde_json::{Value, json};

const HPA: &str = include_str!("manifests/hpa-v2.yaml");
const OLD_HPA: &str = include_str!("manifests/hpa-v2beta1.yaml");
const KEDA: &str = include_str!("manifests/keda.yaml");

struct Answer {
    code: Option<i32>,
    out: String,
    errors: String,
}

impl Answer {
    fn objects(&self) -> Vec<Value> {
        serde_saphyr::from_multiple(&self.out).expect("the output is YAML")
    }

    #[track_caller]
    fn spec(&self) -> Value {
        let [only] = &self.objects()[..] else { panic!("not one object: {}", self.errors) };
        only["spec"].clone()
    }

    #[track_caller]
    fn expect(self, code: i32, words: &str) -> Self {
        assert!(self.errors.contains(words), "{words:?} is not in: {}", self.errors);
        assert_eq!(self.code, Some(code), "{}", self.errors);
        assert!(code != 2 || self.out.is_empty(), "{}", self.out);
        self
    }
}

fn bellows(arguments: &[&str], input: impl Into<Vec<u8>>) -> Answer {
    let mut command = Command::new(cargo_bin!("bellows"));
    let output = command.args(arguments).write_stdin(input).output().expect("a runnable binary");
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    Answer { code: output.status.code(), out: text(&output.stdout), errors: text(&output.stderr) }
}

fn migrate(input: impl ToString) -> Answer {
    bellows(&["migrate", "-f", "-"], input.to_string())
}

fn yaml(text: &str) -> Value {
    serde_saphyr::from_str(text).expect("the test's own YAML")
}

/// A ScaledObject with one Prometheus trigger, and these fields over it.
fn scaled_object(fields: &str) -> Value {
    let mut object = yaml(
        "apiVersion: keda.sh/v1alpha1\nkind: ScaledObject\nmetadata: {name: worker}\nspec:
          scaleTargetRef: {name: worker}
          triggers:
          - type: prometheus
            metadata: {serverAddress: 'http://prometheus:9090', query: sum(jobs), threshold: '10'}",
    );
    overlay(&mut object, yaml(&format!("{{{fields}}}")));
    object
}

fn with_trigger_settings(settings: &str) -> Value {
    scaled_object(&format!("spec: {{triggers: [{{metadata: {{{settings}}}}}]}}"))
}

fn overlay(base: &mut Value, top: Value) {
    match (base, top) {
        (Value::Object(base), Value::Object(top)) => {
            top.into_iter()
                .for_each(|(key, it)| overlay(base.entry(key).or_insert(Value::Null), it));
        }
        (Value::Array(base), Value::Array(top)) => {
            base.resize(top.len(), Value::Null);
            base.iter_mut().zip(top).for_each(|(base, top)| overlay(base, top));
        }
        (base, top) => *base = top,
    }
}

#[test]
fn crds_are_the_same_in_yaml_and_json() {
    let list: Value = serde_json::from_str(&bellows(&["crds", "-o", "json"], "").out).unwrap();
    assert_eq!(list, json!({"apiVersion": "v1", "kind": "List", "items": bellows_api::crds()}));
    assert_eq!(bellows(&["crds"], "").expect(0, "").objects(), bellows_api::crds());
}

#[test]
fn a_closed_pipe_is_no_error() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = std::process::Command::new(cargo_bin!("bellows"));
    let output = command.arg("crds").stdout(writer).stderr(Stdio::piped()).output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}

#[test]
fn an_hpa_of_any_version_changes_only_its_api_version_and_kind() {
    let mut expected = yaml(HPA);
    overlay(&mut expected, yaml("{apiVersion: bellows.dev/v1alpha1, kind: Autoscaler}"));
    for input in [HPA, &HPA.replace("/v2", "/v2beta2"), OLD_HPA] {
        assert_eq!(migrate(input).expect(0, "web: converted").objects(), [expected.clone()]);
    }
}

#[test]
fn shadow_mode_and_json_are_on_request() {
    let answer = bellows(&["migrate", "--shadow", "-f", "-", "-o", "json"], HPA).expect(0, "");
    let list: Value = serde_json::from_str(&answer.out).unwrap();
    assert_eq!(list["items"][0]["spec"]["mode"], "Shadow");
}

#[test]
fn an_absent_behavior_stays_absent_and_an_empty_one_stays() {
    let without = HPA.split("  behavior:").next().unwrap();
    assert_eq!(migrate(without).spec().get("behavior"), None);
    assert_eq!(migrate(format!("{without}  behavior: {{}}")).spec()["behavior"], json!({}));
}

#[test]
fn a_scaled_objects_fields_and_triggers_are_all_carried_over() {
    let expected = yaml(
        r#"
        scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: worker}
        minReplicas: 2
        maxReplicas: 30
        syncPeriodSeconds: 5
        scaleToZero: {cooldownSeconds: 120, initialCooldownSeconds: 60}
        fallback: {failureThreshold: 4, replicas: 6, behavior: CurrentReplicasIfHigher}
        behavior: {scaleDown: {stabilizationWindowSeconds: 60}}
        pause: {direction: Down}
        metrics:
        - type: Prometheus
          activationThreshold: "5"
          prometheus:
            address: https://prometheus.monitoring:9090
            query: "sum(jobs_waiting{queue=\"mail\", note=~\"a: #b\"})\n  / 2"
            secretRef: {name: prometheus-login}
            target: {type: Value, value: "100.5"}
        - type: Cron
          cron: {start: 0 8 * * MON-FRI, end: 5-59/30 18 * * 1-5, timeZone: Asia/Shanghai, replicas: 10}
        - type: Resource
          resource: {name: cpu, target: {type: Utilization, averageUtilization: 60}}
        - type: ContainerResource
          containerResource:
            {name: memory, container: app, target: {type: AverageValue, averageValue: 512Mi}}
        "#,
    );
    let answer =
        migrate(KEDA).expect(0, "--prometheus-address=https://prometheus.monitoring:9090\n");
    assert_eq!(answer.spec(), expected);
    assert!(!answer.out.contains("keda") && !answer.errors.contains("ignoreNullValues"));
}

#[test]
fn kedas_defaults_are_written_out_and_its_reading_of_empty_answers_is_noted() {
    let spec = migrate(scaled_object("")).expect(0, "or vector(0)").spec();
    assert_eq!((&spec["minReplicas"], &spec["maxReplicas"]), (&json!(1), &json!(100)));
    assert_eq!(spec["scaleToZero"], json!({}));
    let target = &spec["metrics"][0]["prometheus"]["target"];
    assert_eq!(*target, json!({"type": "AverageValue", "averageValue": "10"}));
}

#[test]
fn a_target_that_never_slept_does_not_begin_to() {
    for fields in [
        "spec: {minReplicaCount: 1}",
        "metadata: {annotations: {autoscaling.keda.sh/force-activation: 'true'}}",
        "spec: {triggers: [{type: cpu, metricType: Utilization, metadata: \
         {value: 50, serverAddress: null, query: null, threshold: null}}]}",
    ] {
        let spec = migrate(scaled_object(fields)).expect(0, "").spec();
        assert_eq!((spec.get("scaleToZero"), &spec["minReplicas"]), (None, &json!(1)), "{fields}");
    }
}

#[test]
fn slow_polling_does_not_slow_all_scaling() {
    let answer = migrate(scaled_object("spec: {pollingInterval: 300}"));
    assert_eq!(
        answer.expect(0, "note: spec.pollingInterval").spec().get("syncPeriodSeconds"),
        None
    );
}

#[test]
fn pause_annotations_become_the_pause_field() {
    for (annotations, expected) in [
        (json!({"paused": "true"}), json!({"direction": "Both"})),
        (json!({"paused": "until monday"}), json!({"direction": "Both"})),
        (json!({"paused": "false"}), Value::Null),
        (json!({"paused": "false", "paused-replicas": "0"}), json!({"replicas": 0})),
        (json!({"paused-scale-out": "true"}), json!({"direction": "Up"})),
        (json!({"paused-scale-out": "1", "paused-scale-in": "1"}), json!({"direction": "Both"})),
    ] {
        let mut object = scaled_object("");
        for (name, value) in annotations.as_object().unwrap() {
            object["metadata"]["annotations"][format!("autoscaling.keda.sh/{name}")] =
                value.clone();
        }
        assert_eq!(migrate(object).spec()["pause"], expected, "{annotations}");
    }
}

#[test]
fn an_object_with_a_gap_comes_out_in_shadow_mode_and_says_why() {
    let in_spec = |fields: &str| scaled_object(&format!("spec: {{{fields}}}"));
    let login = "serverAddress: 'http://me:hunter2@prometheus'";
    for (input, field) in [
        (in_spec("triggers: [{}, {type: kafka, metadata: {password: hunter2}}]"), "triggers[1]"),
        (in_spec("idleReplicaCount: 1, minReplicaCount: 3"), "spec.idleReplicaCount"),
        (in_spec("cooldown: 5"), "spec.cooldown"),
        (in_spec("triggers: [{authenticationRef: {name: absent}}]"), "authenticationRef"),
        (in_spec("fallback: {failureThreshold: 1, replicas: 1, behavior: x}"), "fallback.behavior"),
        (scaled_object("maxReplicaCount: 5"), "maxReplicaCount"),
        (with_trigger_settings(login), "serverAddress"),
        (with_trigger_settings("customHeaders: 'X-Key=hunter2'"), "customHeaders"),
        (with_trigger_settings("queryParameters: 'key=hunter2'"), "queryParameters"),
        (with_trigger_settings("unsafeSsl: 'true'"), "unsafeSsl"),
        (with_trigger_settings("authModes: 'tls, oauth'"), "authModes"),
        (with_trigger_settings("awsRegion: north"), "awsRegion"),
        (with_trigger_settings("activationTreshold: '3'"), "activationTreshold"),
        (yaml(&HPA.replace("behavior:", "behaviour:")), "spec.behaviour"),
    ] {
        let answer = migrate(input).expect(1, &format!("{field}: ")).expect(1, "1 in Shadow mode");
        assert_eq!(answer.spec()["mode"], "Shadow");
        let lacking = &answer.objects()[0]["metadata"]["annotations"]["bellows.dev/not-converted"];
        assert!(lacking.as_str().unwrap().ends_with(field), "{lacking}");
        assert!(!format!("{}{}", answer.out, answer.errors).contains("hunter2"), "{field}");
    }
}

#[test]
fn an_object_with_no_signal_left_is_left_out_and_the_others_are_printed() {
    for (fields, words) in [
        ("spec: {triggers: [{type: kafka}]}", "no kafka trigger"),
        ("spec: {advanced: {scalingModifiers: {formula: a + b, target: '2'}}}", "no formulas"),
        ("kind: ScaledJob", "starts no Jobs"),
        ("metadata: {name: web}", "an earlier object has this name"),
    ] {
        let answer = migrate(format!("{HPA}---\n{}", scaled_object(fields)));
        assert_eq!(answer.expect(1, words).expect(1, "1 left out").out, migrate(HPA).out);
    }
}

#[test]
fn a_secret_with_other_keys_or_a_tenant_asks_for_a_new_secret() {
    let input = KEDA
        .replace("key: ca.crt", "key: ca")
        .replace("authModes: basic", "authModes: basic\n      customHeaders: X-Scope-OrgID=shop");
    let words = "create the Secret worker-prometheus-0 in this namespace, with ca.crt (from key ca \
                 of Secret prometheus-login), password (from key password of Secret \
                 prometheus-login), tenant (from X-Scope-OrgID in customHeaders), username";
    let spec = migrate(input).expect(1, words).spec();
    assert_eq!(spec["metrics"][0]["prometheus"]["secretRef"]["name"], "worker-prometheus-0");
    migrate(KEDA.replace("key: ca.crt", "key: ca")).expect(1, "ca.crt (from key ca of");
    migrate(format!("{KEDA}  podIdentity: {{provider: aws}}"))
        .expect(1, "more than a secretTarget");
}

#[test]
fn the_hpas_that_keda_made_are_skipped() {
    let owner = "  ownerReferences: [{kind: ScaledObject, name: worker}]\n  labels:";
    let label = "app.kubernetes.io/managed-by: keda-operator";
    for input in [HPA.replace("  labels:", owner), HPA.replace("team: shop", label)] {
        assert_eq!(migrate(input).expect(0, "KEDA made it").out, "");
    }
}

#[test]
fn bad_input_prints_nothing_and_names_the_place() {
    for (input, words) in [
        (
            format!("{KEDA}---\n{}", HPA.replace("periodSeconds: 1800", "periodSeconds: 30m")),
            "HorizontalPodAutoscaler web: spec.behavior.scaleDown.policies[0].periodSeconds: found",
        ),
        (
            HPA.replace("1Gi", "1GB"),
            "<stdin>:2: HorizontalPodAutoscaler web: as an Autoscaler: spec",
        ),
        (
            format!("{HPA}---\n{}", KEDA.replace("ScaledObject", "Scaledobject")),
            "mean ScaledObject?",
        ),
        (HPA.replace("/v2", "/v3"), "apiVersion: found autoscaling/v3"),
        (HPA.replace("  labels:", "  namespce: a\n  labels:"), "metadata.namespce"),
        (OLD_HPA.replace("{\"scaleUp", "{scaleUp"), "behavior]: it is not JSON"),
        (KEDA.replace("\"100.5\"", "100m"), "spec.triggers[0].metadata.threshold: found \"100m\""),
        (KEDA.replace("Asia/Shanghai", "Asia/Atlantis"), "Atlantis"),
        ("apiVersion: v1\nkind: Service".to_owned(), "holds no HorizontalPodAutoscaler"),
        (String::new(), "holds no HorizontalPodAutoscaler"),
    ] {
        migrate(input).expect(2, words);
    }
    bellows(&["migrate", "-f", "absent.yaml"], "").expect(2, "cannot read absent.yaml");
    bellows(&["migrate"], "").expect(2, "--filename");
}

#[test]
fn files_folders_and_standard_input_are_read_in_order_however_they_were_saved() {
    let folder = tempfile::tempdir().unwrap();
    let named = |name: &str| HPA.replacen("name: web", &format!("name: {name}"), 1);
    let powershell = format!("\u{feff}{}", named("a").replace('\n', "\r\n"));
    std::fs::create_dir(folder.path().join("inner")).unwrap();
    for (file, bytes) in [
        ("a.YML", powershell.encode_utf16().flat_map(u16::to_le_bytes).collect()),
        ("b.json", yaml(&named("b")).to_string().into_bytes()),
        ("inner/c.yaml", named("c").into_bytes()),
        (".#a.yaml", b"{".to_vec()),
        ("README.md", b"{".to_vec()),
    ] {
        std::fs::write(folder.path().join(file), bytes).unwrap();
    }
    let names = |arguments: &[&str]| -> Vec<Value> {
        let objects = bellows(&[&["migrate"], arguments].concat(), HPA).expect(0, "").objects();
        objects.iter().map(|object| object["metadata"]["name"].clone()).collect()
    };
    let path = folder.path().to_str().unwrap();
    assert_eq!(names(&["-f", path, "-f", "-"]), ["a", "b", "web"]);
    assert_eq!(names(&["-R", "-f", "-", path, path]), ["web", "a", "b", "c"]);
}
