// The time control. The server works out the sky for each time, and its Sun lights the globe.

/** @import { Globe } from "./globe.js" */
/** @import { Sky } from "./heavens.js" */

import { addSwitch } from "./display.js";
import { addHeavens } from "./heavens.js";
import { element, position } from "./page.js";
import { ask, load } from "./tiles.js";

/** Degrees east of the camera at which the Sun stands in the morning. */
const MORNING = 55;
/** Seconds that a whole day takes to play. */
const PLAYED_DAY = 40;
/** For the other world's rising: the camera's height in radii, and the degrees between the limb and that world. */
const RISE = { height: 0.08, clearance: 5 };

/**
 * Slopes that face the Sun are lit until it sets behind the body, and cast no shadows. A low Sun is made brighter.
 * The night keeps a dim blue light
 * from the top left, so that its relief still shows. `sunlight.w` is what an eclipse leaves.
 */
const SUNLIGHT = `
  vec3 normal = normalize(materialInput.normalEC);
  float day = smoothstep(-0.05, 0.02, dot(up, sunlight.xyz)) * sunlight.w;
  float lit = day * max(dot(normal, czm_viewRotation * sunlight.xyz), 0.0) / pow(max(dot(up, sunlight.xyz), 0.1), 0.6);
  float night = 0.03 + 0.17 * max(dot(normal, normalize(czm_viewRotation * up + vec3(-0.9, 0.5, 0.0))), 0.0);
  cover(vec3(0.0, 0.01, 0.045) * max(1.0 - 3.0 * lit, 0.0), 1.0 - min(1.0, night + 0.84 * lit));`;

/** @param {number} time */
const iso = (time) => new Date(Math.round(time / 6e4) * 6e4).toISOString().replace(":00.000Z", "Z");

