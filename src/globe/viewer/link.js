// The view, kept in the address after the #, so that a link restores it.

/** Parts of the view, each of which a module reads and writes as text. */
export class Link {
  /** @type {Map<string, {get: () => string | undefined, set: (value: string | undefined) => void}>} */
  #parts = new Map();
  #isRestored = false;

  constructor() {
    addEventListener("hashchange", () => this.restore());
  }

  /**
   * Adds a part. `undefined` stands for its default, which the address leaves out. `set` may be given any text.
   * @param {string} key
   * @param {() => string | undefined} get
   * @param {(value: string | undefined) => void} set
   */
  keep(key, get, set) {
    this.#parts.set(key, { get, set });
  }

  /** Call this when a part has changed. */
  update() {
    if (!this.#isRestored) return;
    const given = [...this.#parts].map(([key, { get }]) => [key, get()]).filter(([, value]) => value !== undefined);
    const text = new URLSearchParams(/** @type {string[][]} */ (given)).toString();
    history.replaceState(null, "", `#${text.replaceAll("%2C", ",").replaceAll("%3A", ":")}`);
  }

  restore() {
    const given = new URLSearchParams(location.hash.slice(1));
    this.#isRestored = false;
    this.#parts.forEach(({ set }, key) => set(given.get(key) ?? undefined));
    this.#isRestored = true;
  }
}

/**
 * A list of so many finite numbers, if that is what the text is.
 * @param {string | undefined} text
 * @param {number} count
 */
export function numbers(text, count) {
  const list = text?.split(",").map(parseFloat);
  return list?.length === count && list.every(Number.isFinite) ? list : undefined;
}
