//! The dashboard on a large cluster, in real Chromium.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use bellows_testkit::{Browser, group, pod};

use super::Options;
use super::report::{Figure, Outcome, Unit};
use super::rig::{Rig, owned_by};

const GOAL_FIRST_PAINT_MILLIS: f64 = 1000.0;
const GOAL_SEARCH_MILLIS: f64 = 100.0;

const GROUPS: u32 = 5;
const WATCHED_FOR: Duration = Duration::from_secs(10);
const MIB: f64 = 1024.0 * 1024.0;

const FIRST_PAINT: &str = "performance.getEntriesByName('drawn')[0].startTime";
const REPLY_SIZES: &str = "performance.getEntriesByType('resource')
    .filter(it => it.name.includes('/changes')).map(it => it.encodedBodySize)";
/// A keystroke in the search box, up to the end of the layout.
const SEARCH: &str = "(() => {
    const [box, began] = [document.getElementById('search'), performance.now()];
    box.value = 'workers';
    box.dispatchEvent(new Event('input'));
    document.body.getBoundingClientRect();
    return performance.now() - began;
})()";

pub async fn measure(options: &Options, outcome: &mut Outcome) -> Result<()> {
    let each = options.dashboard_nodes / GROUPS;
    let (nodes, waiting) = (each * GROUPS, each * 2);
    outcome.begin(format!("{nodes} nodes with a pod each, and {waiting} waiting pods"));
    let ids: Vec<_> = (0..GROUPS).map(|index| format!("workers-{index}")).collect();
    let groups = ids.iter().map(|id| group(id, 16, 64).limits(0, each).nodes(each));
    // With no scheduler, which would spend the machine on the pods that wait.
    let mut rig = Rig::with(&[], options, groups).await?;
    let machines: Vec<_> = ids.iter().flat_map(|id| rig.cloud.machines(id)).collect();
    let residents = machines.iter().enumerate().map(|(number, machine)| {
        let resident = pod(&format!("app-{number}")).cpu(&(9 + number % 7).to_string());
        owned_by("app", resident.on_node(&machine.node))
    });
    let giants = (0..waiting).map(|it| owned_by("giant", pod(&format!("giant-{it}")).cpu("64")));
    rig.create(residents.chain(giants)).await?;
    rig.start_program_with(&["--dashboard-address=127.0.0.1:0".into()]).await?;

    let (url, browser) = (rig.dashboard_url()?, Browser::start().await?);
    browser.open(&url).await;
    await_counts(&mut rig, &browser, [waiting, nodes]).await?;
    rig.idle(WATCHED_FOR).await?;
    browser.open(&url).await;
    await_counts(&mut rig, &browser, [waiting, nodes]).await?;
    let millis = async |script| browser.evaluate(script).await.as_f64().context("no time");
    let paint =
        Figure::new("opening to the first drawing", millis(FIRST_PAINT).await?, Unit::Millis);
    outcome.add(paint.at_most(GOAL_FIRST_PAINT_MILLIS));

    let before = rig.cpu_seconds()?;
    rig.idle(WATCHED_FOR).await?;
    let cpu = (rig.cpu_seconds()? - before) * 60.0 / WATCHED_FOR.as_secs_f64();
    outcome.add(Figure::new("CPU a minute while it is open", cpu, Unit::Seconds));
    let sizes: Vec<f64> = serde_json::from_value(browser.evaluate(REPLY_SIZES).await)?;
    let [first, .., last] = sizes[..] else { anyhow::bail!("the page asked only once") };
    outcome.add(Figure::new("the first reply", first / MIB, Unit::Mib));
    outcome.add(Figure::new("bytes of a reply at rest", last, Unit::Count));
    let search = Figure::new("a search that finds every node", millis(SEARCH).await?, Unit::Millis);
    outcome.add(search.at_most(GOAL_SEARCH_MILLIS));
    let complaints = browser.complaints().await;
    ensure!(complaints.is_empty(), "the console has {complaints:?}");
    Ok(())
}

async fn await_counts(rig: &mut Rig<'_>, browser: &Browser, counts: [u32; 2]) -> Result<()> {
    let began = Instant::now();
    loop {
        let shown = browser.texts("#waiting .count, #nodes .count").await;
        if shown.iter().map(|it| it.replace(',', "").parse().ok()).eq(counts.map(Some)) {
            return Ok(());
        }
        rig.check_patience(began, "the page to show every node and waiting pod")?;
        rig.idle(Duration::from_millis(500)).await?;
    }
}
