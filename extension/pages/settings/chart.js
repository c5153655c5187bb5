/** Renders the hit-rate chart as SVG. */

import { formatPercent, getText } from "../../shared/i18n.js";
import { createElement } from "../components/dom.js";

/** @import { Period } from "./hit-rate.js" */

const CHART_WIDTH = 660;
const PLOT_AREA = { left: 42, right: 650, top: 10, bottom: 130 };
const SERIES_NAMES = /** @type {const} */ (["offered", "first"]);

const dateFormat = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeZone: "UTC" });

/**
 * Returns the children of the chart's <figure>.
 * @param {Period[]} periods At least two, oldest first.
 */
export function renderChart(periods) {
  const { left, right, bottom } = PLOT_AREA;
  const times = periods.map(({ day }) => Date.parse(day));
  const startTime = times[0];
  const endTime = times[times.length - 1];
  const descriptions = periods.map(describePeriod);

  const lines = SERIES_NAMES.map((seriesName) => {
    const points = periods.map((period, index) => [
      left + ((times[index] - startTime) / (endTime - startTime)) * (right - left),
      scaleRate(period[seriesName] / period.filings),
    ]);
    const markers = points.map(([cx, cy], index) =>
      createSvgElement(
        "circle",
        { cx, cy, r: 3 },
        createSvgElement("title", {}, descriptions[index]),
      ),
    );
    const line = createSvgElement("polyline", { points: points.join(" ") });
    return createSvgElement("g", { class: seriesName }, line, ...markers);
  });
  const labelY = bottom + 18;
  const svg = createSvgElement(
    "svg",
    {
      viewBox: `0 0 ${CHART_WIDTH} ${bottom + 24}`,
      role: "img",
      "aria-label": descriptions.join(" "),
    },
    ...[0, 0.5, 1].flatMap(renderGridLine),
    createSvgElement("text", { x: left, y: labelY }, dateFormat.format(startTime)),
    createSvgElement(
      "text",
      { x: right, y: labelY, "text-anchor": "end" },
      dateFormat.format(endTime),
    ),
    ...lines,
  );
  const legendItems = SERIES_NAMES.map((name) =>
    createElement("span", { className: name }, getText(`chart_${name}`)),
  );
  return [svg, createElement("figcaption", {}, ...legendItems)];
}

/** @param {Period} period */
function describePeriod({ day, filings, first, offered }) {
  const date = dateFormat.format(Date.parse(day));
  return getText(
    "chartPoint",
    date,
    formatPercent(first / filings),
    formatPercent(offered / filings),
  );
}

/**
 * Returns the y coordinate of a rate between 0 and 1.
 * @param {number} rate
 */
function scaleRate(rate) {
  return PLOT_AREA.bottom - rate * (PLOT_AREA.bottom - PLOT_AREA.top);
}

/** @param {number} rate */
function renderGridLine(rate) {
  const { left, right } = PLOT_AREA;
  const y = scaleRate(rate);
  return [
    createSvgElement("line", { x1: left, x2: right, y1: y, y2: y }),
    createSvgElement("text", { x: left - 8, y: y + 4, "text-anchor": "end" }, formatPercent(rate)),
  ];
}

/**
 * @param {string} tagName
 * @param {Record<string, string | number>} attributes
 * @param {...(Node | string)} children
 */
function createSvgElement(tagName, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tagName);
  for (const [name, value] of Object.entries(attributes)) {
    element.setAttribute(name, String(value));
  }
  element.append(...children);
  return element;
}
