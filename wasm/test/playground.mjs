// Drives the built site in headless Chromium. `SCREENSHOTS=FOLDER` also saves what it sees.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { after, before, test } from "node:test";
import { fileURLToPath } from "node:url";

import { chromium } from "playwright-core";

/** Made by the first release. It must open for ever. */
const FIRST_RELEASES_LINK = "#code1=eJwrKMrMK9FQerZo_dNdy5QUtBWUFA6vVNK0BgCFAgm1";
const QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"];

let server, browser, site;

before(async () => {
  server = spawn(process.execPath, [fileURLToPath(new URL("../tools/serve.mjs", import.meta.url)), "0"]);
  site = String((await once(server.stdout, "data"))[0]).trim();
  browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium", args: QUIET });
});

after(async () => {
  await browser?.close();
  server.kill();
});

/** A first visit, which fails the test if the page throws or asks another origin for anything. */
async function visit(context, path = "", options = {}) {
  const page = await (await browser.newContext({ viewport: { width: 1280, height: 800 }, ...options })).newPage();
  const problems = [];
  page.on("pageerror", (error) => problems.push(error.message));
  page.on("request", (request) => /^(data|blob):/.test(request.url()) || request.url().startsWith(site) || problems.push(request.url()));
  context.after(() => page.context().close().then(() => assert.deepEqual(problems, [])));
  await page.goto(site + path);
  if (!path.endsWith(".html")) await ready(page);
  return page;
}

const ready = (page) => page.waitForSelector("#run:enabled", { timeout: 120_000 });
const output = (page) => page.innerText("#output");
const code = (page) => page.innerText(".cm-content");
const photograph = (page, name) => process.env.SCREENSHOTS && page.screenshot({ path: `${process.env.SCREENSHOTS}/${name}.png` });

async function write(page, text) {
  await page.click(".cm-content");
  await page.keyboard.press("Control+a");
  await page.keyboard.insertText(text);
}

async function run(page, text) {
  if (text !== undefined) await write(page, text);
  await page.click("#run");
  await ready(page);
  return output(page);
}

async function enter(page, line) {
  await page.fill("#prompt", line);
  await page.press("#prompt", "Enter");
  await ready(page);
  return page.innerText("#output > :last-child");
}

test("every lesson runs and draws", async (context) => {
  const page = await visit(context);
  const results = ["do not broadcast", "from element 4", "by hand 6.0", "found y = 1.53", "accuracy 1.00", "test accuracy", "filter 0.000", "[6, 2, 9, 5, 1, 4, 1, 3]"];
  for (const [index, result] of results.entries()) {
    await page.selectOption("#lesson", { index });
    const printed = await run(page);
    const status = await page.innerText("#status");
    assert.ok(printed.includes(result) && status.startsWith("Finished"), printed);
    const widths = await page.$$eval("#output img", (images) => Promise.all(images.map((image) => image.decode().then(() => image.width))));
    assert.ok(widths.length >= 1 && widths.length <= 3 && widths.every((width) => width > 50), String(widths));
    if (result === "test accuracy") assert.ok(Number(printed.match(/test accuracy (\S+)/)[1]) >= 0.96, printed);
    context.diagnostic(`lesson ${index + 1}: ${status}`);
    await photograph(page, `lesson-${index + 1}`);
  }
});

test("output streams from an endless loop, and Stop ends it", async (context) => {
  const page = await visit(context);
  await write(page, "let n = 0; loop { n += 1; print(n); if n % 1000 == 0 { plot([0.5, n]); } }");
  await page.keyboard.press("Control+Enter");
  await page.waitForFunction(() => document.querySelector("#output img") && /\d{5}/.test(document.querySelector("#output").textContent));
  await page.click("#stop");
  assert.match(await output(page), /Stopped/);
  assert.match(await run(page, "print(6 * 7);"), /^42/);
});

test("an error is marked in place, and the variables before it remain", async (context) => {
  const page = await visit(context);
  assert.match(await run(page, "let x = torch.ones(3);\nx.reshpe(1);"), /did you mean `reshape`/);
  assert.equal(await page.innerText(".cm-lintRange-error"), "reshpe");
  await photograph(page, "error");
  assert.match(await enter(page, "x.sum()"), /tensor\(3\.\)/);
});

test("what the browser lacks gives an error and ends nothing", async (context) => {
  const page = await visit(context);
  await run(page, "let kept = 7; fn down(n) { down(n + 1) }");
  for (const [line, answer] of [
    ["torch.npu.is_available()", /False/],
    ['torch.ones(1, device="npu")', /CPU-only/],
    ["torch.ones(1000, 1000, 1000)", /error: .*(memory|too large)/],
    ["down(0)", /error: .*(recurs|nest)/],
    ["kept", /7/],
  ]) {
    assert.match(await enter(page, line), answer);
  }
});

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

test("legacy encodings and JPEG read as they do natively", async (context) => {
  const page = await visit(context);
  const files = {
    "gbk.csv": Buffer.from("c9edb8df2c610a312c320a", "hex"),
    "western.txt": Buffer.from("caf\xe9 \x80 5", "latin1"),
    "wide.csv": Buffer.from("\ufeffe\u0301,\uff22\n1,2\n", "utf16le"),
    "bad.txt": Buffer.from("\xef\xbb\xbfa\n\xff", "latin1"),
  };
  await page.setInputFiles("#upload", Object.entries(files).map(([name, buffer]) => ({ name, mimeType: "text/plain", buffer })));
  await page.waitForSelector("#files li >> nth=3");
  await run(page, 'let ramp = torch.linspace(0, 1, 32).expand(3, 16, 32); write_image(ramp, "a.jpg");');
  for (const [line, answer] of [
    ['datasets.csv("gbk.csv").columns', /\['身高', 'a'\]/],
    ['read_text("western.txt")', /café € 5/],
    ['datasets.csv("wide.csv").tensor(["\u00e9", "b"])', /\[\[1\., 2\.\]\]/],
    ['read_text("bad.txt")', /not valid UTF-8 in line 2/],
    ['read_text("bad.txt", encoding="klingon")', /no encoding/],
    ['torch.allclose(read_image("a.jpg"), ramp, atol=0.02)', /True/],
  ]) {
    assert.match(await enter(page, line), answer);
  }
});

test("a host that refuses the gzipped module serves the plain one", async (context) => {
  const page = await visit(context);
  let refused = 0;
  await page.context().route("**/*.gz", (route) => route.fulfill({ status: 404, body: `refusal ${++refused}` }));
  await page.reload();
  await ready(page);
  assert.match(await run(page, "print(6 * 7);"), /^42/);
  assert.ok(refused > 0);
});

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

test("it fits a phone, in the dark", async (context) => {
  const page = await visit(context, "", { viewport: { width: 375, height: 720 }, colorScheme: "dark" });
  await page.selectOption("#lesson", { index: 3 });
  await run(page);
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 375);
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  assert.equal(await background(), "rgb(23, 27, 34)");
  await photograph(page, "phone");
  await page.click("#scheme");
  assert.equal(await background(), "rgb(255, 255, 255)");
});

test("a snippet runs in another page", async (context) => {
  const page = await visit(context, "embed.html");
  await page.click("text=Run >> nth=-1");
  await page.waitForSelector("[role=log] >> text=the highest value is 1.00");
});
