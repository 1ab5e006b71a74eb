// Groups, each with a cell for every node. A few paths draw them all, however many there are.

import { byId, hideTip, html, showTip, small, svg } from "./dom.js";
import { counted, money, number, percent, share } from "./format.js";
import { PagedList } from "./paged.js";
import { matching, query, searchFor } from "./search.js";

const LEGEND = {
  ready: "Requested",
  starting: "Starting",
  unneeded: "Unneeded",
  unready: "Unready",
  leaving: "Leaving",
};
const MARKS = {
  unneeded: (x, y, size) => `M${x} ${y + size / 2}h${size}`,
  unready: (x, y, size) => `M${x} ${y}l${size} ${size}m0 ${-size}l${-size} ${size}`,
  leaving: (x, y, size) => `M${x} ${y + size}l${size} ${-size}`,
};
const DRAWING_ORDER = ["unready", "ready", "unneeded", "leaving", "starting"];
const ON_ORDER = { state: "starting" };

const fullness = (node) =>
  node === ON_ORDER ? 0 : Math.min(1, Math.max(share(node.cpu), share(node.memory), share(node.gpus)));

/** Trouble first, then from full to empty, so that spare room shows as a shape. */
function inDrawingOrder(nodes) {
  const ranked = nodes.map((node) => ({ node, rank: DRAWING_ORDER.indexOf(node.state), level: fullness(node) }));
  return ranked.sort((a, b) => a.rank - b.rank || b.level - a.level).map(({ node }) => node);
}

/** The distance from cell to cell. */
const pitchFor = (nodes) => (nodes <= 80 ? 34 : nodes <= 400 ? 19 : nodes <= 1500 ? 12 : 8);

/** `cells` are `{ x, y, state, level }`. */
function drawCells(cells, size) {
  return [...Map.groupBy(cells, (cell) => cell.state)].map(([state, alike]) => {
    const path = (name, trace) => svg("path", { class: name, d: alike.map(trace).join("") });
    const upTo = (x, y, level) => `M${x} ${y + size}h${size}v${-Math.ceil(size * level)}h${-size}z`;
    const inset = size / 4;
    return svg(
      "g",
      { class: `cells ${state}` },
      path("box", ({ x, y }) => upTo(x, y, 1)),
      path("level", ({ x, y, level }) => upTo(x, y, level)),
      MARKS[state] && path("mark", ({ x, y }) => MARKS[state](x + inset, y + inset, size / 2)),
    );
  });
}

function drawMap(nodes, { pitch, columns }) {
  const cells = nodes.map((node, index) => ({
    x: 1 + (index % columns) * pitch,
    y: 1 + Math.floor(index / columns) * pitch,
    state: node.state,
    level: fullness(node),
  }));
  const states = [...Map.groupBy(nodes, (node) => node.state)];
  const label = states.map(([state, alike]) => `${alike.length} ${state}`).join(", ");
  const height = Math.ceil(nodes.length / columns) * pitch;
  const attributes = { class: "map", role: "img", "aria-label": `Nodes: ${label}`, height };
  return svg("svg", attributes, ...drawCells(cells, pitch - Math.ceil(pitch / 8)));
}

function describe(group, nodes) {
  if (!group) return [small(`${counted(nodes.length, "node")} that Bellows leaves alone`)];
  const onOrder = group.onOrder > 0 ? `, ${number(group.onOrder)} on order` : "";
  return [
    html("span", { class: "count" }, `${counted(group.size, "node")}${onOrder}`),
    small(`${number(group.min)} to ${number(group.max)}, at ${money(group.price)} an hour each`),
    group.hold && small(`It ${group.hold}`, "hold"),
  ];
}

function drawGroup({ group, nodes }, grid) {
  const about = html("div", {}, html("h3", {}, group?.id ?? "No group"), ...describe(group, nodes));
  const map = nodes.length > 0 ? drawMap(nodes, grid) : small("No nodes");
  return html("li", { class: "group", "data-id": group?.id ?? "" }, about, map);
}

