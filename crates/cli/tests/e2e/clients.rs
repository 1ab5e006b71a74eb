//! Cua's own Python clients, unmodified, on the Fleet API.

use bellows_testkit::{
    Component, Kind, KubeVirt, Python, Storefront, eventually_eq, group, own_address, runtime_class,
};

use crate::support::stage;

const REQUIREMENTS: &str = include_str!("../clients/cua.txt");
const SCRIPTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/clients");

#[tokio::test]
async fn cuas_clients_take_pools_through_their_whole_life_and_leave_nothing_behind() {
    let (address, python) = (own_address(), Python::with(REQUIREMENTS).await);
    let mut stage =
        stage([group("hosts", 64, 256).label("cua.ai/gvisor", "enabled").nodes(1)]).await;
    stage.start(Component::EndpointSlices).await;
    stage.kubelets.give_address(address);
    stage.create(runtime_class("gvisor")).await;
    let _kubevirt = KubeVirt::start(&stage).await;
    let storefront = Storefront::open(env!("CARGO_BIN_EXE_bellows"), &stage).await;

    let address = address.to_string();
    let steps = async |tenant: &str, script: &str| {
        let tenant = storefront.customer(tenant).await;
        let mut variables = tenant.cua_variables();
        variables.push(("POD_ADDRESS", &address));
        let printed = python.run_with(format!("{SCRIPTS}/{script}"), &[], &variables).await;
        printed.lines().collect::<Vec<_>>().join(", ")
    };
    let (fleet, sandbox) =
        tokio::join!(steps("ada", "use_cua_fleet.py"), steps("bo", "use_cua_sandbox.py"));
    assert_eq!(fleet, "created, claimed, called, shared, lent, renewed, released, deleted");
    assert_eq!(sandbox, "created, claimed, called, renewed, applied again, released, deleted");

    for kind in [Kind::POOL, Kind::TEMPLATE, Kind::CLAIM, Kind::SANDBOX, Kind::VM, Kind::POD] {
        eventually_eq(kind.plural, 0, async || stage.list(kind).await.len()).await;
    }
}
