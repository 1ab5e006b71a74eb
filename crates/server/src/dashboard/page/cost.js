// The hourly cost as steps over time.

import { byId, hideTip, setText, showTip, svg } from "./dom.js";
import { clock, duration, money, roundMoney, sum } from "./format.js";

const HOUR = 3_600_000;
const PLOT = { left: 56, right: 20, top: 8, bottom: 104 };

const chart = byId("cost").querySelector("svg");
let stepAt = () => undefined;

chart.addEventListener("pointerleave", hideTip);
chart.addEventListener("pointermove", (event) => {
  const step = stepAt(event.clientX - chart.getBoundingClientRect().left);
  if (!step) return hideTip();
  showTip(event, `${money(step.hourly)} an hour`, `${clock(step.from)} to ${clock(step.to)}`);
});

/** A round number at or above `value`, whose half is round too. */
function ceiling(value) {
  if (value <= 0) return 1;
  const unit = 10 ** Math.floor(Math.log10(value));
  return unit * ([1, 1.2, 1.6, 2, 3, 4, 5, 6, 8].find((it) => it * unit >= value) ?? 10);
}

export function showCost(points, now) {
  byId("cost").hidden = points.length === 0;
  if (points.length === 0 || chart.clientWidth === 0) return;
  const start = Math.max(points[0].time, now - 24 * HOUR);
  const end = Math.max(now, points.at(-1).time, start + 1000);
  const steps = points.map(({ time, hourly }, index) => ({
    from: Math.max(time, start),
    to: Math.max(points[index + 1]?.time ?? end, start),
    hourly,
  }));
  const peak = Math.max(...steps.map((step) => step.hourly));
  const spent = sum(steps, (step) => (step.hourly * (step.to - step.from)) / HOUR);
  const words = `Peak ${money(peak)} · ${money(spent)} spent in ${duration(end - start)}`;
  setText(byId("cost").querySelector(".aside"), words);
  chart.ariaLabel = `Hourly cost over time. ${words}`;

  const [top, right] = [ceiling(peak), chart.clientWidth - PLOT.right];
  const x = (time) => PLOT.left + ((time - start) / (end - start)) * (right - PLOT.left);
  const y = (cost) => PLOT.bottom - (cost / top) * (PLOT.bottom - PLOT.top);
  const label = (x, y, anchor, text) => svg("text", { x, y, "text-anchor": anchor }, text);
  const curve = steps.map((step) => `V${y(step.hourly)}H${x(step.to)}`).join("");
  const levels = [0, top / 2, top].flatMap((cost) => [
    svg("path", { class: "grid", d: `M${PLOT.left} ${y(cost)}H${right}` }),
    label(PLOT.left - 8, y(cost) + 4, "end", roundMoney(cost)),
  ]);
  const times = Object.entries({ start, middle: (start + end) / 2, end });
  chart.replaceChildren(
    ...levels,
    ...times.map(([anchor, time]) => label(x(time), PLOT.bottom + 17, anchor, clock(time))),
    svg("path", { class: "area", d: `M${PLOT.left} ${y(0)}${curve}V${y(0)}z` }),
    svg("path", { class: "curve", d: `M${PLOT.left} ${y(steps[0].hourly)}${curve}` }),
    svg("circle", { cx: right, cy: y(steps.at(-1).hourly), r: 3.5 }),
  );
  stepAt = (offset) => steps.find((step) => x(step.from) <= offset && offset < x(step.to));
}
