// The measurements themselves: lines and rays of heights, and the figures that come of them.

/** @import { Cartographic } from "cesium" */
/** @import { Globe } from "./globe.js" */

import { distance, height, number } from "./page.js";

/**
 * @typedef {object} Survey
 * @property {[string, string][]} figures The first is the answer.
 * @property {Cartographic[]} line Evenly spaced, for the profile.
 * @property {number} length Of that line on the datum, in metres.
 * @property {Cartographic[]} ring The rim or the foot.
 * @property {number[]} levels Heights to rule across the profile.
 */

const PROFILE_STEPS = 400;
const [RAYS, RAY_STEPS] = [36, 50];
/** The rim or the foot is sought between these multiples of the radius, and the floor or the summit inside them. */
const RING = [0.75, 1.25];

/**
 * The place at a bearing and a distance from another, on a sphere.
 * @param {number} radius
 * @param {Cartographic} from
 * @param {number} bearing
 * @param {number} metres
 */
export function around(radius, { longitude, latitude }, bearing, metres) {
  const { sin, cos, atan2, hypot } = Math;
  const [out, north, east] = [cos(metres / radius), sin(metres / radius) * cos(bearing), sin(metres / radius) * sin(bearing)];
  const [x, z] = [out * cos(latitude) - north * sin(latitude), out * sin(latitude) + north * cos(latitude)];
  return new Cesium.Cartographic(Cesium.Math.negativePiToPi(longitude + atan2(east, x)), atan2(z, hypot(x, east)));
}

const steps = (/** @type {number} */ count) => Array.from({ length: count + 1 }, (_, k) => k / count);

/**
 * Along the shortest way from one place to another.
 * @param {Globe} globe
 * @param {Cartographic} from
 * @param {Cartographic} to
 * @returns {Promise<Survey>}
 */
export async function profile(globe, from, to) {
  const way = new Cesium.EllipsoidGeodesic(from, to);
  const places = steps(PROFILE_STEPS).map((share) => way.interpolateUsingFraction(share));
  places.forEach((place) => (place.longitude = Cesium.Math.negativePiToPi(place.longitude)));
  const line = await globe.findHeights(places);
  const [heights, length] = [line.map((place) => place.height), way.surfaceDistance];
  const points = line.map((place) => Cesium.Cartographic.toCartesian(place));
  const walked = points.slice(1).reduce((sum, point, k) => sum + Cesium.Cartesian3.distance(point, points[k]), 0);
  const rise = heights[PROFILE_STEPS] - heights[0];
  const /** @type {Survey["figures"]} */ figures = [
    ["Distance", distance(length)],
    ["Over the ground", distance(walked)],
    ["Rise", height(rise)],
    ["Lowest", height(Math.min(...heights))],
    ["Highest", height(Math.max(...heights))],
  ];
  return { figures, line, length, ring: [], levels: [] };
}

/**
 * A crater's depth, from the mean of its rim's crest to the lowest of its floor; or the same upside down, which is a
 * mountain's height.
 * @param {Globe} globe
 * @param {Cartographic} centre
 * @param {Cartographic} edge On the rim or at the foot.
 * @param {boolean} isCrater
 * @returns {Promise<Survey>}
 */
export async function relief(globe, centre, edge, isCrater) {
  const { surfaceDistance: reach, startHeading } = new Cesium.EllipsoidGeodesic(centre, edge);
  const at = (/** @type {number} */ turn, /** @type {number} */ share) =>
    around(globe.radius, centre, startHeading + 2 * Math.PI * turn, share * RING[1] * reach);
  const rays = steps(RAYS).slice(1).map((turn) => steps(RAY_STEPS).map((share) => at(turn, share)));
  const line = steps(PROFILE_STEPS).map((share) => at(0, 2 * share - 1));
  await globe.findHeights([...rays.flat(), ...line]);

  const [sign, first] = [isCrater ? 1 : -1, Math.round((RAY_STEPS * RING[0]) / RING[1])];
  const ring = rays.map((ray) => ray.slice(first).reduce((a, b) => (sign * b.height > sign * a.height ? b : a)));
  const outer = ring.reduce((sum, place) => sum + place.height, 0) / RAYS;
  const inner = sign * Math.min(...rays.flatMap((ray) => ray.slice(0, first)).map((place) => sign * place.height));
  const width = (2 / RAYS) * ring.reduce((sum, place) => sum + new Cesium.EllipsoidGeodesic(centre, place).surfaceDistance, 0);
  const names = isCrater ? ["Depth", "Mean rim", "Floor", "Diameter"] : ["Height", "Mean foot", "Summit", "Width"];
  const values = [height(sign * (outer - inner)), height(outer), height(inner), distance(width)];
  const /** @type {Survey["figures"]} */ figures = names.map((name, k) => [name, values[k]]);
  if (isCrater) figures.push(["Depth / diameter", number((outer - inner) / width, 3)]);
  return { figures, line, length: 2 * RING[1] * reach, ring: [...ring, ring[0]], levels: [outer, inner] };
}
