//! The manifests and the parts of manifests that the manual shows.

use bellows_testkit::objects::text;
use bellows_testkit::{Cluster, Kind, Method, Page, Value, json, pool, template};

/// The whole object that a part stands in, by the page that shows it.
fn completed(page: &str, part: Value) -> Value {
    let target = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"});
    let autoscaler = json!({
        "apiVersion": "bellows.dev/v1alpha1",
        "kind": "Autoscaler",
        "metadata": {"name": "web"},
        "spec": {"scaleTargetRef": target, "maxReplicas": 10},
    });
    let (mut whole, place) = match page {
        _ if part["spec"].is_object() => return part,
        "autoscalers" if part.is_array() => return completed(page, json!({"metrics": part})),
        "autoscalers" if part["kind"].is_string() => (autoscaler, ""),
        "autoscalers" => (autoscaler, "/spec"),
        "pools" if part["kind"].is_string() => (template("box").into(), ""),
        "pools" if part["autoscaling"].is_object() => (pool("box", 1).into(), "/spec"),
        "pools" => (template("box").into(), "/spec/vmTemplate"),
        _ => panic!("docs/{page}.md shows a part of an unknown kind: {part}"),
    };
    let fields = whole.pointer_mut(place).and_then(Value::as_object_mut).expect("it has that");
    fields.extend(part.as_object().cloned().expect("the part has fields"));
    whole
}

#[tokio::test]
async fn the_api_server_takes_every_field_that_the_manual_shows() {
    let cluster = Cluster::with(&[]).await.unwrap();
    cluster.install_crds().await;
    let kinds = [
        Kind::AUTOSCALER,
        Kind::TEMPLATE,
        Kind::POOL,
        Kind::CLAIM,
        Kind::RESOURCE_PLAN,
        Kind::ADD_ON_TEMPLATE,
    ];

    for name in ["autoscalers", "pools", "apps"] {
        let page = Page::at(format!("docs/{name}.md"));
        let read = |block| serde_saphyr::from_multiple::<Value>(block).unwrap();
        let parts: Vec<Value> = page.blocks("yaml").into_iter().flat_map(read).collect();
        assert!(!parts.is_empty(), "docs/{name}.md shows no manifest");
        for object in parts.into_iter().map(|part| completed(name, part)) {
            let kind = kinds.iter().find(|kind| kind.name == text(&object["kind"])).unwrap();
            let path =
                format!("{}?dryRun=All&fieldValidation=Strict", kind.collection(Some("default")));
            let answer = cluster.api().call(Method::POST, &path, Some(&object)).await;
            assert!(answer.is_ok(), "docs/{name}.md: {object}: {answer:?}");
        }
    }
}
