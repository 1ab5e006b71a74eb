//! A cluster that serves the Fleet API, and one tenant's project.

use bellows_testkit::objects::name;
use bellows_testkit::{
    Customer, Kind, KubeVirt, Mirror, Stage, Storefront, Value, eventually, eventually_eq, group,
    runtime_class,
};

use crate::project::{MAIN, Project};

const BELLOWS: &str = env!("CARGO_BIN_EXE_bellows");

pub struct Site {
    pub project: Project,
    pub customer: Customer,
    _storefront: Storefront,
    _kubevirt: KubeVirt,
    // Dropped last, since that hands the cluster to the next test.
    pub stage: Stage,
}

impl Site {
    /// The project has the tenant's key in its variables, and no files yet.
    pub async fn open() -> Self {
        let mut project = Project::new().await;
        let hosts = group("hosts", 64, 256).label("cua.ai/gvisor", "enabled").nodes(1);
        let stage = Stage::new(BELLOWS, [hosts]).await;
        stage.create(runtime_class("gvisor")).await;
        let kubevirt = KubeVirt::start(&stage).await;
        let storefront = Storefront::open(BELLOWS, &stage).await;
        let customer = storefront.customer("ada").await;
        for (variable, value) in customer.terraform_variables() {
            project.set(variable, value);
        }
        Self { project, customer, _storefront: storefront, _kubevirt: kubevirt, stage }
    }

    /// Like [`Self::open`], with this `main.tf` and the provider installed.
    pub async fn with(configuration: &str) -> Self {
        let site = Self::open().await;
        site.project.write(MAIN, configuration);
        site.project.run("init").await;
        site
    }

    pub async fn pool(&self, name: &str) -> Value {
        self.stage.get(Kind::POOL, &format!("{name}/{name}")).await
    }

    pub async fn template(&self, pool: &str) -> Value {
        self.stage.get(Kind::TEMPLATE, &format!("{pool}/{pool}-template")).await
    }

    /// Waits until the tenant has no namespace, and nothing of a pool is left anywhere.
    pub async fn await_nothing_left(&self) {
        eventually("the tenant's namespaces are gone", async || {
            let namespaces = self.stage.list(Kind::NAMESPACE).await;
            namespaces.iter().all(|it| it["metadata"]["labels"]["bellows.dev/tenant"].is_null())
        })
        .await;
        for kind in [Kind::POOL, Kind::TEMPLATE, Kind::CLAIM, Kind::SANDBOX, Kind::VM, Kind::POD] {
            eventually_eq(kind.plural, Vec::<String>::new(), async || {
                self.stage.list(kind).await.iter().map(|it| name(it).to_owned()).collect::<Vec<_>>()
            })
            .await;
        }
    }
}

/// A configuration that requires the provider, and then has these blocks.
pub fn configuration(blocks: &[&str]) -> String {
    let required = format!("fleets = {{ source = \"{}\" }}", Mirror::SOURCE);
    format!("terraform {{\nrequired_providers {{\n{required}\n}}\n}}\n{}\n", blocks.join("\n"))
}

/// A pool with the required attributes, and then these lines.
pub fn resource(name: &str, lines: &str) -> String {
    format!(
        r#"resource "fleets_pool" "{name}" {{
  name                 = "{name}"
  cpu_cores            = 1
  memory               = "64Mi"
  container_disk_image = "example.test/sandbox:1"
  {lines}
}}"#
    )
}

/// Checks the fields that `expected` has.
#[track_caller]
pub fn assert_has(actual: &Value, expected: Value) {
    for (field, value) in expected.as_object().expect("fields are expected") {
        assert_eq!(&actual[field], value, "{field} of {actual:#}");
    }
}
