// The page's elements, and numbers as it shows them.

/**
 * @template {Element} [T=HTMLElement]
 * @param {string} id
 * @param {new () => T} [_type] What the element is, for the type checker.
 */
// eslint-disable-next-line no-unused-vars
export const element = (id, _type) => /** @type {T} */ (/** @type {unknown} */ (document.getElementById(id)));

/**
 * A new element that holds plain text.
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {string} text
 */
export const textElement = (tag, text) => Object.assign(document.createElement(tag), { textContent: text });

/** @param {number} value */
export const number = (value, digits = 0) =>
  (Number(value.toFixed(digits)) + 0).toLocaleString("en", { minimumFractionDigits: digits }).replace("-", "−");

/** @param {number} metres */
export const height = (metres) => `${number(metres, Math.abs(metres) < 100 ? 1 : 0)} m`;

/** @param {number} metres */
export const distance = (metres) => (metres < 1e4 ? height(metres) : `${number(metres / 1000, metres < 1e5 ? 2 : 1)} km`);

/** @param {{longitude: number, latitude: number}} place In radians. */
export function position({ longitude, latitude }, digits = 3) {
  const degrees = (/** @type {number} */ angle) => number((Math.abs(angle) * 180) / Math.PI, digits);
  return `${degrees(latitude)}° ${latitude < 0 ? "S" : "N"}  ${degrees(longitude)}° ${longitude < 0 ? "W" : "E"}`;
}
