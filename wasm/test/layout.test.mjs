// Narrow screens.

import assert from "node:assert/strict";
import { test } from "node:test";

import { photograph, run, upload, useBrowser, visit } from "./browser.mjs";

const PHONE = { viewport: { width: 375, height: 720 }, hasTouch: true, isMobile: true };

useBrowser();

/** Waits until nothing covers the element, and it is on the screen. */
function inView(page, selector) {
  return page.waitForFunction((selector) => {
    const target = document.querySelector(selector);
    const box = target?.getClientRects()[0];
    return box && target.contains(document.elementFromPoint(box.left + 3, box.top + box.height / 2));
  }, selector);
}

test("it fits a phone, in the dark", async (context) => {
  const page = await visit(context, "", { viewport: { width: 375, height: 720 }, colorScheme: "dark" });
  await page.selectOption("#lesson", { index: 3 });
  await run(page);
  await inView(page, "#output > :last-child");
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 375);
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  assert.equal(await background(), "rgb(23, 27, 34)");
  await photograph(page, "phone");
  await page.click("#scheme");
  assert.equal(await background(), "rgb(255, 255, 255)");
});

test("tensors and carets scroll sideways, and messages wrap", async (context) => {
  const page = await visit(context, "", PHONE);
  await run(page, 'print(torch.rand(2, 8));\nlet a_name_that_takes_up_the_room = torch.ones(3) + torch.ones(2);');
  for (const selector of ["#output .text", "#output .error .place"]) {
    assert.ok(await page.$eval(selector, (box) => ((box.scrollLeft = 20), box.scrollLeft === 20)), selector);
  }
  assert.ok(await page.$eval("#output", (box) => box.scrollWidth === box.clientWidth));
});

test("on a phone a marked line comes into view, a lesson opens at its top, and buttons fit a finger", async (context) => {
  const page = await visit(context, "", PHONE);
  await upload(page, "a.txt", "a");
  await run(page, `${"// filler\n".repeat(40)}torch.ones(1).reshpe(1);${"\n// filler".repeat(40)}`);
  await inView(page, ".cm-lintRange-error");
  await photograph(page, "phone-error");
  const sizes = await page.$$eval("button, select, #prompt", (all) => all.map((one) => one.getBoundingClientRect()).filter((box) => box.width > 0));
  assert.ok(sizes.length >= 10 && sizes.every(({ width, height }) => width >= 44 && height >= 44), JSON.stringify(sizes));

  await page.evaluate(() => scrollTo(0, 10_000));
  await page.selectOption("#lesson", { index: 5 });
  await inView(page, ".cm-line");
  assert.match(await page.innerText(".cm-line"), /^\/\/ Digits/);
});
