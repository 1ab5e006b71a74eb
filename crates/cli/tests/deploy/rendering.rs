//! What holds for the chart's output.

use super::*;

#[test]
fn the_chart_passes_a_strict_lint_and_has_the_version_of_the_program() {
    let helm = Helm::offline().unwrap();
    for values in [json!({}), everything()] {
        helm.output(&["lint", "--strict", Helm::CHART, &helm.values(&values).unwrap()]).unwrap();
    }
    for field in ["version", "appVersion"] {
        let version = &chart_file("Chart.yaml")[field];
        assert_eq!(version, env!("CARGO_PKG_VERSION"), "mend {field} in deploy/chart/Chart.yaml");
    }
}

#[test]
fn an_install_and_an_upgrade_render_the_same_bytes() {
    let first = template(&everything(), &[]).unwrap();
    assert!(first == template(&everything(), &["--is-upgrade"]).unwrap());
}

#[test]
fn the_crds_are_those_of_the_program_and_are_marked_to_stay() {
    let release = Release::of(&json!({}));
    assert_eq!(release.all(Kind::CRD.name).count(), bellows_api::crds().len());
    for expected in bellows_api::crds() {
        let crd = release.get(Kind::CRD.name, name(&expected));
        assert!(crd["spec"] == expected["spec"], "run `cargo xtask generate`");
        let marks = &crd["metadata"]["annotations"];
        assert_eq!(marks["helm.sh/resource-policy"], "keep");
        assert_eq!(marks["argocd.argoproj.io/sync-options"], "Delete=false,Prune=false");
        // A client-side apply stores the whole object in an annotation.
        assert!(crd.to_string().len() < 256 << 10, "{} is too large", name(crd));
    }
    let without = Release::of(&json!({"crds": {"enabled": false}}));
    assert_eq!(without.all(Kind::CRD.name).count(), 0);
}

#[test]
fn awkward_text_arrives_as_it_was_given() {
    let awkward = "a: \"b\" #c\n---\n{{ .d }} $(E) $$ %s \\ '深' <&>";
    let argument = format!("--cluster-name={awkward}");
    let changes = json!({
        "nodes": {
            "groups": [{"name": awkward, "min": 0, "max": 1_000_000}],
            "autoDiscovery": [awkward],
            "prices": {awkward: 0.000_001},
            "cloudConfig": {"secretName": "007"},
        },
        "extraArgs": [argument],
        "extraEnv": [{"name": "A", "value": awkward}],
        "podAnnotations": {"note": awkward},
        "podLabels": {"on": "no"},
    });
    let release = Release::of(&with(everything(), changes));

    assert!(release.has_argument(&format!("--nodes=0:1000000:{awkward}")));
    assert!(release.has_argument(&format!("--node-group-auto-discovery={awkward}")));
    let pod = release.pod();
    let container = &pod["spec"]["containers"][0];
    assert_eq!(items(&container["args"]).last().unwrap(), &argument);
    assert_eq!(container["env"][0]["value"], awkward);
    assert_eq!(pod["metadata"]["annotations"]["note"], awkward);
    assert_eq!(pod["metadata"]["labels"]["on"], "no");
    assert!(items(&pod["spec"]["volumes"]).iter().any(|it| it["secret"]["secretName"] == "007"));
    let prices = text(&release.get("ConfigMap", "bellows-prices")["data"]["prices.json"]);
    assert_eq!(serde_json::from_str::<Value>(prices).unwrap()[awkward], 0.000_001);
}

#[test]
fn new_prices_make_new_pods() {
    let dearer = with(everything(), json!({"nodes": {"prices": {"workers": 9}}}));
    assert_ne!(Release::of(&everything()).pod(), Release::of(&dearer).pod());
}

#[test]
fn a_digest_takes_the_place_of_the_tag_in_both_pods() {
    let digest = format!("sha256:{}", "0".repeat(64));
    let image = json!({"image": {"repository": "a.test:5000/b", "tag": "1", "digest": digest}});
    let release = Release::of(&with(everything(), image));
    for pod in [release.pod(), &release.get("Job", "bellows-cleanup")["spec"]["template"]] {
        assert_eq!(pod["spec"]["containers"][0]["image"], format!("a.test:5000/b@{digest}"));
    }
}

#[test]
fn each_service_has_one_port_of_its_own_and_selects_only_the_controller() {
    let release = Release::of(&everything());
    let cleanup = &release.get("Job", "bellows-cleanup")["spec"]["template"];
    let ports = items(&release.pod()["spec"]["containers"][0]["ports"]);
    for port in ports {
        let service = &release.get("Service", &format!("bellows-{}", text(&port["name"])))["spec"];
        assert!(matches!(items(&service["ports"]), [only] if only["targetPort"] == port["name"]));
        let selector = service["selector"].as_object().unwrap();
        let selects =
            |pod: &Value| selector.iter().all(|(k, v)| pod["metadata"]["labels"][k] == *v);
        assert!(selects(release.pod()) && !selects(cleanup));
    }
    assert_eq!((ports.len(), release.all("Service").count()), (3, 3));
}

#[test]
fn the_cleanup_looks_where_the_controller_writes() {
    let changes = json!({"leaseName": "lock"});
    let release = Release::of(&with(everything(), changes));
    let cleanup = arguments_of(&release.get("Job", "bellows-cleanup")["spec"]["template"]);
    for shared in [&format!("--namespace={HOME}"), "--leader-elect-resource-name=lock"] {
        assert!(release.has_argument(shared) && cleanup.iter().any(|it| it == shared), "{shared}");
    }
    for role in ["bellows", "bellows-cleanup"] {
        let rules = release.get("Role", role)["rules"].to_string();
        assert!(rules.contains(r#"["lock"]"#), "{rules}");
    }
}
