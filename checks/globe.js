// Drives the globe in headless Chromium with npm's CesiumJS, from the bundled DEM. The tests share one page, in order.
//
//     node checks/globe.js LUNATIN [FOLDER]
//
// FOLDER, if given, receives screenshots.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { after, afterEach, test } from "node:test";

import { launch } from "./browser.js";

const [program, pictures] = process.argv.slice(2);
assert(program, "usage: node checks/globe.js LUNATIN [FOLDER]");
const here = import.meta.dirname;
const moon = path.join(here, "../datasets/moon.tif");
const folder = fs.mkdtempSync(path.join(os.tmpdir(), "lunatin-"));
const tiles = path.join(folder, "tiles");
const [MAX_ERROR, RADIUS, RADIANS] = [100, 1737400, Math.PI / 180];
const COPERNICUS = { longitude: -20.0786, latitude: 9.6209, diameter: 96070 };
const [WIDTH, HEIGHT] = [800, 500];

// The DEM as GDAL reads it.
execFileSync("gdal_translate", ["-q", "-of", "ENVI", "-ot", "Float32", moon, path.join(folder, "moon.raw")]);
const samples = new Float32Array(new Uint8Array(fs.readFileSync(path.join(folder, "moon.raw"))).buffer);
function demHeight(longitude, latitude) {
  const [x, y] = [longitude + 180, 90 - latitude].map((degrees) => (degrees * 1024) / 360 - 0.5);
  const row = (k) => samples[k * 1024 + Math.floor(x)] * (1 - (x % 1)) + samples[k * 1024 + Math.floor(x) + 1] * (x % 1);
  return 0.5 * (row(Math.floor(y)) * (1 - (y % 1)) + row(Math.floor(y) + 1) * (y % 1));
}

// Tiles stay small for a renderer with no GPU: the crater's surroundings are fine, and the rest is coarse.
const [coarse, fine] = ["coarse.tif", "fine.tif"].map((name) => path.join(folder, name));
execFileSync("gdal_translate", ["-q", "-outsize", "128", "64", "-r", "average", moon, coarse]);
execFileSync("gdal_translate", ["-q", "-srcwin", "420", "195", "70", "70", moon, fine]);
execFileSync(program, ["tile", coarse, fine, "--max-error", MAX_ERROR, "-o", tiles]);
const flags = ["--port", 0, "--json", "--cesium", path.join(here, "node_modules/cesium")];
const server = spawn(program, ["serve", tiles, ...flags], { stdio: ["ignore", "pipe", "inherit"] });
const { url } = JSON.parse((await once(server.stdout, "data"))[0]);

const browser = await launch();
const page = await browser.newPage({ viewport: { width: WIDTH, height: HEIGHT }, reducedMotion: "reduce" });
page.setDefaultTimeout(300_000);
const complaints = [];
page.on("pageerror", (error) => complaints.push(error.message));
page.on("console", (message) => message.type() === "error" && complaints.push(message.text()));
page.on("request", (request) => /^http/.test(request.url()) && !request.url().startsWith(url) && complaints.push(request.url()));
afterEach(() => assert.deepEqual(complaints.splice(0), []));
after(async () => {
  server.kill();
  await browser.close();
  fs.rmSync(folder, { recursive: true });
});

const near = (found, expected, tolerance) => assert(Math.abs(found - expected) <= tolerance, `${found} is not ${expected}`);
const numbersIn = (text) => text.replaceAll(",", "").replaceAll("−", "-").match(/-?\d[\d.]*/g).map(Number);
const labels = () => page.locator("#labels span").allTextContents();
const figure = async (name) => numbersIn(await page.locator(`dt:text-is("${name}") + dd`).textContent())[0];

/** Waits for the tiles, and returns the mean colour of the middle of the window. */
async function settle(name) {
  await page.evaluate(() => new Promise((resolve) => globalThis.requestAnimationFrame(() => setTimeout(resolve))));
  await page.waitForSelector("body[aria-busy=false]", { state: "attached" });
  if (pictures) await page.screenshot({ path: path.join(pictures, `${name}.png`) });
  const png = await page.screenshot({ clip: { x: WIDTH / 2 - 100, y: HEIGHT / 2 - 160, width: 200, height: 200 } });
  const bands = execFileSync("gdal_translate", ["-q", "-of", "PNM", "-outsize", 1, 1, "-r", "average", "/vsistdin/", path.join(folder, "mean.ppm")], { input: png });
  assert.equal(bands.length, 0);
  return [...fs.readFileSync(path.join(folder, "mean.ppm")).subarray(-3)];
}

