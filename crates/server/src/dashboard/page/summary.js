// The headline figures, and what there is to say about the controller itself.

import { byId, html, setChildren, setText, small } from "./dom.js";
import { clock, money, number, percent, share, sum } from "./format.js";

const STALE_AFTER = 15_000;
const HOURS_A_MONTH = 730;
const LINKS = {
  connecting: ["Connecting", ""],
  live: ["Live", "good"],
  paused: ["Paused", "warn"],
  lost: ["Disconnected", "bad"],
  signedOut: ["Signed out", "bad"],
};

function tile(title, figure, note, tone) {
  const value = html("dd", {}, html("div", { class: "figure" }, figure), small(note, tone));
  return html("div", { class: "tile" }, html("dt", {}, title), value);
}

function fillTile(title, nodes, resource, unit, unitName) {
  const requested = sum(nodes, (node) => node[resource].requested) / unit;
  const allocatable = sum(nodes, (node) => node[resource].allocatable) / unit;
  const note = `${number(requested)} of ${number(allocatable)} ${unitName}`;
  return tile(title, percent(share({ requested, allocatable })), note);
}

function nodesTile(nodes, groups) {
  const counts = ["unready", "starting", "unneeded", "leaving"].map((state) => [
    nodes.filter((node) => node.state === state).length,
    state,
  ]);
  counts.push([sum(groups, (group) => group.onOrder), "on order"]);
  const notes = counts.filter(([count]) => count > 0).map(([count, state]) => `${number(count)}\u00a0${state}`);
  return tile("Nodes", number(nodes.length), notes.join(", ") || (nodes.length ? "All ready" : "None yet"));
}

function waitingTile(pods, count) {
  const refused = pods.filter((pod) => pod.isRefused).length;
  const note = count > 0 ? "None is refused a machine" : "Every pod has a node";
  const alarm = `${refused === pods.length && count > refused ? "At least " : ""}${number(refused)} can get no machine`;
  return tile("Waiting pods", number(count), refused > 0 ? alarm : note, refused > 0 ? "bad" : "");
}

export function showTiles(store) {
  const { waitingCount, hourlyCost, dryRunHourlyCost } = store.summary;
  const nodes = store.table("nodes");
  const outlook =
    dryRunHourlyCost === null
      ? `${number(Math.round(hourlyCost * HOURS_A_MONTH))} a month at this rate`
      : `${money(dryRunHourlyCost)} if Bellows acted`;
  setChildren(byId("tiles"), [
    nodesTile(nodes, store.table("groups")),
    fillTile("CPU requested", nodes, "cpu", 1000, "cores"),
    fillTile("Memory requested", nodes, "memory", 2 ** 30, "GiB"),
    waitingTile(store.table("waiting"), waitingCount),
    tile("Cost an hour", money(hourlyCost), outlook),
  ]);
}

/** Yields `[tone, title, text]`. */
function* notices(link, summary) {
  if (link === "signedOut") yield ["bad", "The key is no longer valid.", "Reload the page to sign in again."];
  if (link === "lost") {
    const age = summary ? `This is the cluster as of ${clock(summary.now)}. ` : "";
    yield ["bad", "Bellows does not answer.", `${age}The page keeps trying.`];
  }
  if (!summary) return;
  const { replica, trouble, message, isDryRun, takenAt, now } = summary;
  if (replica.role === "standby") {
    yield ["busy", "This replica is standing by.", `The leader is ${replica.leader}. Open its dashboard to see the cluster.`];
  }
  if (replica.role === "starting") yield ["busy", "Bellows is starting.", ""];
  if (replica.scalesNodes && !takenAt) yield ["busy", "Bellows is reading the cluster.", ""];
  if (replica.scalesNodes === false) yield ["", "No node is scaled.", "Bellows runs with --cloud-provider=none."];
  if (isDryRun) yield ["busy", "Dry run.", "Bellows shows what it would do, and changes nothing."];
  if (trouble) yield ["bad", "Trouble.", trouble];
  if (message && message !== trouble) yield ["warn", "", message];
  if (takenAt && now - takenAt > STALE_AFTER) {
    yield ["warn", "Bellows is busy.", `Nodes and pods are shown as of ${clock(takenAt)}.`];
  }
}

export function showStanding(link, summary) {
  const [words, tone] = link === "live" && summary.replica.role === "standby" ? ["Standby", "busy"] : LINKS[link];
  setText(byId("link"), words);
  byId("link").className = `badge ${tone}`;
  const draw = ([tone, title, text]) =>
    html("p", { class: `notice ${tone}` }, html("strong", {}, title), ` ${text}`);
  setChildren(byId("notices"), [...notices(link, summary)].map(draw));
  setText(byId("version"), summary ? `Bellows ${summary.version} · read-only` : "");
}
