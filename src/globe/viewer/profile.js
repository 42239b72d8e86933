// The chart of an elevation profile.

/** @import { Survey } from "./survey.js" */

import { number } from "./page.js";

/** The plot's sides, within the chart's view box. */
const [LEFT, TOP, RIGHT, BOTTOM] = [62, 6, 496, 110];

/**
 * About `count` round values within a range, and the decimals that they need.
 * @param {number} low
 * @param {number} high
 * @param {number} count
 */
function ticks(low, high, count) {
  const power = 10 ** Math.floor(Math.log10((high - low) / count));
  const step = power * ([1, 2, 5].find((times) => times * power * count >= high - low) ?? 10);
  const [first, last] = [Math.ceil(low / step), Math.floor(high / step)];
  const digits = Math.max(0, -Math.floor(Math.log10(step)));
  return Array.from({ length: last - first + 1 }, (_, k) => ({ value: (first + k) * step, digits }));
}

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 */
function shape(tag, attributes, text = "") {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  Object.entries(attributes).forEach(([name, value]) => made.setAttribute(name, String(value)));
  return Object.assign(made, { textContent: text });
}

/**
 * @param {Element} chart
 * @param {Survey} survey
 */
export function drawProfile(chart, { line, length, levels }) {
  const all = [...line.map((place) => place.height), ...levels];
  const margin = 0.06 * (Math.max(...all) - Math.min(...all)) + 0.5;
  const [low, high] = [Math.min(...all) - margin, Math.max(...all) + margin];
  const x = (/** @type {number} */ share) => LEFT + share * (RIGHT - LEFT);
  const y = (/** @type {number} */ height) => BOTTOM - ((height - low) / (high - low)) * (BOTTOM - TOP);
  const rule = (/** @type {number} */ height, kind = "rule") => shape("path", { class: kind, d: `M${LEFT},${y(height)}H${RIGHT}` });
  const ground = line.map((place, k) => `${x(k / (line.length - 1))},${y(place.height)}`).join("L");
  const [unit, metres] = length < 5000 ? ["m", 1] : ["km", 1000];
  chart.replaceChildren(
    ...ticks(low, high, 5).flatMap(({ value, digits }) => [
      rule(value),
      shape("text", { x: LEFT - 6, y: y(value) + 4, "text-anchor": "end" }, `${number(value, digits)} m`),
    ]),
    ...ticks(0, length / metres, 7).map(({ value, digits }) =>
      shape("text", { x: x((value * metres) / length), y: BOTTOM + 15, "text-anchor": "middle" }, `${number(value, digits)} ${unit}`),
    ),
    shape("path", { class: "area", d: `M${LEFT},${BOTTOM}L${ground}V${BOTTOM}` }),
    shape("path", { class: "ground", d: `M${ground}` }),
    ...levels.map((height) => rule(height, "level")),
  );
}