/** Points at a pixel, and returns the longitude, latitude and height that the page then shows. */
async function point(x, y) {
  await page.mouse.move(x, y);
  await page.waitForSelector("#cursor:not(:empty):not(:has-text('≈'))");
  const text = await page.textContent("#cursor");
  const [latitude, longitude, height] = numbersIn(text);
  return [text.includes("W") ? -longitude : longitude, text.includes("S") ? -latitude : latitude, height];
}

test("the globe loads, with the large names only", async () => {
  await page.goto(url);
  assert(Math.min(...(await settle("orbit"))) > 40, "the globe is not drawn");
  assert((await labels()).includes("Mare Imbrium") && !(await labels()).includes("Copernicus"));
  // Both roots are always loaded, and nothing twice.
  const files = fs.readdirSync(tiles, { recursive: true }).filter((name) => /\.(terrain|png)$/.test(name));
  const megabytes = (names) => names.reduce((sum, name) => sum + fs.statSync(path.join(tiles, name)).size, 0) / 1e6;
  const [triangles, loaded] = numbersIn(await page.textContent("#loaded"));
  assert(triangles > 10_000 && loaded >= megabytes(files.filter((name) => name.startsWith("0"))) - 0.05 && loaded <= megabytes(files) + 0.05);
});

test("search flies to Copernicus, and the cursor reads the DEM's height", async () => {
  await page.fill("#query", "copernicus");
  await page.press("#query", "Enter");
  await settle("copernicus");
  assert((await labels()).includes("Copernicus"));
  const [longitude, latitude, height] = await point(WIDTH / 2, HEIGHT / 2);
  near(longitude, COPERNICUS.longitude, 0.05);
  near(latitude, COPERNICUS.latitude, 0.05);
  near(height, demHeight(longitude, latitude), 2 * MAX_ERROR);
});

test("two clicks give the distance and the rise", async () => {
  await page.click("#tools [value=profile]");
  const ends = [];
  for (const x of [WIDTH / 2, WIDTH / 2 - 110]) {
    ends.push(await point(x, HEIGHT / 2));
    await page.mouse.click(x, HEIGHT / 2);
  }
  const [east, north, rise] = [0, 1, 2].map((k) => ends[1][k] - ends[0][k]);
  near(await figure("Distance"), (Math.hypot(east * Math.cos(ends[0][1] * RADIANS), north) * RADIANS * RADIUS) / 1000, 0.1);
  near(await figure("Rise"), rise, 2);
  assert((await page.getAttribute("#chart .ground", "d")).split("L").length > 100);
});

test("the depth of Copernicus agrees with the DEM", async (context) => {
  const { longitude, latitude, diameter } = COPERNICUS;
  const ray = (bearing, from, to) =>
    Array.from({ length: 101 }, (_, k) => {
      const degrees = ((from + ((to - from) * k) / 100) * diameter) / 2 / RADIUS / RADIANS;
      return demHeight(longitude + (degrees * Math.sin(bearing)) / Math.cos(latitude * RADIANS), latitude + degrees * Math.cos(bearing));
    });
  const bearings = Array.from({ length: 360 }, (_, degrees) => degrees * RADIANS);
  const rim = bearings.reduce((sum, bearing) => sum + Math.max(...ray(bearing, 0.75, 1.25)), 0) / 360;
  const floor = Math.min(...bearings.map((bearing) => Math.min(...ray(bearing, 0, 0.75))));
  await page.click("#feature-measure");
  context.diagnostic(`${await figure("Depth")} m on the globe, ${Math.round(rim - floor)} m in the DEM`);
  near(await figure("Depth"), rim - floor, 2 * MAX_ERROR);
});

let view;
test("wireframe, exaggeration and tile borders change the picture", async () => {
  const plain = await settle("depth");
  await page.check("#wireframe");
  assert((await settle("wireframe"))[1] < plain[1] / 2);
  await page.uncheck("#wireframe");
  const rim = await page.getAttribute("#marks", "d");
  await page.fill("#exaggeration", "3");
  await page.check("#borders");
  view = await settle("exaggerated");
  assert.notEqual(await page.getAttribute("#marks", "d"), rim);
});

test("with the server down, the link still restores the view", async () => {
  await page.waitForURL(/view=-20/);
  const [link, depth, place] = [page.url(), await figure("Depth"), await point(300, 150)];
  server.kill();
  await once(server, "exit");
  await page.goto("about:blank");
  await page.goto(link);
  await figure("Depth");
  (await settle("offline")).forEach((channel, k) => near(channel, view[k], 3));
  (await point(300, 150)).forEach((value, k) => near(value, place[k], [0.002, 0.002, 2][k]));
  assert.deepEqual([await figure("Depth"), await page.isChecked("#borders"), await page.inputValue("#exaggeration")], [depth, true, "3"]);
});
