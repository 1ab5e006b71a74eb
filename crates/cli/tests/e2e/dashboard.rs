//! The dashboard in real Chromium. Who may open it is in `fleet/dashboard.rs`.

#![allow(clippy::unwrap_used, reason = "a helper that fails must fail its test")]

use bellows_testkit::{
    Bellows, Browser, Kind, MetricsApis, Rights, Series, Stage, Value, app, autoscaler, claim,
    eventually, eventually_eq, group, json, metric, pod, pool, target, template,
};

use crate::support::{ELECT, await_log, await_ready, await_running, stage, workers};

const ON_LOOPBACK: &str = "--dashboard-address=127.0.0.1:0";
const MARKUP: &str = "<img src=x onerror=alert(1)>";
/// The lowest contrast of any visible text with what it stands on, as WCAG reckons it.
const CONTRAST: &str = include_str!("dashboard/contrast.js");

/// Waits until an element that the selector matches has all these words.
async fn await_text(browser: &Browser, selector: &str, words: &[&str]) {
    eventually_eq(&format!("{selector} has {words:?}"), None, async || {
        let texts = browser.texts(selector).await;
        let has_words = |text: &String| words.iter().all(|word| text.contains(word));
        (!texts.iter().any(has_words)).then_some(texts)
    })
    .await;
}

async fn focus(browser: &Browser) -> Value {
    browser.evaluate("document.activeElement.id || document.activeElement.textContent").await
}

async fn look_at(bellows: &Bellows) -> Browser {
    let browser = Browser::start().await.unwrap();
    browser.open(&bellows.dashboard_url().unwrap()).await;
    browser
}

#[tokio::test]
async fn the_page_follows_a_live_cluster_and_serves_keyboards_phones_and_both_themes() {
    let stage = stage([workers().nodes(1), group("gpu", 2, 8).gpus(1).limits(0, 2)]).await;
    stage.install_crds().await;
    let metrics = MetricsApis::start(&stage).await.unwrap();
    let rights = Rights::nodes().and(Rights::autoscaler()).and(Rights::pools());
    let user = stage.user(&rights.and(Rights::apps())).await;
    let mut bellows = stage.bellows_as(&user, &[ON_LOOPBACK]).await;
    let browser = look_at(&bellows).await;
    await_text(&browser, "#nodes tbody tr", &["workers-1", "Unneeded", "0%", "not needed"]).await;
    await_text(&browser, "#waiting", &["Every pod has a node."]).await;

    it_shows_what_happens(&stage, &metrics, &browser).await;
    markup_stays_text(&stage, &browser).await;
    the_keyboard_reaches_everything(&stage, &browser).await;
    both_themes_are_legible(&browser).await;
    browser.resize(360, 740).await;
    let fits = "document.documentElement.scrollWidth <= innerWidth";
    eventually("nothing sticks out on a phone", async || browser.evaluate(fits).await == true)
        .await;

    assert_eq!(browser.complaints().await, [""; 0]);
    let (origin, requests) = (bellows.dashboard_url().unwrap() + "/", browser.requests().await);
    assert!(requests.contains(&format!("{origin}main.js")), "{requests:?}");
    assert!(requests.iter().all(|url| url.starts_with(&origin)), "{requests:?}");

    bellows.kill();
    await_text(&browser, "#notices", &["Bellows does not answer", "as of"]).await;
    await_text(&browser, "#nodes", &["workers-1"]).await;
}

async fn it_shows_what_happens(stage: &Stage, metrics: &MetricsApis, browser: &Browser) {
    metrics.set(Series::external("web"), 20);
    stage.create(pod("web").cpu("3").deployment(1)).await;
    stage.create(autoscaler("web").metric(metric::external("web", target::average(10)))).await;
    await_ready(stage, 2).await;
    await_text(browser, "#autoscalers tbody tr", &["default/web", "2"]).await;
    await_text(browser, "#nodes tbody tr", &["workers-2", "75%"]).await;
    await_text(browser, "#groups .group", &["workers", "2 nodes"]).await;
    await_text(browser, "#decisions li", &["ScaledUpGroup", "workers"]).await;
    // Two machines of 4 cores and 16 GiB, at the default prices.
    await_text(browser, ".tile", &["Cost an hour", "0.41"]).await;
    await_text(browser, "#cost", &["Peak 0.41"]).await;

    stage.create(pod("giant").cpu("64").deployment(10)).await;
    stage.create(template("agents")).await;
    stage.create(pool("agents", 1)).await;
    await_text(browser, "#pools tbody tr", &["default/agents 1 0 1 0", "No claim yet"]).await;
    stage.create(claim("task", "agents")).await;
    stage.create(app("shop")).await;
    await_text(browser, "#waiting tbody tr", &["default/giant-", "No machine", "cpu"]).await;
    await_text(browser, "#decisions li", &["NotTriggerScaleUp", "giant-", "more"]).await;
    await_text(browser, "#claims tbody tr", &["default/task", "Bound", "agents-"]).await;
    await_text(browser, "#pools tbody tr", &["default/agents 1 1 0 0", "of 1"]).await;
    await_text(browser, "#apps tbody tr", &["default/shop", "Running", "web"]).await;
}

