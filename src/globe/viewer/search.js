// Finding a named feature, and flying to it.

/** @import { Globe } from "./globe.js" */
/** @import { Measure } from "./measure.js" */
/** @import { Feature } from "./names.js" */

import { distance, element, position, textElement } from "./page.js";
import { around } from "./survey.js";

const MOST_MATCHES = 7;
/** Metres of ground that the camera takes in, however small the feature. */
const LEAST_VIEW = 8000;
/** @type {Record<string, "crater" | "mountain">} */
const TOOLS = { crater: "crater", "satellite feature": "crater", mons: "mountain" };

/** Lower case, with no accents or punctuation. */
const plain = (/** @type {string} */ text) =>
  text.normalize("NFD").toLowerCase().replace(/[^a-z0-9\s-]/g, "").replace(/[\s-]+/g, " ").trim();

/**
 * @param {Globe} globe
 * @param {Feature[]} features
 * @param {Measure} measure
 */
export function addSearch(globe, features, measure) {
  const [form, query, list] = [element("search"), element("query", HTMLInputElement), element("matches")];
  const names = features.map((feature) => ({ feature, name: plain(feature.name) }));
  form.hidden = features.length === 0;

  /** The whole name first, then its start, a word's start and any part; among equals, the largest. */
  const matches = () => {
    const text = plain(query.value);
    const rank = (/** @type {string} */ name) => [name === text, name.startsWith(text), name.includes(` ${text}`), true].indexOf(true);
    const found = names.filter(({ name }) => text && name.includes(text)).sort((a, b) => rank(a.name) - rank(b.name));
    return found.slice(0, MOST_MATCHES).map(({ feature }) => feature);
  };

  const choose = (/** @type {Feature} */ { name, type, place, diameter }) => {
    query.value = "";
    list.replaceChildren();
    element("feature").hidden = false;
    element("feature-name").textContent = name;
    element("feature-about").textContent = `${type}${diameter > 0 ? `, ${distance(diameter)} across` : ""}\n${position(place, 2)}`;
    const [tool, button] = [TOOLS[type], element("feature-measure")];
    button.hidden = !tool || diameter === 0;
    button.textContent = tool === "crater" ? "Measure its depth" : "Measure its height";
    button.onclick = () => measure(tool, place, around(globe.radius, place, Math.PI / 2, diameter / 2));
    globe.flyTo(place, Math.max(diameter, LEAST_VIEW));
  };

  query.oninput = () => {
    const buttons = matches().map((feature) => {
      const button = Object.assign(textElement("button", feature.name), { type: "button", onclick: () => choose(feature) });
      button.append(textElement("small", feature.diameter > 0 ? distance(feature.diameter) : feature.type));
      return button;
    });
    element("feature").hidden = true;
    list.replaceChildren(...(buttons.length || !query.value.trim() ? buttons : [textElement("small", "Nothing has that name")]));
  };
  form.onsubmit = (event) => {
    event.preventDefault();
    matches().slice(0, 1).forEach(choose);
  };
  form.onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step) return;
    event.preventDefault();
    const stops = [query, ...list.querySelectorAll("button")];
    stops[stops.findIndex((stop) => stop === document.activeElement) + step]?.focus();
  };
}
