// mindtorch.js in another page.

import assert from "node:assert/strict";
import { test } from "node:test";

import { useBrowser, visit } from "./browser.mjs";

useBrowser();

test("a snippet runs in another page", async (context) => {
  const page = await visit(context, "embed.html");
  await page.click("text=Run >> nth=-1");
  await page.waitForSelector("[role=log] >> text=the highest value is 1.00");
});

test("a snippet is dedented as a whole, and Ctrl+Enter runs it", async (context) => {
  const page = await visit(context, "embed.html");
  await page.evaluate(async () => {
    const pre = document.body.appendChild(document.createElement("pre"));
    pre.textContent = "\n      for n in 0..1 {\n          print(6 * 7);\n\n      }\n    ";
    (await import("./mindtorch.js")).embed(pre);
  });
  const editor = page.locator("textarea").last();
  assert.equal(await editor.inputValue(), "for n in 0..1 {\n    print(6 * 7);\n\n}");
  await editor.press("Control+Enter");
  await page.waitForSelector("[role=log] >> text=42");
});

test("a run replaces the one before it, whose files it sees and whose output ends", async (context) => {
  const page = await visit(context, "embed.html");
  const result = await page.evaluate(async () => {
    const { Runner } = await import("./mindtorch.js");
    let [heard, first] = [];
    const runner = new Runner({ onOutput: (output) => heard(output.text) });
    await new Promise((resolve) => {
      heard = resolve;
      first = runner.run('open("a.txt", "w").write("kept"); loop { print("first"); }');
    });
    let text = "";
    heard = (more) => (text += more);
    const second = runner.run('print(read_text("a.txt"));');
    return [(await first).kind, (await second).kind, text, runner.isRunning];
  });
  assert.deepEqual(result, ["stopped", "finished", "kept\n", false]);
});
