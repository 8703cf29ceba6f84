// Drives the built site in headless Chromium. `SCREENSHOTS=FOLDER` also saves what it sees.

import assert from "node:assert/strict";
import { after, before } from "node:test";

import { chromium } from "playwright-core";

import { PATIENCE_MS, serve } from "./server.mjs";

const QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"];

let server, browser;
export let site;

/** Gives the calling file's tests a server and a browser. */
export function useBrowser() {
  before(async () => {
    server = await serve();
    site = server.site;
    browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium", args: QUIET });
  });
  after(async () => {
    await browser?.close();
    server.close();
  });
}

/**
 * A first visit, which fails the test if the page throws or asks another origin for anything. It waits for the
 * interpreter, unless the path names a file.
 */
export async function visit(context, path = "", options = {}, prepare = undefined) {
  const visitor = await browser.newContext({ viewport: { width: 1280, height: 800 }, ...options });
  visitor.setDefaultTimeout(PATIENCE_MS);
  const [page, problems] = [await visitor.newPage(), []];
  page.on("pageerror", (error) => problems.push(error.message));
  page.on("request", (request) => /^(data|blob):/.test(request.url()) || request.url().startsWith(site) || problems.push(request.url()));
  context.after(() => visitor.close().then(() => assert.deepEqual(problems, [])));
  await prepare?.(page);
  await page.goto(site + path);
  if (!path.endsWith(".html")) await ready(page);
  return page;
}

export const ready = (page) => page.waitForSelector("#run:enabled");
export const output = (page) => page.innerText("#output");
export const code = (page) => page.innerText(".cm-content");
export const photograph = (page, name) => process.env.SCREENSHOTS && page.screenshot({ path: `${process.env.SCREENSHOTS}/${name}.png` });
export const upload = (page, name, text) => page.setInputFiles("#upload", { name, mimeType: "text/plain", buffer: Buffer.from(text) });

/** Waits until an element has some text. */
export function holds(page, selector, text) {
  return page.waitForFunction(([selector, text]) => document.querySelector(selector).textContent.includes(text), [selector, text], { polling: 50 });
}

/** Says yes or no to the question that an action raises, and gives the question. */
export async function answer(page, yes, action) {
  const asked = page.waitForEvent("dialog").then((dialog) => (yes ? dialog.accept() : dialog.dismiss()).then(() => dialog.message()));
  return (await Promise.all([asked, action()]))[0];
}

export async function write(page, text) {
  await page.click(".cm-content");
  await page.keyboard.press("Control+a");
  await page.keyboard.insertText(text);
}

export async function run(page, text) {
  if (text !== undefined) await write(page, text);
  await page.click("#run");
  await ready(page);
  return output(page);
}

export async function enter(page, line) {
  await page.fill("#prompt", line);
  await page.press("#prompt", "Enter");
  await ready(page);
  return page.innerText("#output > :last-child");
}
