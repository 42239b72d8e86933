// Headless Chromium, found on PATH or named by CHROMIUM. It can reach nothing but this machine.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";

import { chromium } from "playwright-core";

export function launch() {
  const onPath = process.env.PATH.split(path.delimiter).flatMap((directory) =>
    ["chromium", "chromium-browser", "google-chrome"].map((name) => path.join(directory, name)),
  );
  const executablePath = process.env.CHROMIUM ?? onPath.find((file) => fs.existsSync(file));
  assert(executablePath, "Chromium is not on PATH; set CHROMIUM");
  const args = ["--enable-unsafe-swiftshader", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"];
  return chromium.launch({ executablePath, args });
}
