// A new crater on the globe: a mesh of its own over a hole in the terrain, and a blanket of bright ejecta round it.

/** @import { Cartographic, Primitive, TerrainProvider } from "cesium" */
/** @import { Globe } from "./globe.js" */

import { material } from "./paint.js";
import { around } from "./survey.js";

/**
 * The server's answer, in metres. Each stage of growth gives the height to add and the share of the old relief to
 * keep at each of `distances`, which are evenly spaced.
 * @typedef {object} Model
 * @property {number} diameter
 * @property {number} depth
 * @property {number} rim_height
 * @property {boolean} is_basin
 * @property {number[]} distances
 * @property {{radius: number, relief: number[], survival: number[]}[]} stages
 */

/** The mesh reaches this many radii. It sinks a little toward its edge, so that it meets the terrain with no gap. */
const REACH = 1.8;
const BEARINGS = 96;
/** Rings on which the old ground is looked up. */
const GROUND_RINGS = 18;

const ROCK = "vec3(0.8, 0.78, 0.75)";
/** `impact` is the unit vector to the centre, and the rim's present radius in radians. */
const EJECTA = `
  vec3 away = up - impact.xyz;
  float radii = length(away) / impact.w;
  if (radii < 0.99) discard;
  float bearing = atan(dot(away, cross(impact.xyz, eastward)), dot(away, eastward));
  float ray = 0.5 + 0.2 * sin(7.0 * bearing) + 0.17 * sin(19.0 * bearing + 1.0) + 0.13 * sin(43.0 * bearing + 2.0);
  cover(${ROCK}, pow(1.0 - smoothstep(0.0, 0.6 + 4.0 * ray * ray, max(radii - ${REACH}, 0.0)), 3.0));`;
/** Cesium's lighting of a globe, whose two settings are in `lambert`. */
const AS_GLOBE = `
  float facing = max(dot(normalize(materialInput.normalEC), czm_lightDirectionEC), 0.0);
  coat.rgb *= min(facing * lambert.x + lambert.y, 1.0);`;

/**
 * A list's value at an index that need not be whole; the last one beyond its end.
 * @param {number[]} values
 * @param {number} index
 */
function between(values, index) {
  const first = Math.min(Math.floor(index), values.length - 2);
  return Cesium.Math.lerp(values[first], values[first + 1], Math.min(index - first, 1));
}

/**
 * Gives places their heights from tiles no narrower than a given width, which bounds how many are fetched.
 * @param {TerrainProvider} terrain
 * @param {Cartographic[]} places
 * @param {number} width In radians.
 */
async function findGround(terrain, places, width) {
  const deepest = Math.max(0, Math.floor(Math.log2(Math.PI / width)));
  const levels = places.map((place) => Cesium.Math.clamp(terrain.availability?.computeMaximumLevelAtPosition(place) ?? 0, 0, deepest));
  const sample = (/** @type {number} */ level) => Cesium.sampleTerrain(terrain, level, places.filter((_, k) => levels[k] === level), true);
  await Promise.all([...new Set(levels)].map(sample));
}

export class Crater {
  /** @type {Primitive | undefined} */
  #mesh;
  /** What the mesh was made for. @type {unknown[]} */
  #made = [];

  /**
   * Looks up the old ground, and returns a function that puts the crater on the globe.
   * @param {Globe} globe
   * @param {Cartographic} centre
   * @param {Model} model
   */
  static async prepare(globe, centre, model) {
    const step = (REACH * model.diameter) / 2 / GROUND_RINGS;
    const ray = (/** @type {number} */ k) => Array.from({ length: GROUND_RINGS + 1 }, (_, ring) => around(globe.radius, centre, (2 * Math.PI * k) / BEARINGS, ring * step));
    const rays = Array.from({ length: BEARINGS }, (_, k) => ray(k));
    await findGround(globe.scene.terrainProvider, rays.flat(), model.diameter / 2 / globe.radius);
    const ground = rays.map((places) => places.map((place) => place.height));
    return () => new Crater(globe, centre, model, (k, distance) => between(ground[k], distance / step));
  }

