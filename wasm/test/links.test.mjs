// Shared links.

import assert from "node:assert/strict";
import { test } from "node:test";

import { code, enter, holds, output, run, site, useBrowser, visit, write } from "./browser.mjs";

/** Made by the first release. It must open for ever. */
const FIRST_RELEASES_LINK = "#code1=eJwrKMrMK9FQerZo_dNdy5QUtBWUFA6vVNK0BgCFAgm1";

useBrowser();

test("a shared link opens its script and does not run it", async (context) => {
  const [page, script] = [await visit(context), 'print("梯度" + " é");'];
  await write(page, script);
  await page.click("#share");
  await page.waitForSelector("#sharing[open]");
  for (const fragment of [(await page.inputValue("#link")).slice(site.length), FIRST_RELEASES_LINK]) {
    const reader = await visit(context, fragment);
    assert.equal(await code(reader), script);
    assert.doesNotMatch(await output(reader), /梯度/);
    assert.match(await run(reader), /梯度 é/);
  }
  assert.match(await output(await visit(context, FIRST_RELEASES_LINK.slice(0, -6))), /damaged/);
});

test("a damaged marker gets a message", async (context) => {
  const page = await visit(context, FIRST_RELEASES_LINK.replace("code1", "cod1"));
  assert.match(await output(page), /damaged/);
});

test("a link that is opened during a run stops it, and shows none of its output", async (context) => {
  const page = await visit(context);
  await write(page, 'loop { print("the older script"); time.sleep(0.01); }');
  await page.click("#run");
  await holds(page, "#output", "the older script");
  await page.evaluate((link) => (location.hash = link), FIRST_RELEASES_LINK);
  await holds(page, "#output", "came with the link");
  // Its answer comes after the last of the stopped script.
  await enter(page, "6 * 7");
  assert.equal(await page.textContent("#output"), "This script came with the link. Read it, then press Run.6 * 742\n");
});
