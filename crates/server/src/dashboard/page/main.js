// Asks for changes while somebody looks, and draws them.

import { showCost } from "./cost.js";
import { byId, hideTip, setText } from "./dom.js";
import { FillMap } from "./fill-map.js";
import { counted } from "./format.js";
import { rewindLists, showLists } from "./lists.js";
import { query, startSearch } from "./search.js";
import { SignedOut, Store } from "./store.js";
import { showStanding, showTiles } from "./summary.js";

const PERIOD = 1000;

const store = new Store();
const fillMap = new FillMap();
let link = "connecting";
let isPaused = false;

function draw() {
  const { summary } = store;
  showStanding(isPaused && link === "live" ? "paused" : link, summary);
  byId("loading").hidden = link !== "connecting";
  byId("board").hidden = summary?.replica.role !== "leader";
  if (byId("board").hidden) return setText(byId("found"), "");

  document.body.classList.toggle("without-nodes", !summary.takenAt);
  document.body.classList.toggle("searching", query() !== "");
  showTiles(store);
  const found = showLists(store) + fillMap.show(store);
  showCost(store.table("costs"), summary.now);
  const verdict = `${found > 0 ? counted(found, "result") : "Nothing found"} for “${query()}”.`;
  setText(byId("found"), query() && `${verdict} Escape clears the search.`);
  if (performance.getEntriesByName("drawn").length === 0) performance.mark("drawn");
}

async function refresh() {
  try {
    const changes = await store.fetchChanges();
    if (isPaused) return;
    store.apply(changes);
    link = "live";
  } catch (error) {
    link = error instanceof SignedOut ? "signedOut" : "lost";
    if (link === "signedOut") store.clear();
  }
  draw();
}

startSearch(() => {
  hideTip();
  rewindLists();
  fillMap.rewind();
  draw();
});
addEventListener("resize", draw);
byId("pause").addEventListener("click", () => {
  isPaused = !isPaused;
  setText(byId("pause"), isPaused ? "Resume" : "Pause");
  draw();
});

// A tab that nobody sees asks nothing, and so costs the controller nothing.
while (link !== "signedOut") {
  if (!document.hidden && !isPaused) await refresh();
  await new Promise((resume) => setTimeout(resume, PERIOD));
}
