// The IAU's names, each shown once its feature is large enough on the screen and there is room for it.

/** @import { Cartesian3, Cartographic } from "cesium" */
/** @import { Globe } from "./globe.js" */

import { addSwitch } from "./display.js";
import { element, textElement } from "./page.js";
import { load } from "./tiles.js";

/**
 * @typedef {object} Feature
 * @property {string} name
 * @property {string} type
 * @property {Cartographic} place
 * @property {number} diameter In metres.
 * @property {Cartesian3} point On the datum.
 */

/** @type {Record<string, string>} */
const STYLES = { mare: "plain", oceanus: "plain", sinus: "plain", lacus: "plain", palus: "plain", "satellite feature": "satellite", statio: "site", "landing site name": "site" };
/** Pixels across at which a feature gets its name. Lettered craters and long, thin features wait for more. */
const LEAST_PIXELS = { usual: 30, minor: 70 };
const MINOR = new Set(["satellite feature", "rima", "dorsum", "catena", "rupes", "vallis"]);
/** Metres that a feature with no stated size counts as. */
export const SMALLEST = 200;
const MOST_LABELS = 80;

/**
 * The largest first. Only the Moon has any.
 * @param {Globe} globe
 * @returns {Promise<Feature[]>}
 */
export async function readFeatures(globe) {
  if (globe.layer.name !== "Moon") return [];
  const lines = (await (await load("viewer/moon-names.tsv")).text()).trim().split("\n").slice(1);
  return lines.map((line) => {
    const [name, type, longitude, latitude, kilometres] = line.split("\t");
    const place = Cesium.Cartographic.fromDegrees(Number(longitude), Number(latitude));
    return { name, type, place, diameter: 1000 * Number(kilometres), point: globe.inSpace(place) };
  });
}

/**
 * @param {Globe} globe
 * @param {Feature[]} features
 */
export function showNames(globe, features) {
  const { scene, camera } = globe;
  const layer = element("labels");
  addSwitch(globe, "names", (isOn) => (layer.hidden = !isOn));
  // Finding the ground is slow, so it is done again only when the tiles have changed.
  const /** @type {Map<Feature, Cartesian3>} */ grounded = new Map();
  let [wasLoaded, exaggeration] = [false, 1];
  const onGround = (/** @type {Feature} */ feature) => {
    const { longitude, latitude } = feature.place;
    const point = grounded.get(feature) ?? Cesium.Cartesian3.fromRadians(longitude, latitude, scene.globe.getHeight(feature.place) ?? 0);
    grounded.set(feature, point);
    return point;
  };

  scene.postRender.addEventListener(() => {
    if (layer.hidden) return;
    if ((scene.globe.tilesLoaded && !wasLoaded) || exaggeration !== scene.verticalExaggeration) grounded.clear();
    [wasLoaded, exaggeration] = [scene.globe.tilesLoaded, scene.verticalExaggeration];
    const { clientWidth: width, clientHeight: height } = scene.canvas;
    const focus = Math.max(width, height) / 2 / Math.tan(Math.PI / 6);
    // Sizes are judged on the datum, which the ground may be far from.
    const lift = Math.abs(scene.globe.getHeight(camera.positionCartographic) ?? 0);
    const /** @type {{x: number, y: number, half: number}[]} */ taken = [];
    const labels = [];
    for (const feature of features) {
      const size = focus * Math.max(feature.diameter, SMALLEST);
      const furthest = size / LEAST_PIXELS[MINOR.has(feature.type) ? "minor" : "usual"];
      if (Cesium.Cartesian3.distance(camera.positionWC, feature.point) > furthest + lift || !faces(globe, feature.point, lift)) continue;
      const point = onGround(feature);
      const [range, pixel] = [Cesium.Cartesian3.distance(camera.positionWC, point), globe.onScreen(point)];
      if (!pixel || range > furthest || size / range > 2 * Math.max(width, height)) continue;
      const [{ x, y }, half] = [pixel, 3.8 * feature.name.length + 8];
      const collides = taken.some((other) => Math.abs(other.x - x) < other.half + half && Math.abs(other.y - y) < 26);
      if (collides || x < 0 || y < 0 || x > width || y > height) continue;
      taken.push({ x, y, half });
      const label = Object.assign(textElement("span", feature.name), { className: STYLES[feature.type] ?? "" });
      label.style.transform = `translate(${x.toFixed(1)}px, ${y.toFixed(1)}px)`;
      if (labels.push(label) === MOST_LABELS) break;
    }
    layer.replaceChildren(...labels);
  });
}

/**
 * Whether the ground at a point is turned toward the camera. Names crowd together at the limb, so it is left bare.
 * @param {Globe} globe
 * @param {Cartesian3} point
 * @param {number} lift
 */
function faces({ camera, radius }, point, lift) {
  const above = Cesium.Cartesian3.dot(camera.positionWC, point) / radius - radius + lift;
  const least = Cesium.Math.lerp(0.05, 0.35, Math.min(1, camera.positionCartographic.height / (0.3 * radius)));
  return above > least * Cesium.Cartesian3.distance(camera.positionWC, point);
}
