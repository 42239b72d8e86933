// The scene and its camera: what every other part of the viewer builds on.

/** @import { Cartesian2, Cartesian3, Cartographic, CesiumTerrainProvider, ImageryProvider } from "cesium" */
/** @import { Layer } from "./tiles.js" */

import { Link, numbers } from "./link.js";
import { element, number } from "./page.js";
import { Paints } from "./paint.js";
import { countTiles, heightFinder, load, openImagery } from "./tiles.js";

const MOON_RADIUS = 1737400;
/** Degrees that a DEM must span for the first view to be of the whole body. */
const WIDE = 120;

export class Globe {
  link = new Link();
  #jobs = 0;

  static async open() {
    const /** @type {Layer} */ layer = await (await load("layer.json")).json();
    const [equatorial, polar] = layer.lunatin?.radii ?? [MOON_RADIUS, MOON_RADIUS];
    const ellipsoid = (Cesium.Ellipsoid.default = new Cesium.Ellipsoid(equatorial, equatorial, polar));
    countTiles(({ triangles, bytes }) => {
      element("loaded").textContent = `${number(triangles)} triangles, ${number(bytes / 1e6, 1)} MB loaded`;
    });
    const terrain = Cesium.CesiumTerrainProvider.fromUrl("./", { ellipsoid, requestVertexNormals: true });
    return new Globe(layer, await terrain, layer.lunatin?.imagery ? await openImagery(ellipsoid) : undefined);
  }

