// The interpreter's download.

import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";

import { holds, output, ready, run, useBrowser, visit } from "./browser.mjs";

useBrowser();

test("a host that refuses the gzipped module serves the plain one", async (context) => {
  const page = await visit(context);
  let refused = 0;
  await page.context().route("**/*.gz", (route) => route.fulfill({ status: 404, body: `refusal ${++refused}` }));
  await page.reload();
  await ready(page);
  assert.match(await run(page, "print(6 * 7);"), /^42/);
  assert.ok(refused > 0);
});

test("a download shows while it lasts, says why it failed, and can be tried again", async (context) => {
  let fail;
  const failing = new Promise((resolve) => (fail = resolve));
  const page = await visit(context, "index.html", {}, (page) => page.context().route("**/*.wasm*", (route) => failing.then(() => route.abort())));
  await holds(page, "#status", "Loading the interpreter");
  await page.keyboard.press("Control+Enter");
  await page.click("#stop");
  await holds(page, "#output", "Stopped");
  fail();
  await holds(page, "#output", "could not be downloaded");
  assert.doesNotMatch(await output(page), /memory/);
  await page.context().unrouteAll();
  assert.match(await run(page, "print(6 * 7);"), /^42/);
});

test("once loaded, it runs without the network", async (context) => {
  const page = await visit(context);
  await page.context().route("**/*", (route) => route.abort());
  for (const n of [1, 2]) assert.match(await run(page, `print(${n});`), new RegExp(`^${n}`));
});

test("it runs where workers may come only from the site", async (context) => {
  const headers = { "content-type": "text/javascript", "content-security-policy": "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'" };
  const body = fs.readFileSync(new URL("../dist/worker.js", import.meta.url));
  const page = await visit(context, "", {}, (page) => page.context().route("**/worker.js", (route) => route.fulfill({ headers, body })));
  assert.match(await run(page, "print(6 * 7);"), /^42/);
});
