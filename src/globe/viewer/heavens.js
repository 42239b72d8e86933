// The stars, the Sun, the other world and the planets, drawn where the server's ephemeris puts them.

/** @import { Cartesian3, Material } from "cesium" */
/** @import { Globe } from "./globe.js" */

import { element } from "./page.js";
import { material } from "./paint.js";

/**
 * The server's answer. Vectors are in the globe's own frame, and a matrix is a list of its columns.
 * @typedef {object} Sky
 * @property {string} time
 * @property {number} day Seconds from noon to noon.
 * @property {number[]} subsolar Degrees east and north.
 * @property {number} sunlight The share of the Sun that an eclipse leaves there.
 * @property {number[][]} from_celestial
 * @property {number[][]} other_axes
 * @property {{name: string, position: number[], radius: number, magnitude: number}[]} objects The Sun, the other world, then the planets.
 */

/** Everything is drawn about this many times further from the camera than the globe's far side is. */
const BEYOND = 4;
const FAINTEST = 6.5;

/** Cesium's sphere starts its texture at 0° E, and the map starts at 180° W. */
const WORLD = `
  float day = max(dot(normalize(materialInput.normalEC), czm_viewRotation * toSun), 0.0);
  cover(pow(texture(picture, vec2(fract(materialInput.st.s + 0.5), materialInput.st.t)).rgb, vec3(0.7)) * (0.05 + 1.4 * pow(day, 0.4)), 1.0);`;

/** @param {number} magnitude */
function point(magnitude) {
  const level = Math.min(1, 0.2 * 1.35 ** (FAINTEST - magnitude));
  return { pixelSize: 2 + 0.5 * Math.max(0, 3 - magnitude), color: new Cesium.Color(level, level, level) };
}

/** @param {Material} material */
const ball = (material) =>
  new Cesium.Primitive({
    geometryInstances: new Cesium.GeometryInstance({ geometry: new Cesium.SphereGeometry({ stackPartitions: 32, slicePartitions: 48 }) }),
    appearance: new Cesium.MaterialAppearance({ material, flat: true, translucent: false, closed: true }),
    asynchronous: false,
    allowPicking: false,
  });

/** @param {number[][]} columns */
const matrix = (columns) => Cesium.Matrix3.fromColumnMajorArray(columns.flat());

/**
 * @param {Globe} globe
 * @param {number[][]} stars A direction and a magnitude each.
 * @param {ImageBitmap} picture The other world's map.
 * @returns {(sky: Sky) => void} Shows a sky.
 */
export function addHeavens({ scene, camera, radius }, stars, picture) {
  const { Cartesian3, Matrix3, Matrix4 } = Cesium;
  const vector = () => new Cartesian3();
  const toSun = vector();
  const [field, planets] = [new Cesium.PointPrimitiveCollection(), new Cesium.PointPrimitiveCollection()];
  const names = new Cesium.LabelCollection();
  const sun = ball(material([{ code: "cover(vec3(1.0), 1.0);" }]));
  const other = ball(material([{ code: WORLD, uniforms: { toSun, picture } }]));
  stars.forEach(([x, y, z, magnitude]) => field.add({ position: new Cartesian3(x, y, z), ...point(magnitude) }));
  const parts = new Cesium.PrimitiveCollection({ show: false });
  [field, planets, sun, other, names].forEach((part) => parts.add(part));
  scene.primitives.add(parts);

  let /** @type {Sky | undefined} */ shown;
  // True distances would need more depth than a screen has, so each thing keeps only its direction and its angle.
  scene.preRender.addEventListener(() => {
    if (!shown) return;
    const [eye, far, otherAxes] = [camera.positionWC, BEYOND * (Cartesian3.magnitude(camera.positionWC) + radius), matrix(shown.other_axes)];
    const place = (/** @type {import("cesium").Matrix3} */ axes, /** @type {number} */ size, /** @type {Cartesian3} */ centre) =>
      Matrix4.fromRotationTranslation(Matrix3.multiplyByScalar(axes, size, new Matrix3()), centre);
    field.modelMatrix = place(matrix(shown.from_celestial), 2 * far, eye);
    shown.objects.forEach(({ position, radius: size }, k) => {
      const toward = Cartesian3.subtract(Cartesian3.fromArray(position), eye, vector());
      const scale = ((k === 1 ? 1 : 1.5) * far) / Cartesian3.magnitude(toward);
      const centre = Cartesian3.add(eye, Cartesian3.multiplyByScalar(toward, scale, toward), toward);
      if (k < 2) [sun, other][k].modelMatrix = place(otherAxes, size * scale, centre);
      else planets.get(k - 2).position = centre;
      names.get(k).position = Cartesian3.add(centre, Cartesian3.multiplyByScalar(camera.rightWC, size * scale, vector()), vector());
    });
    names.show = !element("labels").hidden;
  });

  const style = { font: "12px system-ui, sans-serif", fillColor: Cesium.Color.LIGHTSTEELBLUE, pixelOffset: new Cesium.Cartesian2(7, 4) };
  return (sky) => {
    if (!shown) sky.objects.forEach(({ name }) => names.add({ text: name, position: Cartesian3.UNIT_X, ...style }));
    [shown, parts.show] = [sky, true];
    planets.removeAll();
    sky.objects.slice(2).forEach(({ magnitude }) => planets.add(point(magnitude)));
    const [sunAt, otherAt] = sky.objects.map(({ position }) => Cartesian3.fromArray(position));
    Cartesian3.normalize(Cartesian3.subtract(sunAt, otherAt, toSun), toSun);
    scene.requestRender();
  };
}