  /**
   * @param {Layer} layer
   * @param {CesiumTerrainProvider} terrain
   * @param {ImageryProvider} [imagery]
   */
  constructor(layer, terrain, imagery) {
    this.layer = layer;
    this.ellipsoid = Cesium.Ellipsoid.default;
    this.radius = this.ellipsoid.maximumRadius;
    /** Gives places their true heights, from the deepest tiles. */
    this.findHeights = heightFinder(terrain);
    this.widget = new Cesium.CesiumWidget("globe", {
      baseLayer: imagery ? new Cesium.ImageryLayer(imagery) : false,
      terrainProvider: terrain,
      skyBox: false,
      skyAtmosphere: false,
      scene3DOnly: true,
      orderIndependentTranslucency: false,
      requestRenderMode: true,
      maximumRenderTimeChange: Infinity,
      useBrowserRecommendedResolution: false,
      creditContainer: document.createElement("div"),
      creditViewport: document.createElement("div"),
    });
    const scene = (this.scene = this.widget.scene);
    const camera = (this.camera = scene.camera);
    this.paints = new Paints(scene);
    document.title = `${layer.name ?? "Terrain"} · lunatin`;
    scene.backgroundColor = Cesium.Color.fromCssColorString("#05060a");
    scene.fog.enabled = scene.globe.showGroundAtmosphere = false;
    scene.globe.baseColor = Cesium.Color.fromCssColorString("#a9a7a2");
    scene.globe.depthTestAgainstTerrain = true;
    scene.globe.tileCacheSize = 400;
    scene.screenSpaceCameraController.maximumZoomDistance = 20 * this.radius;
    // With the server down, a tile that was never visited is made from its parent.
    terrain.errorEvent.addEventListener(() => {});

    this.isFlying = false;
    scene.postRender.addEventListener(() => this.#showBusy());
    scene.globe.tileLoadProgressEvent.addEventListener(() => scene.requestRender());
    camera.moveEnd.addEventListener(() => this.link.update());
    this.link.keep("view", () => this.#view(), (text) => this.#setView(text));
    element("home").onclick = () => this.flyTo(...this.#home());
  }

  #showBusy() {
    document.body.ariaBusy = String(this.isFlying || this.#jobs > 0 || !this.scene.globe.tilesLoaded);
  }

  /**
   * Shows the page as busy until some work is done.
   * @template T
   * @param {Promise<T>} work
   */
  whileBusy(work) {
    this.#jobs++;
    this.#showBusy();
    return work.finally(() => {
      this.#jobs--;
      this.scene.requestRender();
    });
  }

  /** The camera's longitude, latitude, height, heading and pitch. */
  #view() {
    const { positionCartographic: place, heading, pitch } = this.camera;
    const degrees = (/** @type {number} */ angle, digits = 6) => Number(Cesium.Math.toDegrees(angle).toFixed(digits));
    return [degrees(place.longitude), degrees(place.latitude), place.height.toFixed(1), degrees(heading, 3), degrees(pitch, 3)].join();
  }

  /** @param {string} [text] */
  #setView(text) {
    const view = numbers(text, 5);
    if (!view || Math.abs(view[1]) > 90 || view[2] < -this.radius / 2 || view[2] > 1000 * this.radius) {
      this.flyTo(...this.#home(), 0);
      return;
    }
    const [heading, pitch] = view.slice(3).map(Cesium.Math.toRadians);
    this.camera.cancelFlight();
    this.camera.setView({ destination: Cesium.Cartesian3.fromDegrees(view[0], view[1], view[2]), orientation: { heading, pitch, roll: 0 } });
  }

  /**
   * The middle and the size of the widest DEM.
   * @returns {[Cartographic, number]}
   */
  #home() {
    const extents = this.layer.lunatin?.extents ?? [[-180, -90, 180, 90]];
    const [west, south, east, north] = extents.reduce((a, b) => (b[3] - b[1] > a[3] - a[1] ? b : a));
    if (north - south > WIDE) return [Cesium.Cartographic.fromDegrees(-10, 10), Infinity];
    const isCap = east - west > 359 && Math.max(north, -south) > 89;
    const latitude = isCap ? 89.99 * Math.sign(north + south) : (south + north) / 2;
    const degrees = Math.max((isCap ? 1.4 : 1) * (north - south), (east - west) * Math.cos(Cesium.Math.toRadians(latitude)));
    return [Cesium.Cartographic.fromDegrees((west + east) / 2, latitude), 0.6 * this.radius * Cesium.Math.toRadians(degrees)];
  }

  /**
   * Flies to look at something: from straight above if it is large, and from the south if it is small.
   * @param {Cartographic} place
   * @param {number} size In metres.
   * @param {number} [duration] In seconds.
   */
  async flyTo(place, size, duration = matchMedia("(prefers-reduced-motion)").matches ? 0 : 2.5) {
    this.camera.cancelFlight();
    this.isFlying = true;
    this.#showBusy();
    const [target] = size > this.radius ? [place] : await this.findHeights([place.clone()]).catch(() => [place]);
    const { clientWidth, clientHeight } = this.scene.canvas;
    const shape = Math.max(clientWidth / clientHeight, clientHeight / clientWidth);
    const range = Math.min(1.45 * size * shape, this.radius * (1.15 * Math.hypot(1, Math.sqrt(3) * shape) - 1));
    const pitch = -Cesium.Math.toRadians(Math.min(90, 36 + (50 * range) / this.radius));
    const land = () => {
      this.isFlying = false;
      this.scene.requestRender();
    };
    const offset = new Cesium.HeadingPitchRange(0, pitch, range);
    this.camera.flyToBoundingSphere(new Cesium.BoundingSphere(this.inSpace(target), 1), { offset, duration, complete: land, cancel: land });
  }

  /**
   * Where a place with a true height is drawn.
   * @param {Cartographic} place
   */
  inSpace({ longitude, latitude, height }) {
    return Cesium.Cartesian3.fromRadians(longitude, latitude, height * this.scene.verticalExaggeration);
  }

  /**
   * Where a point is in the window, unless the body hides it or it is behind the camera.
   * @param {Cartesian3} point
   */
  onScreen(point) {
    const { dot, magnitude, subtract } = Cesium.Cartesian3;
    const toCamera = subtract(this.camera.positionWC, point, new Cesium.Cartesian3());
    // Mountains show from a little beyond the horizon, and a camera in a crater looks up at its rim.
    const isNear = magnitude(toCamera) < 0.05 * this.radius;
    if (!isNear && dot(toCamera, point) < -0.03 * magnitude(toCamera) * magnitude(point)) return undefined;
    return dot(toCamera, this.camera.directionWC) < 0 ? this.scene.cartesianToCanvasCoordinates(point) : undefined;
  }

  /**
   * The place that is drawn at a pixel, with the exaggeration taken out of its height.
   * @param {Cartesian2} pixel
   */
  pick(pixel) {
    const ray = this.camera.getPickRay(pixel);
    const point = ray && this.scene.globe.pick(ray, this.scene);
    const place = point && Cesium.Cartographic.fromCartesian(point);
    if (place) place.height /= this.scene.verticalExaggeration;
    return place;
  }
}