  /**
   * @param {Globe} globe
   * @param {Cartographic} centre
   * @param {Model} model
   * @param {(bearing: number, distance: number) => number} ground The old height.
   */
  constructor(globe, centre, model, ground) {
    this.globe = globe;
    this.centre = centre;
    this.model = model;
    this.ground = ground;
    this.stage = 0;
    /** The old ground's mean along the rim, at each stage. */
    this.levels = model.stages.map(({ radius }) => Array.from({ length: BEARINGS }, (_, k) => ground(k, radius)).reduce((a, b) => a + b) / BEARINGS);
    const middle = Cesium.Cartesian3.fromRadians(centre.longitude, centre.latitude, ground(0, 0));
    const { x, y, z } = Cesium.Cartesian3.normalize(middle, middle);
    const eastward = new Cesium.Cartesian3(-Math.sin(centre.longitude), Math.cos(centre.longitude), 0);
    this.ejecta = { code: EJECTA, uniforms: { impact: new Cesium.Cartesian4(x, y, z, 1), eastward } };
    this.lambert = new Cesium.Cartesian2();
    globe.paints.set("ejecta", this.ejecta);
    this.unlisten = globe.scene.preRender.addEventListener(() => this.#update());
  }

  remove() {
    this.unlisten();
    this.globe.scene.primitives.remove(this.#mesh);
    this.globe.paints.set("ejecta", undefined);
  }

  /**
   * The present height of ground that had a given height, at a distance from the centre.
   * @param {number} old
   * @param {number} distance
   */
  height(old, distance) {
    const [{ relief, survival }, level] = [this.model.stages[this.stage], this.levels[this.stage]];
    const index = distance / this.model.distances[1];
    return level + (old - level) * between(survival, index) + between(relief, index);
  }

  #update() {
    const { scene, paints, radius } = this.globe;
    Cesium.Cartesian2.fromElements(scene.globe.lambertDiffuseMultiplier, scene.globe.vertexShadowDarkness, this.lambert);
    const wanted = [paints.get("sunlight"), this.stage, scene.verticalExaggeration];
    if (wanted.every((value, k) => value === this.#made[k])) return;
    let appearance = this.#mesh?.appearance;
    if (!appearance || wanted[0] !== this.#made[0]) {
      const coats = [{ code: `cover(${ROCK}, 1.0);` }, paints.get("sunlight") ?? [], { code: AS_GLOBE, uniforms: { lambert: this.lambert } }];
      const materialSupport = Cesium.MaterialAppearance.MaterialSupport.BASIC;
      appearance = new Cesium.MaterialAppearance({ material: material(coats.flat()), materialSupport, flat: true, translucent: false, faceForward: false });
    }
    this.#made = wanted;
    this.ejecta.uniforms.impact.w = Math.max(this.model.stages[this.stage].radius / radius, 1e-9);
    scene.primitives.remove(this.#mesh);
    this.#mesh = undefined;
    if (this.stage === 0) return;
    const geometryInstances = new Cesium.GeometryInstance({ geometry: this.#geometry() });
    this.#mesh = scene.primitives.add(new Cesium.Primitive({ geometryInstances, appearance, asynchronous: false, allowPicking: false, compressVertices: false }));
  }

  /** A fan round the centre, then rings of quadrilaterals. */
  #geometry() {
    const { globe, model } = this;
    const rim = model.stages[this.stage].radius;
    const rings = model.distances.filter((distance) => distance > 0 && distance <= REACH * rim);
    const vertex = (/** @type {number} */ k, /** @type {number} */ distance) => {
      const place = around(globe.radius, this.centre, (2 * Math.PI * k) / BEARINGS, distance);
      place.height = this.height(this.ground(k, distance), distance) - (model.rim_height / 5) * Math.max(0, (distance / rim - 1) / (REACH - 1)) ** 2;
      return globe.inSpace(place);
    };
    const points = [vertex(0, 0), ...rings.flatMap((distance) => Array.from({ length: BEARINGS }, (_, k) => vertex(k, distance)))];
    const at = (/** @type {number} */ ring, /** @type {number} */ k) => (ring < 0 ? 0 : 1 + ring * BEARINGS + (k % BEARINGS));
    const indices = rings.flatMap((_, ring) =>
      Array.from({ length: BEARINGS }, (_, k) => [at(ring - 1, k), at(ring, k + 1), at(ring, k), ...(ring ? [at(ring - 1, k), at(ring - 1, k + 1), at(ring, k + 1)] : [])]).flat(),
    );
    const values = new Float64Array(Cesium.Cartesian3.packArray(points));
    const attributes = new Cesium.GeometryAttributes();
    attributes.position = new Cesium.GeometryAttribute({ componentDatatype: Cesium.ComponentDatatype.DOUBLE, componentsPerAttribute: 3, values });
    const boundingSphere = Cesium.BoundingSphere.fromPoints(points);
    return Cesium.GeometryPipeline.computeNormal(new Cesium.Geometry({ attributes, indices: new Uint16Array(indices), boundingSphere }));
  }
}
