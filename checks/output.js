// Checks glTF output with Khronos's validator, and with three.js in headless Chromium.
//
//     node checks/output.js LUNATIN [FOLDER]
//
// FOLDER, if given, receives what the browser drew. Chromium is found on PATH, or named by CHROMIUM.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { after, test } from "node:test";

import { validateBytes } from "gltf-validator";

import { launch } from "./browser.js";

const [program, pictures] = process.argv.slice(2);
assert(program, "usage: node checks/output.js LUNATIN [FOLDER]");
const here = import.meta.dirname;
const moon = path.join(here, "../datasets/moon.tif");
const region = ["--window", "420,190,120,120"];
const folder = fs.mkdtempSync(path.join(os.tmpdir(), "lunatin-"));

function compress(name, ...flags) {
  const file = path.join(folder, name);
  const report = execFileSync(program, ["compress", moon, "--interval", "1000", "--json", "-o", file, ...flags]);
  return { bytes: fs.readFileSync(file), report: JSON.parse(report) };
}

const fromDataUrl = (url) => Buffer.from(url.split(",")[1], "base64");

const browser = await launch();
after(async () => {
  await browser.close();
  fs.rmSync(folder, { recursive: true });
});

// Every request is answered from disk, so there is no server.
const page = await browser.newPage();
const complaints = [];
page.on("pageerror", (error) => complaints.push(error.message));
page.on("console", (message) => message.type() === "error" && complaints.push(message.text()));
await page.route("**/*", (route) => {
  const name = new URL(route.request().url()).pathname;
  if (name !== "/") return route.fulfill({ path: path.join(name.endsWith(".glb") ? folder : here, name) });
  const imports = { three: "/node_modules/three/build/three.module.js", "three/addons/": "/node_modules/three/examples/jsm/" };
  const body = `<link rel="icon" href="data:,"><script type="importmap">${JSON.stringify({ imports })}</script>
    <script type="module" src="/output-page.js"></script>`;
  return route.fulfill({ contentType: "text/html", body });
});
await page.goto("http://localhost/");

async function look(name, views, lit) {
  const seen = await page.evaluate((all) => globalThis.look(...all), [`/${name}`, views, lit]);
  assert.deepEqual(complaints, []);
  if (pictures) seen.forEach(({ png }, k) => fs.writeFileSync(path.join(pictures, `${name}-${k}.png`), fromDataUrl(png)));
  return seen;
}

const [RED, GREEN, BLUE, WHITE] = [[255, 0, 0], [0, 255, 0], [0, 0, 255], [255, 255, 255]];
async function image(name, colours) {
  const file = path.join(folder, name);
  fs.writeFileSync(file, fromDataUrl(await page.evaluate((rows) => globalThis.tiles(rows), colours)));
  return file;
}
const tiles = await image("tiles.png", [["#f00", "#0f0"], ["#00f", "#fff"]]);

for (const [name, flags] of Object.entries({
  "a globe": [],
  "a globe in colour relief": ["--texture", "relief", "--exaggeration", "10"],
  "a draped globe": ["--texture", tiles],
  "a draped region": [...region, "--texture", tiles],
  ...Object.fromEntries(["grid", "map", "local", "body"].map((frame) => [`the ${frame} frame`, [...region, "--frame", frame]])),
})) {
  test(`the validator accepts ${name}`, async () => {
    const { bytes, report } = compress("valid.glb", ...flags);
    const { issues, info } = await validateBytes(new Uint8Array(bytes));
    assert.deepEqual(issues.messages.filter(({ severity }) => severity <= 1), []);
    assert.equal(info.totalTriangleCount, report.triangles_written);
    assert.equal(info.totalVertexCount, report.vertices_written);
  });
}

test("the validator notices a wrong normal", async () => {
  const { bytes } = compress("broken.glb", ...region);
  bytes.writeFloatLE(7, bytes.length - 4);
  assert((await validateBytes(new Uint8Array(bytes))).issues.numErrors > 0);
});

const NORTH = [0, 1, 0];
const fromAbove = { from: [0, 1, 0], up: [0, 0, -1] };

test("three.js draws a lit globe with no hole at the seam or the poles", async () => {
  const { report } = compress("globe.glb", "--texture", "relief", "--exaggeration", "5");
  const sides = [[1, 0, 0], [-1, 0, 0]].map((from) => ({ from, up: NORTH }));
  const poles = [[0, 1, 0], [0, -1, 0]].map((from) => ({ from, up: [1, 0, 0], zoom: 12 }));
  for (const view of await look("globe.glb", [...sides, ...poles], true)) {
    assert.deepEqual([view.triangles, view.holes], [report.triangles_written, 0]);
    assert(view.colours > 100, "the surface is not shaded");
  }
});

test("three.js sees a region from above and not from below", async () => {
  compress("region.glb", ...region, "--exaggeration", "10");
  const views = [fromAbove, { from: [0, -1, 0], up: [0, 0, 1] }, { from: [0, 1, 1.4], up: NORTH }];
  const [above, below] = await look("region.glb", views, true);
  assert.deepEqual([above.holes, below.holes], [0, 256 * 256]);
  assert(above.colours > 20, "the surface is not shaded");
});

test("a draped image lies north up and east right", async () => {
  compress("draped-region.glb", ...region, "--texture", tiles);
  assert.deepEqual((await look("draped-region.glb", [fromAbove], false))[0].quarters, [RED, GREEN, BLUE, WHITE]);

  compress("draped-globe.glb", "--texture", tiles);
  const [near] = await look("draped-globe.glb", [{ from: [1, 0, 0], up: NORTH }], false);
  assert.deepEqual(near.quarters, [RED, GREEN, BLUE, WHITE]);
});

test("the seam's own triangles show the image's two edges, not all of it again", async () => {
  compress("seam.glb", "--texture", await image("stripes.png", [["#f00", "#0f0", "#0f0", "#f00"]]));
  const [seam] = await look("seam.glb", [{ from: [-1, 0, 0], up: NORTH, zoom: 200 }], false);
  assert.deepEqual([seam.colours, seam.quarters[0]], [1, RED]);
});
