//! The real program, started with the chart's arguments and files.

use std::path::Path;

use bellows_testkit::{
    Bellows, Stage, autoscaler, claim, eventually_eq, group, metric, namespace, pod, pool, target,
};

use super::*;

/// Writes what a kubelet would mount, and gives the arguments with paths and ports that exist here.
fn local_arguments(stage: &Stage, release: &Release, folder: &Path) -> Vec<String> {
    let flags = stage.cloud.flags();
    let config = flags.iter().find_map(|it| it.strip_prefix("--cloud-config=")).expect("a config");
    let config = fs::read_to_string(config).expect("it is readable");
    let pair = rcgen::generate_simple_self_signed(["a.test".into()]).expect("a certificate");
    let tls = json!({
        "tls.crt": pair.cert.pem(),
        "tls.key": pair.signing_key.serialize_pem(),
    });
    let secrets = json!({"cloud": {"cloud.config": config}, "api": tls, "page": tls});

    let spec = &release.pod()["spec"];
    for mount in items(&spec["containers"][0]["volumeMounts"]) {
        let volume = items(&spec["volumes"]).iter().find(|it| it["name"] == mount["name"]);
        let volume = volume.expect("the mount has a volume");
        let files = match volume["secret"]["secretName"].as_str() {
            Some(secret) => &secrets[secret],
            None => &release.get("ConfigMap", text(&volume["configMap"]["name"]))["data"],
        };
        let place = folder.join(text(&mount["mountPath"]).trim_start_matches('/'));
        fs::create_dir_all(&place).expect("a folder");
        for (name, content) in files.as_object().expect("the volume has files") {
            fs::write(place.join(name), text(content)).expect("it is written");
        }
    }
    let localize = |argument: &String| match argument.split_once("-address=:") {
        Some((flag, _)) => format!("{flag}-address=127.0.0.1:0"),
        None => argument.replace("=/etc/", &format!("={}/etc/", folder.display())),
    };
    let kubeconfig = format!("--kubeconfig={}", stage.admin().kubeconfig.display());
    release.arguments().iter().map(localize).chain([kubeconfig]).collect()
}

/// The series that a query reads, each with its exact labels. Prometheus adds `job`.
fn series_of(query: &str) -> Vec<String> {
    let selectors = query.split_inclusive('}').filter_map(|part| part.split_once('{'));
    let series = selectors.map(|(before, labels)| {
        let name = before.rsplit(['(', ' ']).next().unwrap_or_default();
        let labels = labels.trim_end_matches('}').split(',');
        let exact: Vec<_> =
            labels.filter(|it| !it.starts_with("job=") && !it.contains("=~")).collect();
        format!("{name}{{{}}}", exact.join(","))
    });
    series.collect()
}

#[tokio::test]
async fn it_takes_the_arguments_and_shows_every_metric_that_an_alert_or_a_panel_reads() {
    let release =
        Release::of(&with(everything(), json!({"autoscalers": {"prometheusAddresses": []}})));
    let stage = Stage::new(PROGRAM, [group("workers", 4, 16).nodes(2)]).await;
    stage.install_crds().await;
    stage.create(namespace(HOME)).await;
    stage.create(pod("web").cpu("1").deployment(1)).await;
    stage.create(autoscaler("web").metric(metric::external("queue", target::average(1)))).await;
    stage.create(bellows_testkit::template("demo")).await;
    stage.create(pool("demo", 1)).await;
    stage.create(claim("first", "demo")).await;
    let folder = tempfile::tempdir().unwrap();
    let arguments = local_arguments(&stage, &release, folder.path());
    let start = async || {
        let mut bellows = Bellows::spawn(Path::new(PROGRAM), &arguments).unwrap();
        bellows.await_serving().await.unwrap();
        bellows
    };

    let mut leader = start().await;

    let queries = alerts::queries(&release);
    assert!(queries.iter().all(|query| !series_of(query).is_empty()));
    eventually_eq("the series that are missing", Vec::<String>::new(), async || {
        let mut missing = Vec::new();
        for series in queries.iter().flat_map(|query| series_of(query)) {
            if leader.metric(&series).await.is_none() {
                missing.push(series);
            }
        }
        missing
    })
    .await;
    assert_eq!(leader.metric("bellows_hourly_cost").await, Some(0.5));

    let mut standby = start().await;
    assert_eq!(leader.metric("bellows_leader").await, Some(1.0));
    assert_eq!(standby.metric("bellows_leader").await, Some(0.0));
    assert!(standby.is_healthy().await);
    assert!(standby.terminate().await.success() && leader.terminate().await.success());

    let cleanup = arguments_of(&release.get("Job", "bellows-cleanup")["spec"]["template"]);
    let output = stage.run(&cleanup.iter().map(String::as_str).collect::<Vec<_>>()).await;
    assert!(output.status.success(), "{output:?}");
}
