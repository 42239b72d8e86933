// The measuring tools: two clicks on the globe, then marks on it and a panel of figures.

/** @import { Cartographic, ScreenSpaceEventHandler } from "cesium" */
/** @import { Globe } from "./globe.js" */
/** @typedef {(tool: string, first: Cartographic, second: Cartographic) => Promise<void>} Measure */

import { numbers } from "./link.js";
import { element, textElement } from "./page.js";
import { drawProfile } from "./profile.js";
import { profile, relief } from "./survey.js";

/** What each tool's two clicks are for. */
const HINTS = new Map([
  ["profile", ["Click where the line starts.", "Click where it ends."]],
  ["crater", ["Click the crater's centre.", "Click its rim."]],
  ["mountain", ["Click the summit.", "Click the mountain's foot."]],
]);

/**
 * @param {Globe} globe
 * @returns {Measure}
 */
export function addMeasuring(globe) {
  const { scene, link } = globe;
  const [buttons, hint] = [[...element("tools").querySelectorAll("button")], element("hint")];
  let /** @type {{tool: string, first?: Cartographic} | undefined} */ picking;
  let /** @type {{text: string, lines: Cartographic[][]} | undefined} */ shown;

  /** @param {typeof picking} next */
  const pick = (next) => {
    picking = next;
    buttons.forEach((button) => (button.ariaPressed = String(button.value === next?.tool)));
    document.body.classList.toggle("picking", Boolean(next));
    hint.textContent = HINTS.get(next?.tool ?? "")?.[next?.first ? 1 : 0] ?? "";
    scene.requestRender();
  };

  const clear = () => {
    [shown, element("result").hidden] = [undefined, true];
    pick(undefined);
    link.update();
  };

  /** @type {Measure} */
  const measure = async (tool, first, second) => {
    clear();
    const degrees = [first, second].flatMap((place) => [place.longitude, place.latitude]).map(Cesium.Math.toDegrees);
    const mine = (shown = { text: [tool, ...degrees.map((angle) => angle.toFixed(6))].join(), lines: /** @type {Cartographic[][]} */ ([]) });
    const [a, b] = [first, second].map((place) => Cesium.Cartesian3.fromRadians(place.longitude, place.latitude));
    const angle = Cesium.Cartesian3.angleBetween(a, b);
    if (angle < 1e-8 || angle > 3.1) {
      hint.textContent = "The two places must be apart, and not opposite each other.";
      return;
    }
    link.update();
    hint.textContent = "Measuring…";
    const work = tool === "profile" ? profile(globe, first, second) : relief(globe, first, second, tool === "crater");
    const survey = await work.catch(() => undefined);
    if (shown !== mine) return;
    hint.textContent = survey ? "" : "The tiles for this did not load. Is the server running?";
    if (!survey) return;
    mine.lines = [survey.line, survey.ring];
    element("figures").replaceChildren(...survey.figures.flatMap(([name, value]) => [textElement("dt", name), textElement("dd", value)]));
    drawProfile(element("chart"), survey);
    element("result").hidden = false;
    scene.requestRender();
  };

  const click = (/** @type {ScreenSpaceEventHandler.PositionedEvent} */ { position }) => {
    const place = picking && globe.pick(position);
    if (picking?.first && place) measure(picking.tool, picking.first, place);
    else if (picking && place) pick({ ...picking, first: place });
  };
  new Cesium.ScreenSpaceEventHandler(scene.canvas).setInputAction(click, Cesium.ScreenSpaceEventType.LEFT_CLICK);
  buttons.forEach((button) => (button.onclick = () => pick(picking?.tool === button.value ? undefined : { tool: button.value })));
  element("clear").onclick = clear;
  addEventListener("keydown", (event) => event.key === "Escape" && clear());

  scene.postRender.addEventListener(() => {
    const start = picking?.first && globe.onScreen(globe.inSpace(picking.first));
    const cross = start ? `M${start.x - 6},${start.y}h12m-6,-6v12` : "";
    element("marks").setAttribute("d", cross + (shown?.lines ?? []).map((line) => path(globe, line)).join(""));
  });

  link.keep("measure", () => shown?.text, (text = "") => {
    const [tool] = text.split(",");
    const at = numbers(text.slice(tool.length + 1), 4);
    if (!at || !HINTS.has(tool) || Math.max(Math.abs(at[1]), Math.abs(at[3])) > 90) return clear();
    measure(tool, Cesium.Cartographic.fromDegrees(at[0], at[1]), Cesium.Cartographic.fromDegrees(at[2], at[3]));
  });
  return measure;
}

/**
 * SVG path data for the parts of a line that are in sight.
 * @param {Globe} globe
 * @param {Cartographic[]} line
 */
function path(globe, line) {
  const pixels = line.map((place) => globe.onScreen(globe.inSpace(place)));
  return pixels.map((pixel, k) => (pixel ? `${pixels[k - 1] ? "L" : "M"}${pixel.x.toFixed(1)},${pixel.y.toFixed(1)}` : "")).join("");
}
