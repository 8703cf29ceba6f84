// The main path in Firefox. Puppeteer drives it, since Playwright needs a newer one than the extended support release.

import assert from "node:assert/strict";
import { test } from "node:test";

import puppeteer from "puppeteer-core";

import { PATIENCE_MS, serve } from "./server.mjs";

test("in Firefox: a lesson, a long run, Stop, a reload and a deep recursion", async (context) => {
  const server = await serve();
  context.after(server.close);
  const executablePath = process.env.FIREFOX ?? "/usr/bin/firefox-esr";
  const browser = await puppeteer.launch({ browser: "firefox", executablePath, timeout: PATIENCE_MS });
  context.after(() => browser.close());
  const [page, problems] = [await browser.newPage(), []];
  page.setDefaultTimeout(PATIENCE_MS);
  page.on("pageerror", (error) => problems.push(error.message));

  const textOf = (selector) => page.$eval(selector, (found) => found.textContent);
  // Polled from here, since the page's security policy forbids the `eval` that Puppeteer's own waiting uses.
  async function until(selector) {
    for (const start = Date.now(); !(await page.evaluate((selector) => !!document.querySelector(selector), selector)); ) {
      assert.ok(Date.now() - start < PATIENCE_MS, `${selector} did not appear: ${await textOf("#output")}`);
      await new Promise((resolve) => setTimeout(resolve, 100));
    }
  }
  const ready = () => until("#run:enabled");
  async function control(key) {
    await page.keyboard.down("Control");
    await page.keyboard.press(key);
    await page.keyboard.up("Control");
  }
  async function enter(line) {
    await page.$eval("#prompt", (prompt, line) => (prompt.focus(), (prompt.value = line)), line);
    await page.keyboard.press("Enter");
    await ready();
    return textOf("#output > :last-child");
  }

  await page.setViewport({ width: 1280, height: 800 });
  await page.goto(server.site);
  await ready();
  await page.click("#run");
  await ready();
  assert.match(await textOf("#output"), /do not broadcast/);
  assert.ok(await page.$eval("#output img", (image) => image.decode().then(() => image.width > 50)));

  const script = 'torch.save(torch.ones(3), "kept.pt"); loop { plot(torch.rand(100)); }';
  await page.click(".cm-content");
  await control("a");
  await page.keyboard.type(script);
  await control("Enter");
  await until("#files li");
  // On a busy machine, notes of what was left out come between the pictures.
  await until("#output img ~ img ~ img ~ img");
  await page.click("#stop");
  await ready();
  assert.match(await textOf("#output > :last-child"), /^Stopped/);

  await page.reload();
  await ready();
  assert.equal(await textOf(".cm-content"), script);
  assert.match(await enter('torch.load("kept.pt").sum()'), /tensor\(3\.\)/);
  await enter("fn depth(n) { if n == 0 { 0 } else { 1 + depth(n - 1) } }");
  assert.match(await enter("depth(200)"), /^200/);
  const refusal = await enter("depth(-1)");
  assert.match(refusal, /calls nest \d+ deep/);
  context.diagnostic(refusal.split(",")[0]);
  assert.deepEqual(problems, []);
});
