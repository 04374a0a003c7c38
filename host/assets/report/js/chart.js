// Draws stacked bars. The chart is drawn anew for each width and is not scaled, so its text stays readable on a phone.

/** From the bottom of a bar to its top. Each has a pattern as well as a colour: `marks` is a path on a 6 by 6 tile. */
const SERIES = [
  { key: "refused", title: "Refused", marks: "" },
  { key: "asked", title: "Asked", marks: "M-1 1l2 -2M0 6l6 -6M5 7l2 -2" },
  { key: "failed", title: "Failed", marks: "M0 3h6M3 0v6" },
];

const CHART = { height: 240, top: 12, bottom: 28, right: 4, widestBar: 56, labelWidth: 76, digitWidth: 8 };

function totalOf(period) {
  return period.refused + period.asked + period.failed;
}

function barChart(periods, unit) {
  const canvas = element("div", { class: "canvas" });
  const observer = new ResizeObserver(() => canvas.replaceChildren(drawChart(periods, unit, canvas.clientWidth)));
  observer.observe(canvas);
  canvas.style.height = `${CHART.height}px`;
  return element("figure", { class: "chart panel" }, legend(unit), canvas);
}

function legend(unit) {
  const entries = SERIES.map((series) => {
    const patch = svgElement("rect", { width: 14, height: 14, rx: 2, fill: patternUrl(series) });
    const swatch = svgElement("svg", { width: 14, height: 14, "aria-hidden": "true" }, pattern(series), patch);
    return element("span", {}, swatch, series.title);
  });
  return element("figcaption", {}, element("strong", {}, `Calls per ${unit.name}`), entries);
}

/** The legend defines each pattern once, and the bars refer to it. */
function pattern({ key, marks }) {
  return svgElement(
    "pattern",
    { id: `pattern-${key}`, class: key, width: 6, height: 6, patternUnits: "userSpaceOnUse" },
    svgElement("rect", { width: 6, height: 6 }),
    svgElement("path", { d: marks }),
  );
}

function patternUrl({ key }) {
  return `url(#pattern-${key})`;
}

function drawChart(periods, unit, width) {
  const ticks = countTicks(Math.max(...periods.map(totalOf)));
  const left = 8 + CHART.digitWidth * formatNumber(ticks.at(-1)).length;
  const right = width - CHART.right;
  const baseline = CHART.height - CHART.bottom;
  const slot = (right - left) / periods.length;
  const plot = {
    left,
    right,
    slot,
    x: (index) => left + slot * (index + 0.5),
    y: (count) => baseline - ((baseline - CHART.top) * count) / ticks.at(-1),
  };
  const label = `Bar chart of calls refused, asked and failed per ${unit.name}. The table below has the numbers.`;
  return svgElement(
    "svg",
    { width, height: CHART.height, role: "img", "aria-label": label },
    ticks.flatMap((tick) => gridLine(tick, plot)),
    periods.map((period, index) => bar(period, plot.x(index), plot)),
    dateLabels(periods, unit, plot),
  );
}

/** Round whole numbers from 0 to `highest` or just past it, in at most five steps. */
function countTicks(highest) {
  let magnitude = 1;
  while (highest > magnitude * 25) magnitude *= 10;
  const step = magnitude * [1, 2, 5].find((factor) => highest <= magnitude * factor * 5);
  const ticks = [0];
  do {
    ticks.push(ticks.at(-1) + step);
  } while (ticks.at(-1) < highest);
  return ticks;
}

function gridLine(tick, plot) {
  const y = plot.y(tick);
  return [
    svgElement("line", { x1: plot.left, x2: plot.right, y1: y, y2: y, class: tick === 0 ? "axis" : "grid" }),
    svgElement("text", { x: plot.left - 8, y: y + 4, "text-anchor": "end" }, formatNumber(tick)),
  ];
}

function bar(period, centre, plot) {
  if (totalOf(period) === 0) return null;
  const width = Math.min(CHART.widestBar, plot.slot * 0.75);
  const counts = SERIES.map(({ key }) => `${formatNumber(period[key])} ${key}`).join(", ");
  const group = svgElement("g", { class: "bar" }, svgElement("title", {}, `${period.label}: ${counts}`));
  let top = plot.y(0);
  for (const series of SERIES) {
    if (period[series.key] === 0) continue;
    // One failure among thousands of refusals must still show.
    const height = Math.max(2, plot.y(0) - plot.y(period[series.key]));
    top -= height;
    group.append(svgElement("rect", { x: centre - width / 2, y: top, width, height, fill: patternUrl(series) }));
  }
  return group;
}

/** Labels as many periods as there is room for, each under a tick. */
function dateLabels(periods, unit, plot) {
  const format = new Intl.DateTimeFormat("en-US", { ...unit.axisFormat, timeZone: "UTC" });
  const stride = Math.ceil(CHART.labelWidth / Math.max(plot.slot, 0.01));
  const y = plot.y(0);
  const marks = [];
  for (let index = 0; index < periods.length; index += stride) {
    const x = plot.x(index);
    marks.push(svgElement("line", { x1: x, x2: x, y1: y, y2: y + 4, class: "axis" }));
    // A label at the very end moves inwards, so that it is not cut off.
    const position = { x: Math.min(x, plot.right - CHART.labelWidth / 4), y: y + 20, "text-anchor": "middle" };
    marks.push(svgElement("text", position, format.format(periods[index].time)));
  }
  return marks;
}
