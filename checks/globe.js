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
  return colour({ x: WIDTH / 2 - 100, y: HEIGHT / 2 - 160, width: 200, height: 200 });
}

/** The mean colour of a part of the window. */
async function colour(clip) {
  const input = await page.screenshot({ clip });
  execFileSync("gdal_translate", ["-q", "-of", "PNM", "-outsize", 1, 1, "-r", "average", "/vsistdin/", path.join(folder, "mean.ppm")], { input });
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

const lunatin = (...words) => JSON.parse(execFileSync(program, [...words, "--json"]));
const go = (link) => page.evaluate((link) => (globalThis.location.hash = link), link);

/** Waits for the tiles, and returns the brightness of a small square at each offset from the window's middle. */
async function brightness(name, side, ...offsets) {
  await settle(name);
  const levels = [];
  for (const [x, y] of offsets) {
    levels.push(Math.max(...(await colour({ x: (WIDTH - side) / 2 + x, y: (HEIGHT - side) / 2 + y, width: side, height: side }))));
  }
  return levels;
}

test("the time control moves the Sun as `lunatin sky` says", async () => {
  for (const [time, side] of [["2026-03-26T12:00", 1], ["2026-04-11T00:00", -1]]) {
    await page.fill("#time", time);
    const [lit, dark] = await brightness(`quarter${side}`, 30, [110 * side, 0], [-110 * side, 0]);
    assert(lit > 1.5 * dark, `${lit} against ${dark}`);
    const [, longitude] = numbersIn(await page.textContent("#sky-status"));
    near(side * longitude, lunatin("sky", "--lat=0", "--lon=0", "--time", time).subsolar_longitude, 0.01);
  }
  await page.click("#play");
  await page.waitForFunction(() => globalThis.document.getElementById("time").value > "2026-04-11T06");
  await page.click("#play");
  await page.waitForURL((link) => link.hash.split("time=")[1] > "2026-04-11T06");
});

test("the Sun, Earth, Venus and Sirius stand where the ephemeris puts them", async () => {
  const time = "2026-04-13T13:00Z";
  const sky = lunatin("sky", "--lat=-20", "--lon=-60", "--height=50000", "--time", time);
  const views = ["sun", "earth", "venus"].map((name) => [name, `-60,-20,50000,${sky[name].azimuth},${sky[name].elevation}`]);
  const { from_celestial: columns } = await (await fetch(`${url}viewer/sky.json?world=moon&time=${time}`)).json();
  const [ascension, declination] = [101.287 * RADIANS, -16.716 * RADIANS];
  const sirius = [Math.cos(ascension) * Math.cos(declination), Math.sin(ascension) * Math.cos(declination), Math.sin(declination)];
  const [x, y, z] = [0, 1, 2].map((k) => sirius.reduce((sum, part, axis) => sum + part * columns[axis][k], 0));
  views.push(["sirius", `${Math.atan2(y, x) / RADIANS},${Math.asin(z) / RADIANS},50000,0,89.99`]);
  for (const [name, view] of views) {
    await go(`view=${view}&time=${time}`);
    const [on, beside] = await brightness(name, 2, [0, 0], [-25, 0]);
    assert(on > 80 && beside < 40, `${name}: ${on} against ${beside}`);
  }
  // The Sahara is under the Moon, and half a day earlier the Pacific was.
  for (const [when, isLand] of [["2026-04-18T12:00Z", true], ["2026-04-17T23:00Z", false]]) {
    await go(`time=${when}`);
    await settle("new-moon");
    await page.click("#rise");
    await settle(`earthrise-${isLand}`);
    const [red, , blue] = await colour({ x: WIDTH / 2 - 1, y: HEIGHT / 2 - 1, width: 2, height: 2 });
    assert.equal(red > blue, isLand, `${when}: ${red} and ${blue}`);
  }
});

test("an impact digs the crater that `lunatin impact` does, in the page alone", async () => {
  const files = () => fs.readdirSync(tiles, { recursive: true }).map((name) => [name, fs.statSync(path.join(tiles, name)).mtimeMs]);
  const before = files();
  await go("view=-20,3,300000,0,-90");
  await page.click("#impact summary");
  await settle("target");
  await page.click("#aim");
  await page.mouse.click(WIDTH / 2, HEIGHT / 2);
  const [sunward, shaded] = await brightness("impact", 8, [-85, 0], [85, 0]);
  assert(sunward > shaded + 30, `the walls are ${sunward} and ${shaded}`);
  const crater = lunatin("impact", fine, "--lat=3", "--lon=-20", "--diameter=5000", "--speed=20000", "-o", path.join(folder, "struck.tif"));
  const [width, depth] = numbersIn(await page.textContent("#impact-status"));
  near(1000 * width, crater.crater_diameter, 10);
  near(depth, crater.crater_depth, 1);
  near((await point(WIDTH / 2 - 35, HEIGHT / 2))[2], crater.ground_level + crater.rim_height - crater.crater_depth, MAX_ERROR);
  await page.fill("#growth", "0");
  const [longitude, latitude, height] = await point(WIDTH / 2 - 34, HEIGHT / 2);
  near(height, demHeight(longitude, latitude), 2 * MAX_ERROR);
  await page.click("#heal");
  await page.click("#impact summary");
  assert.deepEqual(files(), before);
});

test("the models refuse what is too large or makes no sense", async () => {
  const blow = "viewer/impact.json?body=Moon&speed=20000&angle=45&density=3000&target=basalt&scaling=collins&diameter=";
  for (const [question, cause] of [
    [`${blow}500000`, /the globe shows/],
    [`${blow}NaN`, /diameter/],
    [blow + "1".repeat(3000), /2000 bytes/],
    ["viewer/sky.json?world=Moon&time=2200-01-01", /1900 to 2099/],
    ["viewer/sky.json", /missing/],
  ]) {
    const response = await fetch(url + question);
    assert.equal(response.status, 400);
    assert.match(await response.text(), cause);
  }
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
