// The position and height under the cursor.

/** @import { Cartographic } from "cesium" */
/** @import { Globe } from "./globe.js" */

import { element, height, position } from "./page.js";

/** Milliseconds that the cursor must rest before the deepest tile under it is fetched. */
const REST = 120;

/** @param {Globe} globe */
export function showCursor(globe) {
  const [output, { canvas }] = [element("cursor"), globe.scene];
  let /** @type {Cartographic | undefined} */ current;
  let timer = 0;
  canvas.addEventListener("pointermove", (event) => {
    clearTimeout(timer);
    const place = (current = globe.pick(new Cesium.Cartesian2(event.offsetX, event.offsetY)));
    // The tile that is drawn may be a coarse one.
    output.textContent = place ? `${position(place)}   ≈ ${height(place.height)}` : "";
    if (!place) return;
    timer = setTimeout(async () => {
      const [exact] = await globe.findHeights([place.clone()]).catch(() => []);
      if (exact && place === current) output.textContent = `${position(exact)}   ${height(exact.height)}`;
    }, REST);
  });
}
