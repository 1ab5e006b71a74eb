// The tables, and the feed of decisions.

import { badge, html, small } from "./dom.js";
import { capitalized, clock, counted, day, duration, number, percent, share } from "./format.js";
import { PagedList, pagedTable } from "./paged.js";
import { matching, query } from "./search.js";

const NODE_TONES = { ready: "good", starting: "busy", unneeded: "warn", unready: "bad" };
const PHASE_TONES = { Bound: "good", Running: "good", Pending: "busy", Failed: "bad" };

const named = ({ namespace, name }) => [
  namespace && html("span", { class: "muted" }, `${namespace}/`),
  html("strong", {}, name),
];
const age = ({ since }, { now }) => (since ? duration(now - since) : "");
const reason = (row) => row.reason;

function meter(part) {
  const level = html("span");
  level.style.width = `${Math.min(100, part * 100)}%`;
  return html("span", { class: "meter" }, html("span", { class: "track" }, level), percent(part));
}

function nodeName(node) {
  return [...named(node), small(`${node.group ?? "No group"} · ${counted(node.pods, "pod")}`)];
}

function processors({ cpu, gpus }) {
  return [meter(share(cpu)), gpus.allocatable > 0 && small(`GPUs ${percent(share(gpus))}`)];
}

function replicas({ current, desired, climbingTo }) {
  const count = current === desired ? number(current) : `${number(current)} → ${number(desired)}`;
  return [count, climbingTo > desired && small(`climbing to ${number(climbingTo)}`)];
}

function stateOf({ state, reason }) {
  const isFailing = /Failed|Invalid|Ambiguous/.test(state);
  const isHeld = /Limit|TooMany|TooFew|Fallback|Paused/.test(state);
  return [state && badge(state, isFailing ? "bad" : isHeld ? "warn" : ""), small(reason)];
}

function warmHits({ warmBinds, coldBinds }) {
  const binds = warmBinds + coldBinds;
  if (binds === 0) return html("span", { class: "muted" }, "No claim yet");
  return [meter(warmBinds / binds), html("span", { class: "muted" }, ` of ${number(binds)}`)];
}

/** Folds each run of decisions that differ only in their object, so that a burst hides nothing. */
function folded(decisions) {
  const runs = [];
  for (const decision of decisions) {
    const run = runs.at(-1);
    const isAlike = ["kind", "namespace", "reason", "message"].every((it) => run?.[it] === decision[it]);
    if (isAlike && run.name !== decision.name) run.others += 1;
    else runs.push({ ...decision, others: 0 });
  }
  return runs;
}

function subjectOf(decision) {
  const muted = (text) => html("span", { class: "muted" }, text);
  const others = decision.others > 0 && muted(` and ${number(decision.others)} more`);
  return html("p", {}, muted(`${decision.kind} `), ...named(decision), others);
}

function drawDecision(decision, { now }) {
  const time = new Date(decision.time);
  const when = day(time) === day(now) ? clock(time) : `${day(time)} ${clock(time)}`;
  return html(
    "li",
    { class: "decision" },
    decision.isWarning ? badge(`Warning: ${decision.reason}`, "warn") : badge(decision.reason, "busy"),
    html("time", { datetime: time.toISOString() }, when),
    decision.name && subjectOf(decision),
    html("p", {}, decision.message),
  );
}

const LISTS = {
  waiting: pagedTable("waiting", 8, [
    ["Pod", "name", named],
    ["Outlook", "medium", (pod) => (pod.isRefused ? badge("No machine", "bad") : badge("Waiting", "busy"))],
    ["Waited", "narrow", age],
    ["Why", "", reason],
  ]),
  autoscalers: pagedTable("autoscalers", 8, [
    ["Autoscaler", "name", named],
    ["Replicas", "medium", replicas],
    ["Metrics", "wide", (it) => it.metrics],
    ["State", "", stateOf],
  ]),
  pools: pagedTable("pools", 8, [
    ["Pool", "name", named],
    ["Target", "medium", (pool) => number(pool.target)],
    ["Claimed", "medium", (pool) => number(pool.claimed)],
    ["Ready", "medium", (pool) => number(pool.ready)],
    ["Starting", "medium", (pool) => number(pool.starting)],
    ["Warm hits", "", warmHits],
  ]),
  claims: pagedTable("claims", 8, [
    ["Claim", "name", named],
    ["Phase", "medium", (claim) => badge(claim.phase, PHASE_TONES[claim.phase])],
    ["Age", "narrow", age],
    ["Template", "medium", (claim) => claim.template],
    ["Sandbox", "", (claim) => (claim.phase === "Bound" ? claim.sandbox : reason(claim))],
  ]),
  apps: pagedTable("apps", 8, [
    ["Application", "name", named],
    ["Phase", "medium", (app) => app.phase && badge(app.phase, PHASE_TONES[app.phase])],
    ["Processes", "wide", (app) => app.processes.join(", ")],
    ["Why", "", reason],
  ]),
  nodes: pagedTable("nodes", 15, [
    ["Node", "name", nodeName],
    ["State", "medium", (node) => badge(capitalized(node.state), NODE_TONES[node.state])],
    ["CPU", "medium", processors],
    ["Memory", "medium", (node) => meter(share(node.memory))],
    ["Why", "", reason],
  ]),
  decisions: new PagedList("decisions", { pageSize: 15, body: html("ol"), draw: drawDecision }),
};

function whenEmpty(name, { isDryRun }) {
  if (isDryRun && ["pools", "claims", "apps"].includes(name)) return `A dry run leaves ${name} alone.`;
  return {
    waiting: "Every pod has a node.",
    autoscalers: "There is no Autoscaler. “bellows migrate” makes them from HPAs.",
    pools: "There is no sandbox pool.",
    claims: "Nothing claims a sandbox.",
    apps: "There is no BkApp.",
    nodes: "There is no node.",
    decisions: "Nothing has needed deciding yet.",
  }[name];
}

function countOf(name, shown, store) {
  const all = store.table(name).length;
  if (query()) return `${number(shown)} of ${number(all)}`;
  const { waitingCount } = store.summary;
  if (name === "waiting" && waitingCount > all) return `the first ${number(all)} of ${number(waitingCount)}`;
  return all > 0 ? number(all) : "";
}

/** Returns how many rows match the search. */
export function showLists(store) {
  let found = 0;
  for (const [name, list] of Object.entries(LISTS)) {
    const rows = matching(store.table(name));
    const words = { count: countOf(name, rows.length, store), whenEmpty: whenEmpty(name, store.summary) };
    list.show(name === "decisions" ? folded(rows) : rows, store.summary, words);
    found += rows.length;
  }
  return found;
}

export function rewindLists() {
  Object.values(LISTS).forEach((list) => list.rewind());
}
