// Typing in the editor and on the REPL line.

import assert from "node:assert/strict";
import { test } from "node:test";

import { enter, holds, photograph, ready, useBrowser, visit, write } from "./browser.mjs";

useBrowser();

test("the editor and the prompt complete names", async (context) => {
  const page = await visit(context);
  await write(page, "");
  await page.keyboard.type("torch.linsp");
  await page.click(".cm-tooltip-autocomplete >> text=linspace");
  await page.keyboard.type("(");
  await page.waitForSelector("#signature >> text=linspace(start, end, steps");
  await page.fill("#prompt", "nn.Seq");
  await page.press("#prompt", "Tab");
  await page.waitForFunction(() => document.querySelector("#prompt").value === "nn.Sequential");
});

test("Ctrl+Enter runs the script from anywhere", async (context) => {
  const page = await visit(context);
  await page.fill("#prompt", "1 + 1");
  for (const place of ["#prompt", "#output", "#share"]) {
    await write(page, `print("from ${place}");`);
    await page.press(place, "Control+Enter");
    await holds(page, "#output", `from ${place}`);
    await ready(page);
  }
  assert.equal(await page.inputValue("#prompt"), "1 + 1");
  assert.equal(await page.locator("#sharing[open]").count(), 0);
});

test("Enter indents, and takes only a completion that was chosen", async (context) => {
  const page = await visit(context);
  const lines = () => page.locator(".cm-line").allTextContents();
  await write(page, "");
  await page.keyboard.type("loop {\nif x {\n1;\ntorch.lins");
  await page.waitForSelector(".cm-tooltip-autocomplete >> text=linspace");
  // The editor ignores keys for a moment after a list opens.
  await page.waitForTimeout(200);
  await page.keyboard.press("Enter");
  assert.deepEqual(await lines(), ["loop {", "    if x {", "        1;", "        torch.lins", "        ", "    }", "}"]);
  for (const keys of [["ArrowDown", "Enter"], ["Tab"]]) {
    await write(page, "");
    await page.keyboard.type("torch.lins");
    await page.waitForSelector(".cm-tooltip-autocomplete:not(.cm-tooltip-autocomplete-disabled) >> text=linspace");
    await page.waitForTimeout(200);
    for (const key of keys) await page.keyboard.press(key);
    assert.deepEqual(await lines(), ["torch.linspace"]);
  }
});

test("the REPL line lists completions, has commands, and remembers across a reload", async (context) => {
  const page = await visit(context);
  await page.fill("#prompt", "nn.Conv");
  await page.waitForSelector("#choices li");
  assert.deepEqual((await page.locator("#choices li").allTextContents()).slice(0, 2), ["Conv1d", "Conv2d"]);
  await photograph(page, "completions");
  for (const key of ["ArrowDown", "ArrowDown", "Enter"]) await page.keyboard.press(key);
  assert.equal(await page.inputValue("#prompt"), "nn.Conv2d");

  await enter(page, "let weights = torch.ones(2, 3);");
  assert.match(await enter(page, ":vars"), /weights +Tensor \[2, 3\]/);
  assert.match(await enter(page, "help"), /help\(torch\.sum\).*:vars/s);
  assert.match(await enter(page, ":nothing"), /no command :nothing/);
  await page.reload();
  await ready(page);
  for (const line of [":nothing", "help", ":vars"]) {
    await page.press("#prompt", "ArrowUp");
    assert.equal(await page.inputValue("#prompt"), line);
  }
});
