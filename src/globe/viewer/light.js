// A light that follows the camera, so that relief shows wherever one looks.

/** @import { Globe } from "./globe.js" */

/** The light's elevation under the camera, in degrees: near the ground, and from a radius or more above it. */
const ELEVATIONS = [32, 56];

/** @param {Globe} globe */
export function addLight({ scene, camera, radius }) {
  const { add, cross, multiplyByScalar, normalize } = Cesium.Cartesian3;
  const vector = () => new Cesium.Cartesian3();
  const light = new Cesium.DirectionalLight({ direction: Cesium.Cartesian3.UNIT_X.clone(), intensity: 1 });
  scene.light = light;
  scene.globe.enableLighting = true;
  scene.globe.vertexShadowDarkness = 0.16;
  scene.preRender.addEventListener(() => {
    const share = Cesium.Math.clamp(camera.positionCartographic.height / radius, 0, 1);
    const elevation = Cesium.Math.toRadians(Cesium.Math.lerp(ELEVATIONS[0], ELEVATIONS[1], share));
    const up = normalize(camera.positionWC, vector());
    const ahead = cross(up, camera.rightWC, vector());
    // It comes from the top left of the screen, as on a map.
    const parts = [
      multiplyByScalar(up, -Math.sin(elevation), vector()),
      multiplyByScalar(camera.rightWC, 0.88 * Math.cos(elevation), vector()),
      multiplyByScalar(ahead, -0.47 * Math.cos(elevation), vector()),
    ];
    normalize(parts.reduce((sum, part) => add(sum, part, sum)), light.direction);
    scene.globe.lambertDiffuseMultiplier = 0.7 / Math.sin(elevation);
  });
}
