//! Stories with real containers, told one after another on one node.
//!
//! Arguments choose stories by a part of their names.

mod chart;
mod drop_in;
mod image;
mod logs;
mod network;
mod sandboxes;
mod site;

use std::env;
use std::process::ExitCode;
use std::time::Instant;

use bellows_testkit::real::isolated;

use site::Site;

const BELLOWS: &str = env!("CARGO_BIN_EXE_bellows");

fn main() -> ExitCode {
    isolated(async |isolation| {
        let site = Site::start(isolation).await;
        tell("the_image_finds_names_and_trusts_its_own_or_mounted_roots", image::story(&site))
            .await;
        tell("a_cluster_autoscaler_deployment_needs_only_a_new_image", drop_in::story(&site)).await;
        tell("the_chart_is_installed_upgraded_and_uninstalled", chart::story(&site)).await;
        tell("sandboxes_are_containers_that_start_clean", sandboxes::story(&site.node)).await;
    })
}

async fn tell(name: &str, story: impl Future<Output = ()>) {
    let filters: Vec<_> = env::args().skip(1).filter(|it| !it.starts_with('-')).collect();
    if !filters.is_empty() && !filters.iter().any(|filter| name.contains(filter)) {
        println!("test {name} ... filtered out");
        return;
    }
    let began = Instant::now();
    story.await;
    println!("test {name} ... ok ({:.0?})", began.elapsed());
}
