//! Each controller's switch sets its flag, and takes away its rights and its CRDs.

use std::collections::BTreeSet;

use super::*;

/// Each rule as text, after its scope.
type Rules = BTreeSet<String>;

fn rules(cluster: &Value, namespace: &Value) -> Rules {
    let mut all = Rules::new();
    for (scope, rules) in [("cluster", cluster), ("namespace", namespace)] {
        for mut rule in items(rules).iter().cloned() {
            // The Lease's name follows the values, and has a test of its own.
            if rule["resources"] == json!(["leases"]) && rule["resourceNames"].is_array() {
                rule["resourceNames"] = json!(["LEASE"]);
            }
            rule.sort_all_objects();
            all.insert(format!("{scope} {rule}"));
        }
    }
    all
}

fn granted(release: &Release, account: &str) -> Rules {
    rules(&release.get("ClusterRole", account)["rules"], &release.get("Role", account)["rules"])
}

fn listed<'a>(parts: impl IntoIterator<Item = &'a str>) -> Rules {
    let files = parts.into_iter().map(|part| chart_file(&format!("rules/{part}.yaml")));
    files.flat_map(|file| rules(&file["cluster"], &file["namespace"])).collect()
}

fn crds(release: &Release) -> BTreeSet<&str> {
    release.all(Kind::CRD.name).map(|crd| text(&crd["spec"]["names"]["kind"])).collect()
}

#[test]
fn a_switch_takes_away_exactly_what_is_its_own() {
    const PARTS: &str = "base nodes autoscalers prometheus pools apps fleet-api dashboard";
    const OF_POOLS: &str =
        "OSGymSandbox OSGymSandboxClaim OSGymSandboxTemplate OSGymSandboxWarmPool";
    let whole = Release::of(&everything());
    assert_eq!(granted(&whole, "bellows"), listed(PARTS.split(' ')));

    for (switches, parts, flag, kinds) in [
        ("nodes", "nodes", "--cloud-provider=baiducloud", ""),
        ("autoscalers", "autoscalers prometheus", "--enable-autoscalers=true", "Autoscaler"),
        ("pools fleetApi", "pools fleet-api", "--enable-pools=true", OF_POOLS),
        ("apps", "apps", "--enable-apps=true", "AddOnService AddOnTemplate BkApp"),
        ("fleetApi", "fleet-api", "--api-address=:8080", ""),
        ("dashboard", "dashboard", "--dashboard-address=:8090", ""),
    ] {
        let off = switches.split(' ').map(|it| (it, json!({"enabled": false}))).collect();
        let release = Release::of(&with(everything(), off));

        let left = PARTS.split(' ').filter(|part| !parts.split(' ').any(|it| it == *part));
        assert_eq!(granted(&release, "bellows"), listed(left), "{switches}");
        assert!(whole.has_argument(flag) && !release.has_argument(flag), "{flag}");
        if let Some(switch) = flag.strip_suffix("=true") {
            assert!(release.has_argument(&format!("{switch}=false")), "{flag}");
        }
        assert_eq!(&crds(&whole) - &crds(&release), kinds.split_whitespace().collect());
    }
}

#[test]
fn with_no_values_it_scales_no_nodes_and_leaves_the_lease_of_cluster_autoscaler_alone() {
    let release = Release::of(&json!({}));
    assert!(release.has_argument("--cloud-provider=none"));
    assert!(release.has_argument("--leader-elect-resource-name=bellows"));
    assert_eq!(granted(&release, "bellows"), listed(["base", "autoscalers", "pools", "apps"]));
    assert_eq!(release.all("Job").count(), 0);
}

#[test]
fn in_a_namespace_of_its_own_the_lease_is_the_same_with_nodes_off() {
    let release = Release::parse(&template(&json!({}), &["--namespace=bellows"]).unwrap());
    assert!(release.has_argument("--leader-elect-resource-name=cluster-autoscaler"));
}

#[test]
fn naming_a_provider_brings_its_rights_the_shared_lease_and_the_cleanup() {
    let values = json!({"nodes": {"cloudProvider": "clusterapi"}});
    let release = Release::of(&values);
    let parts = ["base", "nodes", "clusterapi", "autoscalers", "pools", "apps"];
    assert_eq!(granted(&release, "bellows"), listed(parts));
    assert!(release.has_argument("--leader-elect-resource-name=cluster-autoscaler"));
    assert_eq!(granted(&release, "bellows-cleanup"), listed(["cleanup"]));

    let hooks = release.0.iter().filter(|it| name(it) == "bellows-cleanup");
    let when: Vec<_> = hooks.map(|it| &it["metadata"]["annotations"]["helm.sh/hook"]).collect();
    assert_eq!(when, ["post-delete"; 6]);
    let without = Release::of(&with(values, json!({"cleanup": {"enabled": false}})));
    assert_eq!(without.0.len(), release.0.len() - when.len());
}

#[test]
fn with_nodes_turned_off_the_cleanup_stays_and_may_read_both_leases() {
    let values = json!({"nodes": {"cloudProvider": "clusterapi", "enabled": false}});
    let release = Release::of(&values);
    assert!(release.get("Job", "bellows-cleanup").is_object());
    for (role, lease) in [("ClusterRole", "cluster-autoscaler"), ("Role", "bellows")] {
        let rules = items(&release.get(role, "bellows-cleanup")["rules"]);
        let rule = rules.iter().find(|it| it["resources"] == json!(["leases"])).unwrap();
        assert_eq!(rule["resourceNames"], json!([lease]));
    }
    let complaint = template(&with(values, json!({"extraArgs": ["--dry-run"]})), &[]).unwrap_err();
    assert!(complaint.contains("cleanup.enabled=false"), "{complaint}");
}

#[test]
fn a_prometheus_address_among_the_extra_arguments_brings_the_right_to_secrets() {
    let release = Release::of(&json!({"extraArgs": ["--prometheus-address=http://a.test"]}));
    let parts = ["base", "autoscalers", "prometheus", "pools", "apps"];
    assert_eq!(granted(&release, "bellows"), listed(parts));
    assert!(listed(["base", "autoscalers"]).iter().all(|rule| !rule.contains("secrets")));
}

#[test]
fn another_management_cluster_takes_away_the_local_rights_and_extra_rules_are_added() {
    let extra = json!([{"apiGroups": ["cluster.test"], "resources": ["*"], "verbs": ["get"]}]);
    let values = json!({"nodes": {"cloudProvider": "clusterapi"}, "rbac": {"extraRules": extra}});
    let usual = listed(["base", "nodes", "autoscalers", "pools", "apps"]);
    for config in [
        json!({"nodes": {"cloudConfig": {"secretName": "management"}}}),
        json!({"extraArgs": ["--cloud-config=/mounted/kubeconfig"]}),
    ] {
        let release = Release::of(&with(values.clone(), config));
        assert_eq!(granted(&release, "bellows"), &usual | &rules(&extra, &Value::Null));
        assert_eq!(granted(&release, "bellows-cleanup"), listed(["cleanup"]));
    }
}
