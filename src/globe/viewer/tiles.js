// The pyramid, as CesiumJS's providers of terrain and imagery.

/** @import { Cartographic, CesiumTerrainProvider, Ellipsoid, Resource, TerrainData } from "cesium" */

/**
 * A `layer.json`. One from another tiler has no `lunatin`.
 * @typedef {object} Layer
 * @property {string} name
 * @property {string} version
 * @property {string[]} tiles
 * @property {{startX: number, startY: number, endX: number, endY: number}[][]} available
 * @property {{radii: number[], heights: number[], extents: number[][], imagery: boolean}} [lunatin]
 */

/** Terrain tiles that are kept for looking up heights. */
const KEPT_TILES = 64;
const HEADER_BYTES = 88;

/** @param {string} url */
export async function load(url) {
  const response = await fetch(url).catch(() => undefined);
  if (!response?.ok) throw new Error(`${url} did not load. Is the server running?`);
  return response;
}

/**
 * Puts a question to one of the server's models. A passing answer is not kept for when the server is down.
 * @param {"sky" | "stars" | "impact"} model
 * @param {Record<string, string>} question
 */
export async function ask(model, question, isPassing = false) {
  const url = `viewer/${model}.json?${new URLSearchParams(question)}`;
  const response = await fetch(url, { cache: isPassing ? "no-store" : "default" }).catch(() => undefined);
  if (response?.ok) return response.json();
  throw new Error(response?.status === 400 ? `Sorry: ${await response.text()}.` : "No answer came. Is the server running?");
}

/** @param {Ellipsoid} ellipsoid */
export async function openImagery(ellipsoid) {
  const /** @type {Layer} */ layer = await (await load("imagery/layer.json")).json();
  const url = `imagery/${layer.tiles[0]}`;
  const provider = new Cesium.UrlTemplateImageryProvider({
    url,
    tilingScheme: new Cesium.GeographicTilingScheme({ ellipsoid }),
    maximumLevel: layer.available.length - 1,
    hasAlphaChannel: false,
  });
  // Where a tile fails, Cesium stretches its parent, and says nothing if someone listens for the error.
  provider.errorEvent.addEventListener(() => {});
  provider.requestImage = (x, fromTop, z, request) => {
    const y = 2 ** z - 1 - fromTop;
    const exists = layer.available[z].some((r) => r.startX <= x && x <= r.endX && r.startY <= y && y <= r.endY);
    if (!exists) return Promise.reject(new Error("no finer imagery here"));
    const tile = new Cesium.Resource({ url, request, templateValues: { x, y, z, version: layer.version } });
    return tile.fetchBlob()?.then((blob) => createImageBitmap(blob, { imageOrientation: "flipY" }));
  };
  return provider;
}

/**
 * Tells `report` the totals each time that a tile arrives for the first time.
 * @param {(totals: {triangles: number, bytes: number}) => void} report
 */
export function countTiles(report) {
  const [seen, totals, { fetch }] = [new Set(), { triangles: 0, bytes: 0 }, Cesium.Resource.prototype];
  /** @this {Resource} */
  Cesium.Resource.prototype.fetch = function (/** @type {object | undefined} */ options) {
    const { url } = this;
    return fetch.call(this, options)?.then((/** @type {ArrayBuffer | Blob} */ tile) => {
      if (!/\d\.(terrain|png)/.test(url) || seen.has(url)) return tile;
      seen.add(url);
      totals.bytes += tile instanceof Blob ? tile.size : tile.byteLength;
      totals.triangles += tile instanceof Blob ? 0 : triangleCount(new DataView(tile));
      report(totals);
      return tile;
    });
  };
}

/** @param {DataView} tile */
function triangleCount(tile) {
  const vertices = tile.getUint32(HEADER_BYTES, true);
  const width = vertices > 65536 ? 4 : 2;
  return tile.getUint32(Math.ceil((HEADER_BYTES + 4 + 6 * vertices) / width) * width, true);
}

/**
 * A function that gives places their heights on the deepest tiles, whatever is being drawn.
 * @param {CesiumTerrainProvider} terrain
 */
export function heightFinder(terrain) {
  const /** @type {Map<string, Promise<TerrainData> | undefined>} */ kept = new Map();
  /** @type {CesiumTerrainProvider["requestTileGeometry"]} */
  const requestTileGeometry = (x, y, level) => {
    const key = `${x}_${y}_${level}`;
    const tile = kept.get(key) ?? terrain.requestTileGeometry(x, y, level);
    kept.delete(key);
    if (tile) kept.set(key, tile);
    tile?.catch(() => kept.delete(key));
    if (kept.size > KEPT_TILES) kept.delete([...kept.keys()][0]);
    return tile;
  };
  const cached = Object.assign(Object.create(terrain), { requestTileGeometry });
  return (/** @type {Cartographic[]} */ places) => Cesium.sampleTerrainMostDetailed(cached, places, true);
}