/** The groups that match, and those with a node that does. */
function gather(store) {
  const nodesOf = Map.groupBy(matching(store.table("nodes")), (node) => node.group);
  const named = new Set(matching(store.table("groups")));
  const groups = store.table("groups").filter((it) => named.has(it) || nodesOf.has(it.id));
  const entries = groups.map((group) => {
    const onOrder = Array(query() ? 0 : group.onOrder).fill(ON_ORDER);
    return { group, nodes: [...inDrawingOrder(nodesOf.get(group.id) ?? []), ...onOrder] };
  });
  return nodesOf.has(null) ? [...entries, { nodes: inDrawingOrder(nodesOf.get(null)) }] : entries;
}

export class FillMap {
  #entries = [];
  #drawnFrom = [];
  #grid;
  #body = html("ul");
  #list = new PagedList("groups", { pageSize: 8, body: this.#body, draw: drawGroup });

  constructor() {
    const keys = Object.entries(LEGEND).map(([state, words]) => {
      const cell = drawCells([{ x: 1, y: 1, state, level: state === "ready" ? 0.6 : 0 }], 12);
      return html("li", {}, svg("svg", { width: 14, height: 14, "aria-hidden": true }, ...cell), words);
    });
    byId("groups").querySelector(".legend").append(...keys);
    this.#body.addEventListener("pointermove", (event) => this.#point(event));
    this.#body.addEventListener("pointerleave", hideTip);
    this.#body.addEventListener("click", (event) => {
      const name = this.#nodeAt(event)?.name;
      if (name) searchFor(name);
    });
  }

  /** Returns how many groups it shows. */
  show(store) {
    const inputs = [store.table("groups"), store.table("nodes"), query(), this.#body.clientWidth];
    if (inputs.some((input, index) => input !== this.#drawnFrom[index])) this.#draw(store);
    this.#drawnFrom = inputs;
    return this.#groupCount;
  }

  get #groupCount() {
    return this.#entries.filter((it) => it.group).length;
  }

  #draw(store) {
    this.#entries = gather(store);
    const pitch = pitchFor(this.#entries.reduce((all, it) => all + it.nodes.length, 0));
    const count = this.#groupCount;
    const words = { count: count ? number(count) : "", whenEmpty: "No group is known yet." };
    const draw = (width) => {
      this.#grid = { pitch, columns: Math.max(1, Math.floor(width / pitch)) };
      this.#list.show(this.#entries, this.#grid, words);
    };
    // The room for a map is known only once there is one.
    const room = () => this.#body.querySelector(".map")?.clientWidth ?? 0;
    const before = room();
    draw(before || innerWidth / 3);
    if (room() !== before) draw(room());
  }

  rewind() {
    this.#list.rewind();
    this.#drawnFrom = [];
  }

  #nodeAt({ target, clientX, clientY }) {
    const map = target.closest(".map");
    if (!map) return undefined;
    const { left, top } = map.getBoundingClientRect();
    const { pitch, columns } = this.#grid;
    const [column, row] = [clientX - left, clientY - top].map((it) => Math.floor(it / pitch));
    const entry = this.#entries.find((it) => (it.group?.id ?? "") === map.parentNode.dataset.id);
    return column < columns ? entry?.nodes[row * columns + column] : undefined;
  }

  #point(event) {
    const node = this.#nodeAt(event);
    event.target.closest(".map")?.classList.toggle("points", Boolean(node?.name));
    if (!node) return hideTip();
    if (node === ON_ORDER) return showTip(event, "A machine on order");
    const fill = `CPU ${percent(share(node.cpu))} · memory ${percent(share(node.memory))}`;
    showTip(event, node.name, `${counted(node.pods, "pod")} · ${fill}`, node.reason);
  }
}