/** @param {Globe} globe */
export async function addClock(globe) {
  const { scene, camera, link } = globe;
  const world = globe.layer.name;
  if (world !== "Moon" && world !== "Earth") return;
  const other = world === "Moon" ? "Earth" : "Moon";
  const map = await (await load(`viewer/${other.toLowerCase()}.jpg`)).blob();
  // The disc is some tens of pixels wide, and a finer map would sparkle on it.
  const picture = await createImageBitmap(map, { imageOrientation: "flipY", resizeWidth: 128, resizeHeight: 64, resizeQuality: "high" });
  const draw = addHeavens(globe, await ask("stars", {}), picture);
  const [field, slider, play] = [element("time", HTMLInputElement), element("hours", HTMLInputElement), element("play")];
  const [status, coat] = [element("sky-status"), { code: SUNLIGHT, uniforms: { sunlight: new Cesium.Cartesian4() } }];
  [element("sky").hidden, element("rise").textContent] = [false, `${other}rise`];

  let /** @type {Sky | undefined} */ sky;
  let /** @type {string | undefined} */ linked;
  let [middle, latest, isSunlit, isDragging, frame] = [0, 0, true, false, 0];
  const fetchSky = (/** @type {string} */ time, isPassing = false) => /** @type {Promise<Sky>} */ (ask("sky", { world, time }, isPassing));
  const light = () => globe.paints.set("sunlight", sky && isSunlit ? coat : undefined);
  const complain = (/** @type {Error} */ error) => {
    stop();
    status.textContent = error.message;
  };

  /**
   * Shows a time. One that is only passing stays out of the link and of the offline copy.
   * @param {string} time
   */
  async function show(time, isPassing = false) {
    const mine = ++latest;
    const next = await globe.whileBusy(fetchSky(time, isPassing));
    if (mine !== latest) return;
    draw((sky = next));
    const [east, north] = sky.subsolar.map(Cesium.Math.toRadians);
    const { x, y, z } = Cesium.Cartesian3.normalize(Cesium.Cartesian3.fromArray(sky.objects[0].position), new Cesium.Cartesian3());
    Cesium.Cartesian4.fromElements(x, y, z, sky.sunlight, coat.uniforms.sunlight);
    light();
    status.textContent = `Sun over ${position({ longitude: east, latitude: north }, 2)}`;
    if (document.activeElement !== field) field.value = sky.time.slice(0, 16);
    if (isPassing) return;
    [linked, middle, slider.value] = [time, Date.parse(sky.time), "0"];
    link.update();
  }

  function stop() {
    play.ariaPressed = "false";
    cancelAnimationFrame(frame);
  }

  /** @param {string} time */
  function jump(time) {
    stop();
    return show(time).catch(complain);
  }

  /** Goes to the nearest morning under the camera. */
  async function morning() {
    const mine = ++latest;
    const from = sky ?? (await fetchSky(iso(Date.now()), true));
    while (globe.isFlying) await new Promise(requestAnimationFrame);
    const ahead = from.subsolar[0] - MORNING - Cesium.Math.toDegrees(camera.positionCartographic.longitude);
    if (mine === latest) await jump(iso(Date.parse(from.time) + 1000 * from.day * (ahead / 360 - Math.round(ahead / 360))));
  }

  /** Flies to where the other world stands just over the limb, on the side toward the Sun. */
  function rise() {
    if (!sky) return;
    const { cross, normalize, multiplyByScalar, add } = Cesium.Cartesian3;
    const vector = () => new Cesium.Cartesian3();
    const [sun, direction] = sky.objects.map((object) => normalize(Cesium.Cartesian3.fromArray(object.position), vector()));
    const up = normalize(cross(cross(direction, sun, vector()), direction, vector()), vector());
    const below = Math.acos(1 / (1 + RISE.height)) - Cesium.Math.toRadians(RISE.clearance);
    const [over, back] = [Math.cos(below), -Math.sin(below)].map((part) => part * globe.radius * (1 + RISE.height));
    const destination = add(multiplyByScalar(up, over, vector()), multiplyByScalar(direction, back, vector()), vector());
    camera.cancelFlight();
    camera.setView({ destination, orientation: { direction, up } });
  }

  /** Plays on from a time, which was shown at a moment of the page's own clock. */
  const advance = (/** @type {number} */ time, /** @type {number} */ at) => {
    frame = requestAnimationFrame(async (now) => {
      const next = time + ((sky?.day ?? 0) * Cesium.Math.clamp(now - at, 0, 500)) / PLAYED_DAY;
      const mine = frame;
      await show(iso(next), true).catch(complain);
      if (play.ariaPressed === "true" && mine === frame) advance(next, now);
    });
  };
  play.onclick = () => {
    if (!sky || play.ariaPressed === "true") return jump(sky?.time ?? iso(Date.now()));
    play.ariaPressed = "true";
    advance(Date.parse(sky.time), performance.now());
  };
  const dragged = () => iso(middle + 1000 * (sky?.day ?? 0) * slider.valueAsNumber);
  slider.oninput = async () => {
    if (isDragging) return;
    stop();
    isDragging = true;
    await show(dragged(), true).catch(complain);
    isDragging = false;
  };
  slider.onchange = () => jump(dragged());
  field.onchange = () => field.value && jump(`${field.value}Z`);
  element("now").onclick = () => jump(iso(Date.now()));
  element("morning").onclick = () => morning().catch(complain);
  element("rise").onclick = rise;

  addSwitch(globe, "sunlit", (isOn) => {
    isSunlit = isOn;
    light();
  });
  // The coat does the lighting, so Cesium's own, which follows the camera, is set to leave colours as they are.
  const darkness = scene.globe.vertexShadowDarkness;
  scene.preRender.addEventListener(() => {
    scene.globe.vertexShadowDarkness = globe.paints.get("sunlight") ? 1 : darkness;
    const { x, y, z } = coat.uniforms.sunlight;
    if (globe.paints.get("sunlight")) Cesium.Cartesian3.fromElements(-x, -y, -z, /** @type {import("cesium").DirectionalLight} */ (scene.light).direction);
  });
  link.keep("time", () => linked, (time) => {
    linked = time;
    globe.whileBusy(time ? jump(time) : morning().catch(complain));
  });
}
