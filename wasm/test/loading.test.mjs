// The interpreter's download.

import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";

import { holds, output, ready, run, useBrowser, visit } from "./browser.mjs";

useBrowser();

for (const served of ["wasm.xz", "wasm.gz", "wasm"]) {
  test(`a host that serves the module only as .${served} suffices`, async (context) => {
    const page = await visit(context);
    const asked = [];
    await page.context().route("**/*.wasm*", (route) => {
      asked.push(route.request().url());
      return asked.at(-1).endsWith(served) ? route.continue() : route.fulfill({ status: 404, body: "refusal" });
    });
    await page.reload();
    await ready(page);
    assert.match(await run(page, "print(6 * 7);"), /^42/);
    assert.ok(asked[0].endsWith(".xz") && asked.at(-1).endsWith(served), asked.join());
  });
}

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
