//! `bellows snapshot` and a live `bellows plan` on the large, full cluster of `scale`.

use std::ffi::OsStr;

use anyhow::{Context, Result, ensure};
use bellows_testkit::objects::items;

use super::report::{Figure, Outcome, Unit};
use super::rig::Rig;
use super::scale::{GROUPS, RESIDENTS_PER_NODE, fill, workers};
use super::{Options, dump};

pub async fn measure(options: &Options, outcome: &mut Outcome) -> Result<()> {
    let (nodes, pods) = (options.nodes, options.nodes * RESIDENTS_PER_NODE);
    outcome.begin(format!("{nodes} nodes and {pods} pods, read from the API server"));
    let program = options.program.as_deref().context("there is no program to measure")?;
    let mut rig = Rig::new(options, (0..GROUPS).map(|index| workers(index, nodes))).await?;
    fill(&mut rig).await?;
    let folder = tempfile::tempdir()?;
    let kubeconfig = rig.cluster.admin().kubeconfig.as_os_str();
    let mut run = |command: &str| {
        let words = [command, "-o", "json", "--kubeconfig"].map(OsStr::new);
        let arguments = [&words[..], &[kubeconfig]].concat();
        let (seconds, peak_mib, output) =
            dump::watch(program, &arguments, &folder.path().join(command))?;
        outcome.add(Figure::new(&format!("{command}: time"), seconds, Unit::Seconds));
        outcome.add(Figure::new(&format!("{command}: peak memory"), peak_mib, Unit::Mib));
        anyhow::Ok(output)
    };

    let snapshot = run("snapshot")?;
    let saved = items(&snapshot["items"]).iter().filter(|item| item["kind"] == "Pod").count();
    ensure!(saved == pods as usize, "the snapshot has {saved} pods, not {pods}");
    let plan = run("plan")?;
    ensure!(plan["cost"]["before"].as_f64() > Some(0.0), "the plan prices no node");
    ensure!(items(&plan["remove"]).is_empty(), "the plan removes full nodes, so it missed pods");
    Ok(())
}
