// The service worker. It keeps what the viewer has loaded, so that places already visited work with the server down.

const worker = /** @type {any} */ (self);
const scope = worker.registration.scope;
const opened = caches.open(`lunatin ${scope}`);
/** The viewer's own addresses. Another program may have this port later, and its pages are left alone. */
const OURS = /^($|viewer\/|cesium\/|imagery\/|layer\.json$|\d+\/\d+\/\d+\.terrain)/;

worker.addEventListener("install", () => worker.skipWaiting());
for (const name of ["activate", "message"]) {
  worker.addEventListener(name, (/** @type {any} */ event) => event.waitUntil(worker.clients.claim()));
}

worker.addEventListener("fetch", (/** @type {any} */ event) => {
  const url = event.request.url.split("#")[0];
  const isOurs = url.startsWith(scope) ? OURS.test(url.slice(scope.length)) : url.includes("/Build/Cesium/");
  if (isOurs && event.request.method === "GET" && event.request.cache !== "no-store") event.respondWith(answer(event, url));
});

/**
 * The server's answer, or the last one that it gave. The browser's own cache spares it the tiles that it has sent.
 * @param {{request: Request, waitUntil: (work: Promise<unknown>) => void}} event
 * @param {string} url
 */
async function answer(event, url) {
  const cache = await opened;
  const response = await fetch(event.request).catch(() => Response.error());
  if (response.type === "error" || response.status >= 500) {
    return (await cache.match(url, { ignoreVary: true })) ?? response;
  }
  // A full disk only means that this file is not kept.
  if (response.ok || response.type === "opaque") event.waitUntil(keep(cache, url, response.clone()).catch(() => {}));
  return response;
}

/**
 * @param {Cache} cache
 * @param {string} url
 * @param {Response} response
 */
async function keep(cache, url, response) {
  const [before, etag] = [await cache.match(url, { ignoreVary: true }), response.headers.get("ETag")];
  if (etag && before?.headers.get("ETag") === etag) return response.body?.cancel();
  if (before && url === `${scope}layer.json`) {
    const { version } = await response.clone().json();
    const isStale = (/** @type {Request} */ key) => (new URL(key.url).searchParams.get("v") ?? version) !== version;
    await Promise.all((await cache.keys()).filter(isStale).map((key) => cache.delete(key)));
  }
  return cache.put(url, response);
}
