// The switches that show how the globe is made.

/** @import { Globe } from "./globe.js" */

import { numbers } from "./link.js";
import { element } from "./page.js";

/** The globe's texture coordinates run from 0 to 1 across each tile that is drawn. */
const BORDERS = {
  code: `vec2 pixels = min(materialInput.st, 1.0 - materialInput.st) / fwidth(materialInput.st);
    cover(vec3(1.0, 0.35, 0.2), 1.0 - smoothstep(0.5, 1.5, min(pixels.x, pixels.y) / czm_pixelRatio));`,
};

/**
 * Ties a checkbox to the link and to what it does.
 * @param {Globe} globe
 * @param {string} id
 * @param {(isOn: boolean) => void} apply
 */
export function addSwitch({ scene, link }, id, apply) {
  const box = element(id, HTMLInputElement);
  const change = () => {
    apply(box.checked);
    scene.requestRender();
    link.update();
  };
  box.onchange = change;
  const get = () => (box.checked === box.defaultChecked ? undefined : String(Number(box.checked)));
  link.keep(id, get, (text) => {
    box.checked = text === undefined ? box.defaultChecked : text === "1";
    change();
  });
}

/** @param {Globe} globe */
export function addDisplay(globe) {
  const { scene, link } = globe;
  addSwitch(globe, "wireframe", (isOn) => {
    // Cesium has no public switch for this; its own inspector uses the same one.
    /** @type {any} */ (scene.globe)._surface.tileProvider._debug.wireframe = isOn;
    scene.globe.showSkirts = !isOn;
  });
  addSwitch(globe, "borders", (isOn) => globe.paints.set("borders", isOn ? BORDERS : undefined));

  const slider = element("exaggeration", HTMLInputElement);
  const exaggerate = () => {
    scene.verticalExaggeration = slider.valueAsNumber;
    element("times").textContent = `${slider.value}×`;
    scene.requestRender();
  };
  slider.oninput = exaggerate;
  slider.onchange = () => link.update();
  link.keep("exaggeration", () => (slider.value === "1" ? undefined : slider.value), (text) => {
    slider.valueAsNumber = numbers(text, 1)?.[0] ?? 1;
    exaggerate();
  });

  const copy = element("copy");
  copy.onclick = async () => {
    link.update();
    // Only a secure page has the clipboard.
    if (!navigator.clipboard) return prompt("The link to this view", location.href);
    await navigator.clipboard.writeText(location.href);
    copy.textContent = "Copied";
    setTimeout(() => (copy.textContent = "Copy link"), 1500);
  };
}
