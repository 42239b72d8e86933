// Coats of paint over the globe's imagery. Cesium gives a globe one material, so they are joined into that.

/** @import { Scene } from "cesium" */

/** From the bottom up. */
const ORDER = /** @type {const} */ (["ejecta", "sunlight", "borders"]);

export class Paints {
  /** @type {Map<string, {code: string, uniforms?: object} | undefined>} */
  #coats = new Map();
  #scene;

  /** @param {Scene} scene */
  constructor(scene) {
    this.#scene = scene;
  }

  /**
   * Puts on a coat, or takes it off. Its GLSL sees `materialInput` and the unit vertical `up`, and calls
   * `cover(colour, alpha)`. Uniforms are vectors, which may be changed in place later.
   * @param {typeof ORDER[number]} name
   * @param {{code: string, uniforms?: object} | undefined} coat
   */
  set(name, coat) {
    if (this.#coats.get(name) === coat) return;
    this.#coats.set(name, coat);
    const coats = ORDER.flatMap((name) => this.#coats.get(name) ?? []);
    this.#scene.globe.material = coats.length ? material(coats) : undefined;
    this.#scene.requestRender();
  }

  /** @param {typeof ORDER[number]} name */
  get(name) {
    return this.#coats.get(name);
  }
}

/** @param {{code: string, uniforms?: object}[]} coats */
export function material(coats) {
  const source = `vec4 coat;
    void cover(vec3 colour, float alpha) { coat = mix(coat, vec4(colour, 1.0), alpha); }
    czm_material czm_getMaterial(czm_materialInput materialInput) {
      coat = vec4(0.0);
      vec3 up = normalize((czm_inverseView * vec4(-materialInput.positionToEyeEC, 1.0)).xyz);
      ${coats.map(({ code }) => `{ ${code} }`).join("\n")}
      czm_material material = czm_getDefaultMaterial(materialInput);
      material.diffuse = coat.rgb / max(coat.a, 1e-4);
      material.alpha = coat.a;
      return material;
    }`;
  const uniforms = Object.assign({}, ...coats.map((coat) => coat.uniforms));
  return new Cesium.Material({ fabric: { source, uniforms }, translucent: false });
}
