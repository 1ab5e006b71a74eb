//! Values that cannot work are refused before anything is installed.

use super::*;

fn assert_refused(cases: Value) {
    for case in items(&cases) {
        let values = with(everything(), case[0].clone());
        let Err(complaint) = template(&values, &[]) else { panic!("{} is accepted", case[0]) };
        assert!(complaint.contains(text(&case[1])), "{}: {complaint}", case[0]);
    }
}

#[test]
fn typos_and_wrong_types_are_named() {
    assert_refused(json!([
        [{"replicas": 2}, "'replicas' not allowed"],
        [{"fleetApi": {"tls": {"secret": "a"}}}, "'secret' not allowed"],
        [{"resources": {"limit": {}}}, "'limit' not allowed"],
        [{"pools": {"enabled": "false"}}, "/pools/enabled"],
        [{"image": {"tag": 1.1}}, "/image/tag"],
        [{"nodes": {"cloudProvider": "aws"}}, "'baiducloud', 'clusterapi', 'externalgrpc'"],
        [{"nodes": {"groups": [{"name": "a", "min": -1, "max": 1}]}}, "/nodes/groups/0/min"],
        [{"nodes": {"groups": [{"name": "a", "min": 1}]}}, "missing property 'max'"],
        [{"extraArgs": ["--v", "5"]}, "/extraArgs/1"],
        [{"podLabels": {"bellows.dev/sandbox": "a"}}, "bellows.dev/sandbox"],
        [{"monitoring": {"prometheusRule": {"disabledAlerts": ["Nope"]}}}, "no alert \"Nope\""],
    ]));
}

#[test]
fn impossible_combinations_say_how_to_mend_them() {
    let group = |min, max| json!({"name": "a", "min": min, "max": max});
    let off = json!({"enabled": false});
    let no_nodes = json!({"groups": [], "cloudConfig": {"secretName": ""}, "cloudProvider": ""});
    assert_refused(json!([
        [{"nodes": with(no_nodes, json!({"enabled": true}))}, "nodes.cloudProvider is empty"],
        [{"nodes": {"cloudProvider": ""}}, "nodes.cloudProvider is empty"],
        [{"nodes": {"groups": []}}, "give nodes.groups or nodes.autoDiscovery"],
        [{"nodes": {"cloudConfig": {"secretName": ""}}}, "nodes.cloudConfig.secretName"],
        [{"nodes": {"groups": [group(3, 2)]}}, "nodes.groups[0]: min 3 is above max 2"],
        [{"nodes": {"groups": [group(0, 1), group(0, 2)]}}, "\"a\" is listed twice"],
        [{"pools": off}, "set pools.enabled=true"],
        [
            {"nodes": off, "autoscalers": off, "pools": off, "apps": off, "fleetApi": off},
            "every controller is off"
        ],
        [{"apps": {"credentialsNamespace": {"name": HOME}}}, "can make keys"],
        [{"extraArgs": ["-enable_apps=false"]}, "use apps.enabled"],
        [{"extraArgs": ["--dry-run"]}, "set cleanup.enabled=false"],
        [{"extraArgs": ["--kubeconfig=/other"]}, "set cleanup.enabled=false"],
        [{"extraArgs": ["--leader-elect=false"]}, "two replicas would act at once"],
    ]));
}
