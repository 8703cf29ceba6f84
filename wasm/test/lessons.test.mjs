// The lessons, and what the page tells a newcomer.

import assert from "node:assert/strict";
import { test } from "node:test";

import { photograph, run, site, useBrowser, visit } from "./browser.mjs";

useBrowser();

test("every lesson runs and draws", async (context) => {
  const page = await visit(context);
  const results = ["do not broadcast", "from element 4", "by hand 6.0", "found y = 1.53", "accuracy 1.00", "test accuracy", "filter 0.000", "[6, 2, 9, 5, 1, 4, 1, 3]", "invented"];
  assert.equal(await page.locator("#lesson option").count(), results.length + 1);
  for (const [index, result] of results.entries()) {
    await page.selectOption("#lesson", { index });
    const printed = await run(page);
    const status = await page.innerText("#status");
    assert.ok(printed.includes(result) && status.startsWith("Finished"), printed);
    const widths = await page.$$eval("#output img", (images) => Promise.all(images.map((image) => image.decode().then(() => image.width))));
    assert.ok(widths.length >= 1 && widths.length <= 3 && widths.every((width) => width > 50), String(widths));
    if (result === "test accuracy") assert.ok(Number(printed.match(/test accuracy (\S+)/)[1]) >= 0.96, printed);
    if (index < 2) assert.match(printed, /an error, on purpose/);
    context.diagnostic(`lesson ${index + 1}: ${status}`);
    await photograph(page, `lesson-${index + 1}`);
  }
});

test("the page names its language, and links to a manual whose links lead somewhere", async (context) => {
  const page = await visit(context);
  assert.match(await page.innerText(".about"), /Rhai, not Python/);
  const linksIn = (html) => [...html.matchAll(/(?:href|src)="(manual[^"#]*)/g)].map((found) => found[1]);
  const pages = new Set(linksIn(await page.innerHTML(".about")));
  for (const name of pages) {
    const response = await fetch(site + name);
    assert.ok(response.ok, name);
    linksIn(await response.text()).forEach((other) => pages.add(other));
  }
  assert.ok(pages.has("manual-reference.html") && pages.has("manual-language.html"), [...pages].join());
});
