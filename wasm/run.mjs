// Runs a script on the playground's module, once wasm/build.sh has built it: node wasm/run.mjs FILE [--name value ...]

import fs from "node:fs";

import { hasStack } from "./web/worker/stack.mjs";

const [file, ...options] = process.argv.slice(2);
const modulePath = new URL("pkg/mindtorch_bg.wasm", import.meta.url);
if (file === undefined || !fs.existsSync(modulePath)) {
  console.error(file === undefined ? "usage: node wasm/run.mjs FILE [--name value ...]" : "run wasm/build.sh first");
  process.exit(2);
}

/**
 * Blocks until it is written: a running script never returns to the event loop.
 * @param {1 | 2} stream
 * @param {string} text
 */
function write(stream, text) {
  for (let rest = Buffer.from(text); rest.length > 0; ) {
    try {
      rest = rest.subarray(fs.writeSync(stream, rest));
    } catch (problem) {
      const { code } = /** @type {NodeJS.ErrnoException} */ (problem);
      if (code === "EPIPE") process.exit(0);
      if (code !== "EAGAIN") throw problem;
    }
  }
}

/** @param {string} path */
const entry = (path) => fs.statSync(path, { throwIfNoEntry: false });

/** @type {import("./pkg/mindtorch.js").Host} */
const host = {
  print: (text) => write(1, text),
  warn: (text) => write(2, `warning: ${text}\n`),
  picture: (_svg, text) => write(1, text),
  progress(label, _share, details, isFinished) {
    if (isFinished) write(2, `${label} ${details}\n`.trimStart());
  },
  read: (path) => (entry(path) ? fs.readFileSync(path) : undefined),
  write(path, content) {
    const draft = `${path}.${process.pid}.partial`;
    try {
      fs.writeFileSync(draft, content, { flush: true });
      fs.renameSync(draft, path);
    } finally {
      fs.rmSync(draft, { force: true });
    }
  },
  append: (path, content) => fs.appendFileSync(path, content),
  remove: (path) => fs.rmSync(path),
  rename: (from, to) => fs.renameSync(from, to),
  createFolder: (path) => void fs.mkdirSync(path, { recursive: true }),
  removeFolder: (path) => fs.rmdirSync(path),
  list: (path) => (entry(path)?.isDirectory() ? fs.readdirSync(path) : undefined),
  has: (path) => fs.existsSync(path),
  hasStack,
};

const { initSync, Session } = await import("./pkg/mindtorch.js");
initSync({ module: fs.readFileSync(modulePath) });
const failure = new Session(host, options).runFile(file);
if (failure?.report) write(2, `error: ${failure.report}\n`);
process.exit(failure?.status ?? 0);
