// Starts the viewer. Each part after the globe is a function of it, in a module of its own.

import { addClock } from "./clock.js";
import { showCursor } from "./cursor.js";
import { addDisplay } from "./display.js";
import { Globe } from "./globe.js";
import { addImpacts } from "./impact.js";
import { addLight } from "./light.js";
import { addMeasuring } from "./measure.js";
import { readFeatures, showNames } from "./names.js";
import { element } from "./page.js";
import { addSearch } from "./search.js";

/** How long to wait for the service worker before going on without it, in milliseconds. */
const PATIENCE = 5000;

/** Has everything from here on kept for when the server is down, and what is already loaded too. */
async function keepOffline() {
  const workers = navigator.serviceWorker;
  if (!workers) return;
  const isFirstVisit = !workers.controller;
  const controlled = new Promise((resolve) => workers.addEventListener("controllerchange", resolve));
  const registration = await workers.register("offline.js");
  if (!isFirstVisit) return;
  // After a forced reload the worker is there already, but must be asked to take the page.
  registration.active?.postMessage("claim");
  await controlled;
  const loaded = performance.getEntriesByType("resource").map((entry) => entry.name);
  await Promise.all(["./", ...loaded].map(async (url) => (await fetch(url)).blob()));
}

function loadCesium() {
  const base = new URL(document.querySelector("meta[name=cesium]")?.getAttribute("content") ?? "", location.href).href;
  Object.assign(window, { CESIUM_BASE_URL: base });
  const advice = "Without the internet, give lunatin serve a copy with --cesium.";
  return new Promise((onload, reject) => {
    const onerror = () => reject(new Error(`CesiumJS did not load from ${base}. ${advice}`));
    document.head.append(Object.assign(document.createElement("script"), { src: `${base}Cesium.js`, onload, onerror }));
  });
}

async function start() {
  if (innerWidth < 700 || innerHeight < 480) document.querySelectorAll("details").forEach((panel) => (panel.open = false));
  // A private window may refuse the worker; the globe works without it.
  await Promise.race([keepOffline().catch(() => {}), new Promise((resolve) => setTimeout(resolve, PATIENCE))]);
  await loadCesium();
  const globe = await Globe.open();
  const features = await readFeatures(globe);
  addLight(globe);
  addDisplay(globe);
  showCursor(globe);
  showNames(globe, features);
  addSearch(globe, features, addMeasuring(globe));
  addImpacts(globe);
  await addClock(globe);
  globe.link.restore();
}

start().catch((error) => {
  Object.assign(element("failure"), { hidden: false, textContent: error.message ?? String(error) });
  throw error;
});