async fn markup_stays_text(stage: &Stage, browser: &Browser) {
    let odd = autoscaler("odd").metric(metric::external("web", target::average(10)));
    stage.create(odd.scales(Kind::DEPLOYMENT, MARKUP)).await;
    await_text(browser, "#autoscalers tbody tr", &["default/odd", MARKUP]).await;
    await_text(browser, "#decisions li", &["Warning", MARKUP]).await;
    assert_eq!(browser.evaluate("document.querySelectorAll('main img').length").await, 0);
}

async fn the_keyboard_reaches_everything(stage: &Stage, browser: &Browser) {
    await_text(browser, "#waiting .pager", &["1–8 of 10"]).await;
    browser.press(Browser::TAB).await;
    assert_eq!(focus(browser).await, "Skip to the content");
    browser.press(&[Browser::ENTER, Browser::TAB, Browser::TAB, Browser::ENTER].concat()).await;
    await_text(browser, "#waiting .pager", &["9–10 of 10"]).await;
    stage.scale("giant", 11).await;
    await_text(browser, "#waiting .pager", &["9–11 of 11"]).await;
    assert_eq!(focus(browser).await, "Next");
    let outline = browser.evaluate("getComputedStyle(document.activeElement).outlineStyle").await;
    assert_eq!(outline, "solid");

    browser.press("/WORKERS-2").await;
    assert_eq!(browser.texts("#nodes tbody strong").await, ["workers-2"]);
    assert_eq!(browser.texts("#pools").await, [""; 0]);
    browser.press(" <b>").await;
    await_text(browser, "#found", &["Nothing found for “WORKERS-2 <b>”"]).await;
    browser.press(Browser::ESCAPE).await;
    await_text(browser, "#nodes", &["workers-1", "workers-2"]).await;
    assert_eq!(focus(browser).await, "search");
}

async fn both_themes_are_legible(browser: &Browser) {
    let background =
        async || browser.evaluate("getComputedStyle(document.body).backgroundColor").await;
    let mut backgrounds = Vec::new();
    for scheme in ["light", "dark"] {
        browser.prefer(scheme).await;
        let lowest = browser.evaluate(CONTRAST).await;
        assert!(lowest["ratio"].as_f64().unwrap() >= 4.5, "{scheme}: {lowest}");
        backgrounds.push(background().await);
    }
    assert_ne!(backgrounds[0], backgrounds[1]);
    browser.press(&[Browser::TAB, Browser::TAB, Browser::ENTER].concat()).await;
    assert_eq!(
        (focus(browser).await, background().await),
        (json!("theme"), backgrounds[0].clone())
    );
}

#[tokio::test]
async fn a_standby_a_dry_run_and_a_replica_without_a_cloud_each_say_what_they_are() {
    let stage = stage([workers().nodes(1)]).await;
    let mut leader = stage.bellows(&[ELECT]).await;
    await_running(&leader).await;
    let standby = stage.bellows(&[ELECT, ON_LOOPBACK]).await;
    await_log(&standby, "standing by").await;
    let lease = stage.get(Kind::LEASE, crate::support::LEASE).await;
    let browser = look_at(&standby).await;
    let holder = lease["spec"]["holderIdentity"].as_str().unwrap();
    await_text(&browser, "#notices", &["standing by", holder]).await;
    assert_eq!(browser.texts(".card").await, [""; 0]);
    leader.terminate().await;
    await_text(&browser, "#nodes", &["workers-1"]).await;
    drop(standby);

    let dry_run = stage.bellows(&["--dry-run", ON_LOOPBACK]).await;
    stage.create(pod("web").cpu("3").deployment(2)).await;
    browser.open(&dry_run.dashboard_url().unwrap()).await;
    await_text(&browser, "#notices", &["Dry run"]).await;
    await_text(&browser, "#decisions li", &["DryRun", "workers"]).await;

    let program = env!("CARGO_BIN_EXE_bellows");
    let user = stage.user(&Rights::autoscaler()).await;
    let cloudless = Bellows::without_cloud(program, &user, &[ON_LOOPBACK]).await.unwrap();
    browser.open(&cloudless.dashboard_url().unwrap()).await;
    await_text(&browser, "#notices", &["--cloud-provider=none"]).await;
    let titles = ["Autoscalers", "Pools", "Claims", "Applications", "Decisions"];
    assert_eq!(browser.texts("h2").await, titles);
}
