//! What earlier releases stored, as `fixtures/` keeps it, still opens. The formats that are private
//! to one crate are opened by that crate's tests.

mod schemas;
mod takeover;

use bellows_api::{apps, autoscaler, osgym};
use bellows_testkit::objects::text;
use bellows_testkit::{Cluster, Method, Value, json, namespace};
use serde::Serialize;
use serde::de::DeserializeOwned;

const CRDS: &str = include_str!("../../../../fixtures/0.1/crds.json");
const RESOURCES: &str = include_str!("../../../../fixtures/0.1/resources.json");
const OBJECTS: &str = include_str!("../../../../fixtures/0.1/objects.json");

fn objects(fixture: &str) -> Vec<Value> {
    serde_json::from_str(fixture).expect("a list of objects")
}

fn rewritten<T: Serialize + DeserializeOwned>(object: &Value) -> Value {
    json!(serde_json::from_value::<T>(object.clone()).expect("the object opens"))
}

#[test]
fn every_custom_resource_is_read_and_written_back_whole() {
    let resources = objects(RESOURCES);
    for stored in &resources {
        let written = match text(&stored["kind"]) {
            "Autoscaler" => rewritten::<autoscaler::Autoscaler>(stored),
            "ResourcePlan" => rewritten::<apps::ResourcePlan>(stored),
            "AddOnTemplate" => rewritten::<apps::AddOnTemplate>(stored),
            "AddOnService" => rewritten::<apps::AddOnService>(stored),
            "BkApp" => rewritten::<apps::BkApp>(stored),
            "OSGymSandboxTemplate" => rewritten::<osgym::Template>(stored),
            "OSGymSandboxWarmPool" => rewritten::<osgym::Pool>(stored),
            "OSGymSandbox" => rewritten::<osgym::Sandbox>(stored),
            "OSGymSandboxClaim" => rewritten::<osgym::Claim>(stored),
            other => panic!("{other} is not served any more"),
        };
        for part in ["metadata", "spec", "status"] {
            assert_eq!(written[part], stored[part], "{part} of {}", stored["metadata"]["name"]);
        }
    }
    for crd in bellows_api::crds() {
        let kind = &crd["spec"]["names"]["kind"];
        assert!(resources.iter().any(|it| it["kind"] == *kind), "add a fixture of {kind}");
    }
}

#[tokio::test]
async fn todays_crds_neither_refuse_nor_prune_any_field_of_a_stored_resource() {
    let cluster = Cluster::with(&[]).await.unwrap();
    cluster.install_crds().await;
    cluster.create(namespace("ann")).await;
    let crds = objects(CRDS);
    for frozen in objects(RESOURCES) {
        let crd = crds.iter().find(|it| it["spec"]["names"]["kind"] == frozen["kind"]).unwrap();
        let (name, space) = (text(&frozen["metadata"]["name"]), &frozen["metadata"]["namespace"]);
        let scope = space.as_str().map(|it| format!("/namespaces/{it}")).unwrap_or_default();
        let (version, plural) =
            (text(&frozen["apiVersion"]), text(&crd["spec"]["names"]["plural"]));
        let write = async |method, below: &str, object: &Value| {
            let path = format!("/apis/{version}{scope}/{plural}{below}?fieldValidation=Strict");
            cluster.api().call(method, &path, Some(object)).await.unwrap()
        };

        let mut object = frozen.clone();
        object["metadata"] = json!({"name": name});
        let mut stored = write(Method::POST, "", &object).await;
        if !frozen["status"].is_null() {
            stored["status"] = frozen["status"].clone();
            stored = write(Method::PUT, &format!("/{name}/status"), &stored).await;
        }

        assert_eq!([&stored["spec"], &stored["status"]], [&frozen["spec"], &frozen["status"]]);
    }
}
