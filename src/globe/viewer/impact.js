// The impact tool: choose an impactor, click a spot, and watch the crater form. It exists in this page only.

/** @import { Cartographic, ScreenSpaceEventHandler } from "cesium" */
/** @import { Model } from "./crater.js" */
/** @import { Globe } from "./globe.js" */

import { Crater } from "./crater.js";
import { numbers } from "./link.js";
import { distance, element, height } from "./page.js";
import { ask } from "./tiles.js";

/** Milliseconds that a crater takes to grow. */
const GROWTH = 4000;

/** @param {Globe} globe */
export function addImpacts(globe) {
  const { scene, link } = globe;
  const [form, slider] = [element("impactor", HTMLFormElement), element("growth", HTMLInputElement)];
  const [aim, status, controls] = [element("aim"), element("impact-status"), element("struck")];
  const fields = /** @type {(HTMLInputElement | HTMLSelectElement)[]} */ ([...form.querySelectorAll("[name]")]);
  let /** @type {Crater | undefined} */ crater;
  let /** @type {string | undefined} */ linked;
  let [latest, frame] = [0, 0];

  const setAiming = (/** @type {boolean} */ isOn) => {
    aim.ariaPressed = String(isOn);
    scene.canvas.style.cursor = isOn ? "crosshair" : "";
  };

  const setStage = (/** @type {number} */ stage) => {
    if (crater) slider.valueAsNumber = crater.stage = stage;
    scene.requestRender();
  };

  function grow() {
    cancelAnimationFrame(frame);
    const [last, start] = [Number(slider.max), performance.now()];
    const step = () => {
      setStage(Math.min(last, Math.floor((last * (performance.now() - start)) / GROWTH)));
      if (crater && crater.stage < last) frame = requestAnimationFrame(step);
    };
    step();
  }

  function clear() {
    latest++;
    crater?.remove();
    [crater, linked, controls.hidden, status.textContent] = [undefined, undefined, true, ""];
    setAiming(false);
    link.update();
  }

  /**
   * @param {Cartographic} place
   * @param {boolean} isWatched Whether to fly there and play the growth.
   */
  async function strike(place, isWatched) {
    clear();
    const [mine, given] = [latest, Object.fromEntries(fields.map(({ name, value }) => [name, value]))];
    const degrees = [place.longitude, place.latitude].map((angle) => Cesium.Math.toDegrees(angle).toFixed(6));
    linked = [...degrees, ...Object.values(given)].join();
    try {
      const /** @type {Model} */ model = await ask("impact", { ...given, speed: String(1000 * Number(given.speed)), body: globe.layer.name });
      if (isWatched && mine === latest) await globe.flyTo(place, 1.3 * model.diameter);
      const opened = await Crater.prepare(globe, place, model);
      while (globe.isFlying) await new Promise(requestAnimationFrame);
      if (mine !== latest) return;
      [crater, slider.max, controls.hidden] = [opened(), String(model.stages.length - 1), false];
      const basin = model.is_basin ? " A real one this wide would have rings." : "";
      status.textContent = `${distance(model.diameter)} wide, ${height(model.depth)} deep.${basin}`;
      link.update();
      if (isWatched && !matchMedia("(prefers-reduced-motion)").matches) grow();
      else setStage(model.stages.length - 1);
    } catch (error) {
      if (mine === latest) [linked, status.textContent] = [undefined, /** @type {Error} */ (error).message ?? "The tiles did not load."];
    }
  }

  // The cursor and the measuring tools read the crater too.
  const { findHeights } = globe;
  globe.findHeights = async (places) => {
    const onDatum = (/** @type {Cartographic} */ place) => Cesium.Cartesian3.fromRadians(place.longitude, place.latitude);
    for (const place of await findHeights(places)) {
      if (crater) place.height = crater.height(place.height, globe.radius * Cesium.Cartesian3.angleBetween(onDatum(place), onDatum(crater.centre)));
    }
    return places;
  };

  form.onsubmit = (event) => {
    event.preventDefault();
    setAiming(aim.ariaPressed !== "true");
  };
  const click = (/** @type {ScreenSpaceEventHandler.PositionedEvent} */ { position }) => {
    const place = aim.ariaPressed === "true" && globe.pick(position);
    if (place) globe.whileBusy(strike(place, true));
  };
  new Cesium.ScreenSpaceEventHandler(scene.canvas).setInputAction(click, Cesium.ScreenSpaceEventType.LEFT_CLICK);
  addEventListener("keydown", (event) => event.key === "Escape" && setAiming(false));
  slider.oninput = () => {
    cancelAnimationFrame(frame);
    setStage(slider.valueAsNumber);
  };
  element("replay").onclick = grow;
  element("heal").onclick = clear;

  link.keep("impact", () => linked, (text = "") => {
    const parts = text.split(",");
    const at = numbers(parts.slice(0, 2).join(), 2);
    if (!at || Math.abs(at[1]) > 90 || parts.length !== 2 + fields.length) return clear();
    fields.forEach((field, k) => (field.value = parts[2 + k]));
    globe.whileBusy(strike(Cesium.Cartographic.fromDegrees(at[0], at[1]), false));
  });
}
