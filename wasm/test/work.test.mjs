// The visitor's scripts and files, which must not be lost.

import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";

import { answer, code, enter, holds, ready, run, site, upload, useBrowser, visit, write } from "./browser.mjs";

useBrowser();

test("files go in and out, stay text, and outlast a reload with the script", async (context) => {
  const [page, markup] = [await visit(context), "<img src=x onerror=alert(1)>"];
  await page.setInputFiles("#upload", { name: `${markup}.csv`, mimeType: "text/csv", buffer: Buffer.from(`a;${markup}\n1,5;x\n2;y\n`) });
  await page.waitForSelector("#files li");
  const script = `let t = datasets.csv("${markup}.csv"); print(t.columns, t.tensor("a").sum()); torch.save(t.tensor("a"), "a.npy");`;
  assert.ok((await run(page, script)).includes(`['a', '${markup}'] tensor(3.5000)`));
  assert.equal(await page.locator("#output img, #files img").count(), 0);

  const [saved] = await Promise.all([page.waitForEvent("download"), page.click("#files >> text=a.npy")]);
  assert.deepEqual(fs.readFileSync(await saved.path()).subarray(-8), Buffer.from(new Float32Array([1.5, 2]).buffer));
  await page.reload();
  await ready(page);
  assert.equal(await code(page), script);
  assert.match(await enter(page, 'torch.load("a.npy").sum()'), /3\.5/);
  const [downloaded] = await Promise.all([page.waitForEvent("download"), page.click("#download")]);
  assert.equal(fs.readFileSync(await downloaded.path(), "utf8"), script);
});

test("the link, the drafts and the files of release 65524a7 open", async (context) => {
  const stored = (name) => fs.readFileSync(new URL(`../../tests/released/65524a7/${name}`, import.meta.url));
  const reader = await visit(context, String(stored("link.txt")).trim());
  assert.equal(await code(reader), 'print("你好", torch.ones(2) * 3);');
  assert.match(await run(reader), /你好 tensor\(\[3\., 3\.\]\)/);

  // A page that keeps nothing itself, where the state is laid down as that release wrote it.
  const [page, draft] = [await visit(context, "embed.html"), 'print(torch.load("tensor.npy").sum());'];
  await page.evaluate(async ([draft, bytes]) => {
    for (const [key, value] of Object.entries({ open: "script", "draft/script": draft, scheme: "dark" })) localStorage.setItem(`mindtorch/1/${key}`, value);
    const opening = indexedDB.open("mindtorch", 1);
    opening.onupgradeneeded = () => opening.result.createObjectStore("files", { keyPath: "name" }).put({ name: "tensor.npy", content: new Uint8Array(bytes) });
    await new Promise((onsuccess, onerror) => Object.assign(opening, { onsuccess, onerror }));
    opening.result.close();
  }, [draft, [...stored("tensor.npy")]]);
  await page.goto(site);
  await ready(page);
  assert.equal(await code(page), draft);
  assert.equal(await page.evaluate(() => document.documentElement.style.colorScheme), "dark");
  assert.match(await run(page), /tensor\(15\.\)/);
});

async function secondTab(page) {
  const other = await page.context().newPage();
  await other.goto(site);
  await ready(other);
  return other;
}

test("two tabs that write in one script each keep their version", async (context) => {
  const first = await visit(context);
  await first.selectOption("#lesson", "script");
  const second = await secondTab(first);
  await write(first, "// the first");
  await holds(second, ".cm-content", "// the first");
  await write(second, "// the second");
  await holds(first, "#output", 'goes on as "My script, copy"');
  for (const [page, text] of [[first, "// the first"], [second, "// the second"]]) {
    await page.reload();
    await ready(page);
    assert.equal(await code(page), text);
  }
  await second.selectOption("#lesson", { label: "My script, copy" });
  assert.equal(await code(second), "// the first");
  await answer(second, false, () => second.click("#delete"));
  assert.equal(await code(second), "// the first");
  await answer(second, true, () => second.click("#delete"));
  assert.equal(await code(second), "// the second");
});

test("a tab that has missed another's change does not overwrite it", async (context) => {
  const page = await visit(context);
  await page.selectOption("#lesson", "script");
  // A tab hears nothing of its own writes.
  await page.evaluate(() => localStorage.setItem("mindtorch/1/draft/script", "// unheard"));
  await write(page, "// typed");
  await page.selectOption("#lesson", "script");
  assert.equal(await code(page), "// unheard");
  await page.selectOption("#lesson", { label: "My script, copy" });
  assert.equal(await code(page), "// typed");
});

test("an edited shared script stays in the list, with its original", async (context) => {
  const page = await visit(context, "#code1=eJwrKMrMK9FQerZo_dNdy5QUtBWUFA6vVNK0BgCFAgm1");
  await write(page, "// mine now");
  await page.selectOption("#lesson", { index: 0 });
  await page.reload();
  await ready(page);
  await page.selectOption("#lesson", { label: "Shared script" });
  assert.equal(await code(page), "// mine now");
  await page.click("#restore");
  assert.match(await code(page), /梯度/);

  // Release 65524a7 kept only the draft.
  await page.evaluate(() => localStorage.setItem("mindtorch/1/draft/shared-abc", "// from before"));
  await page.reload();
  await ready(page);
  await page.selectOption("#lesson", "shared-abc");
  assert.equal(await code(page), "// from before");
});

test("Ctrl+Z undoes Restore", async (context) => {
  const page = await visit(context);
  await write(page, "// an hour's work");
  await page.click("#restore");
  assert.match(await code(page), /^\/\/ Tensors/);
  await page.keyboard.press("Control+z");
  assert.equal(await code(page), "// an hour's work");
});

test("replacing or removing a file asks first, in any tab", async (context) => {
  const first = await visit(context);
  const page = await secondTab(first);
  await upload(first, "a.txt", "older");
  await holds(page, "#files", "a.txt");
  assert.match(await answer(page, false, () => upload(page, "a.txt", "the newer")), /a\.txt already/);
  await holds(page, "#output", "Kept the older");
  assert.match(await enter(page, 'read_text("a.txt")'), /older/);
  await answer(page, true, () => upload(page, "a.txt", "the newer"));
  await holds(page, "#files", "9 B");
  const remove = () => page.click('[aria-label="Remove a.txt"]');
  await answer(page, false, remove);
  assert.match(await enter(page, 'read_text("a.txt")'), /the newer/);
  await answer(page, true, remove);
  await first.waitForSelector("#files li", { state: "detached" });
  assert.match(await enter(page, 'os.path.exists("a.txt")'), /False/);
});
