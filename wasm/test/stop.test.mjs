// Scripts that never end, and what Stop leaves of them.

import assert from "node:assert/strict";
import { test } from "node:test";

import { enter, holds, output, ready, run, useBrowser, visit, write } from "./browser.mjs";

useBrowser();

test("output streams from an endless loop, and Stop ends it", async (context) => {
  const page = await visit(context);
  await write(page, "let n = 0; loop { n += 1; print(n); if n % 1000 == 0 { plot([0.5, n]); } }");
  await page.keyboard.press("Control+Enter");
  await page.waitForFunction(() => document.querySelector("#output img") && /\d{5}/.test(document.querySelector("#output").textContent));
  await page.click("#stop");
  await ready(page);
  assert.match(await output(page), /Stopped/);
  assert.match(await run(page, "print(6 * 7);"), /^42/);
});

/** Records the batches that the worker sends, and can keep the page from asking for more. */
function watchBatches() {
  const seen = (window.seen = { batches: [], isHolding: false, held: 0 });
  window.Worker = class extends window.Worker {
    constructor(...given) {
      super(...given);
      this.addEventListener("message", ({ data }) => {
        const sum = (measure) => data.reduce((total, reply) => total + measure(reply), 0);
        seen.batches.push({ pictures: sum(({ kind }) => +(kind === "picture")), characters: sum(({ text }) => text?.length ?? 0) });
      });
    }

    postMessage(request) {
      if (request.kind === "more" && seen.isHolding) seen.held += 1;
      else super.postMessage(request);
    }
  };
}

async function start(page, script) {
  await write(page, script);
  await page.click("#run");
}

async function stop(page) {
  await page.click("#stop");
  await ready(page);
  assert.match(await page.textContent("#output > :last-child"), /^Stopped/);
}

for (const [what, step, sign] of [
  ["plots", "plot(torch.rand(100))", "img"],
  ["images", "imshow(torch.rand(3, 32, 32))", "img"],
  ["text", 'print("a line\\n" * 50)', ".text"],
]) {
  test(`a flood of ${what} goes only as fast as a slow page draws, and Stop does not wait for it`, async (context) => {
    const page = await visit(context, "", {}, (page) => page.addInitScript(watchBatches));
    await start(page, `loop { ${step}; }`);
    await page.waitForSelector(`#output ${sign}`);
    const devtools = await page.context().newCDPSession(page);
    await devtools.send("Emulation.setCPUThrottlingRate", { rate: 4 });
    await page.waitForFunction(() => window.seen.batches.filter(({ pictures, characters }) => pictures + characters > 0).length > 10);

    // This page never finishes drawing, so nothing more may come until Stop, and then one batch.
    await page.evaluate(() => (window.seen.isHolding = true));
    await page.waitForFunction(() => window.seen.held > 0);
    const before = await page.evaluate(() => window.seen.batches.length);
    await page.waitForTimeout(1000);
    const milliseconds = await page.evaluate(() => new Promise((resolve) => {
      const [start, run] = [performance.now(), document.querySelector("#run")];
      new MutationObserver(() => resolve(performance.now() - start)).observe(run, { attributes: true });
      document.querySelector("#stop").click();
    }));
    context.diagnostic(`Stop took ${Math.round(milliseconds)} ms`);
    const { batches } = await page.evaluate(() => window.seen);
    assert.equal(batches.length, before + 1);
    assert.ok(batches.every(({ pictures, characters }) => pictures <= 2 && characters <= 61_000), JSON.stringify(batches));
    assert.match(await page.textContent("#output > :last-child"), /^Stopped/);
  });
}

test("what was printed and saved before a long silence arrives, and outlasts Stop and a reload", async (context) => {
  const page = await visit(context);
  await start(page, `for n in 1..=60 { print("line", n); }
    torch.save(torch.ones(3), "kept.pt"); let log = open("log.txt", "w"); log.write("a"); log.write("b"); time.sleep(600);`);
  await holds(page, "#output", "line 60");
  await holds(page, "#files", "log.txt2 B");
  await stop(page);
  assert.equal(await page.textContent("#output .text"), Array.from({ length: 60 }, (_, n) => `line ${n + 1}\n`).join(""));
  await page.reload();
  await ready(page);
  assert.match(await enter(page, 'torch.load("kept.pt").sum().item(), read_text("log.txt")'), /3\.0, 'ab'/);
});

test("Stop leaves the files and the output as they were at one moment", async (context) => {
  const page = await visit(context);
  await start(page, 'for epoch in 1..1_000_000 { torch.save(epoch, "model.pt"); torch.save(epoch, "optimizer.pt"); print(epoch); }');
  await holds(page, "#output", "\n50\n");
  await stop(page);
  const printed = Number((await page.textContent("#output .text:nth-last-child(2)")).trim().split("\n").at(-1));
  const [model, optimizer] = (await enter(page, 'torch.load("model.pt"), torch.load("optimizer.pt")')).match(/\d+/g).map(Number);
  assert.ok(printed <= optimizer && optimizer <= model && model <= printed + 1, `${printed} ${optimizer} ${model}`);
});

test("output beyond the limits gives way to a note, and output within them is whole", async (context) => {
  const page = await visit(context);
  await run(page, 'for n in 0..160 { print("step", n); for _ in progress(0..1) {} }');
  assert.equal(await page.textContent("#output > :first-child"), "[earlier output is left out]");
  assert.match(await page.textContent("#output"), /step 159/);
  assert.doesNotMatch(await page.textContent("#output"), /step 0/);
  await run(page, "for n in 0..5000 { print(n); }");
  assert.equal(await page.textContent("#output"), Array.from({ length: 5000 }, (_, n) => `${n}\n`).join(""));
  await run(page, 'print("a line\\n" * 50_000 + "the end");');
  assert.match(await page.textContent("#output"), /output is left out\].*the end\n$/s);
});
