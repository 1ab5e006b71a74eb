//! The alerts and the dashboard's queries, under the real promtool.

use std::process::Command;

use bellows_testkit::binaries;

use super::*;

/// A series, and its values over an hour when the alert must fire and when it must not.
type Case = (&'static str, &'static str, &'static str);

const CASES: [(&str, &[Case]); 10] = [
    (
        "BellowsHasNoLeader",
        &[
            (r#"bellows_leader{pod="a"}"#, "1x40 stale", "1x56 stale"),
            (r#"bellows_leader{pod="b"}"#, "0x60", "0x58 1 1"),
        ],
    ),
    ("BellowsInTrouble", &[("bellows_in_trouble{}", "0x40 1x19", "0x55 1x4")]),
    (
        "BellowsTooManyUnreadyNodes",
        &[("cluster_autoscaler_cluster_safe_to_autoscale{}", "1x40 0x19", "1x55 0x4")],
    ),
    (
        "BellowsPodsWaitLong",
        &[(
            r#"cluster_autoscaler_unschedulable_pods_count{type="unschedulable"}"#,
            "2x60",
            "2x40 0 2x18",
        )],
    ),
    (
        "BellowsScaleUpsFail",
        &[("cluster_autoscaler_failed_scale_ups_total{}", "0x30 3x29", "7x30 9x29")],
    ),
    (
        "BellowsMachinesDoNotJoin",
        &[(r#"cluster_autoscaler_nodes_count{state="longUnregistered"}"#, "1x60", "0x50 1x9")],
    ),
    (
        "BellowsAutoscalerFails",
        &[
            (r#"bellows_autoscaler_state{state="FailedGetScale"}"#, "1x50 stale", "1x30 stale"),
            (r#"bellows_autoscaler_state{state="InvalidSpec"}"#, "_x51 1x9", "_x60"),
            (r#"bellows_autoscaler_state{state="ShadowMode"}"#, "_x60", "_x31 1x29"),
        ],
    ),
    (
        "BellowsAutoscalersAreLate",
        &[
            (r#"bellows_autoscaler_lateness_seconds_bucket{le="10"}"#, "0+80x60", "0+95x60"),
            (r#"bellows_autoscaler_lateness_seconds_bucket{le="30"}"#, "0+100x60", "0+100x60"),
            (r#"bellows_autoscaler_lateness_seconds_bucket{le="+Inf"}"#, "0+100x60", "0+100x60"),
        ],
    ),
    (
        "BellowsClaimsWaitLong",
        &[
            (r#"osgym_pool_claim_demand{pool="a"}"#, "5x60", "4x60"),
            (r#"bellows_pool_sandboxes{pool="a",state="claimed"}"#, "4x60", "4x60"),
        ],
    ),
    (
        "BellowsClaimsStartCold",
        &[
            (r#"bellows_pool_claims_total{pool="a",start="cold"}"#, "0+2x60", "0+2x60"),
            (r#"bellows_pool_claims_total{pool="a",start="warm"}"#, "0+1x60", "0+3x60"),
            (r#"bellows_pool_claims_total{pool="rare",start="cold"}"#, "0x60", "0x40 3x19"),
            (r#"bellows_pool_claims_total{pool="rare",start="warm"}"#, "0x60", "0x60"),
        ],
    ),
];

fn rule_file(release: &Release) -> &Value {
    &release.all("PrometheusRule").next().expect("there are rules")["spec"]
}

fn alerts(release: &Release) -> impl Iterator<Item = &Value> {
    items(&rule_file(release)["groups"]).iter().flat_map(|group| items(&group["rules"]))
}

/// Those of the alerts and of the panels, with Grafana's variables filled in.
pub fn queries(release: &Release) -> Vec<String> {
    let dashboard = text(&release.get("ConfigMap", "bellows-grafana")["data"]["bellows.json"]);
    let dashboard: Value = serde_json::from_str(dashboard).expect("the dashboard is JSON");
    let targets = items(&dashboard["panels"]).iter().flat_map(|panel| items(&panel["targets"]));
    let all = targets.chain(alerts(release));
    all.map(|it| text(&it["expr"]).replace("$__rate_interval", "2m")).collect()
}

/// Runs `promtool COMMAND rules` on the last of these files.
fn promtool(command: &str, files: &[(&str, &Value)]) {
    let folder = tempfile::tempdir().expect("a scratch folder");
    for (name, content) in files {
        fs::write(folder.path().join(name), content.to_string()).expect("it is written");
    }
    let mut promtool = Command::new(binaries::promtool().expect("promtool is installed"));
    promtool.current_dir(&folder).args([command, "rules"]).args(files.last().map(|it| it.0));
    let output = promtool.output().expect("promtool runs");
    let said = [output.stdout, output.stderr].concat();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&said));
}

#[test]
fn the_rules_are_valid_and_every_query_parses() {
    let release = Release::of(&everything());
    promtool("check", &[("rules.json", rule_file(&release))]);

    let queries = queries(&release).into_iter().enumerate();
    let rules: Value =
        queries.map(|(index, it)| json!({"record": format!("q{index}"), "expr": it})).collect();
    assert!(items(&rules).len() > CASES.len());
    promtool("check", &[("queries.json", &json!({"groups": [{"name": "all", "rules": rules}]}))]);
}

#[test]
fn every_alert_fires_on_its_trouble_and_not_on_a_lesser_one() {
    let release = Release::of(&with(everything(), json!({"fullnameOverride": "other"})));
    let names: Vec<_> = alerts(&release).map(|it| text(&it["alert"])).collect();
    assert_eq!(names, CASES.map(|(alert, _)| alert));

    let test = |alert: &str, cases: &[Case], fires: bool| {
        let series = cases.iter().map(|(series, firing, quiet)| {
            let series = series.replace('{', r#"{job="other-metrics","#);
            json!({"series": series, "values": if fires { firing } else { quiet }})
        });
        let expected = if fires { json!([{"labels": "{}", "value": 1}]) } else { json!([]) };
        let firing = format!(r#"count(ALERTS{{alertname="{alert}",alertstate="firing"}})"#);
        json!({
            "interval": "1m",
            "input_series": series.collect::<Value>(),
            "promql_expr_test": [{"expr": firing, "eval_time": "60m", "exp_samples": expected}],
        })
    };
    let tests =
        CASES.iter().flat_map(|(alert, cases)| [true, false].map(|it| test(alert, cases, it)));
    let tests = json!({"rule_files": ["rules.json"], "tests": tests.collect::<Value>()});
    promtool("test", &[("rules.json", rule_file(&release)), ("tests.json", &tests)]);
}

#[test]
fn alerts_go_with_their_controller_or_by_name() {
    let rule = json!({"enabled": true, "disabledAlerts": ["BellowsInTrouble"]});
    let values = json!({"pools": {"enabled": false}, "monitoring": {"prometheusRule": rule}});
    let release = Release::of(&values);
    let names: Vec<_> = alerts(&release).map(|it| text(&it["alert"])).collect();
    assert_eq!(
        names,
        ["BellowsHasNoLeader", "BellowsAutoscalerFails", "BellowsAutoscalersAreLate"]
    );
}
