// What scripts can do in the browser, and what they are told when they cannot.

import assert from "node:assert/strict";
import { test } from "node:test";

import { enter, photograph, run, useBrowser, visit } from "./browser.mjs";

useBrowser();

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

test("Run keeps nothing of the last script but its files and folders", async (context) => {
  const page = await visit(context);
  await run(page, `torch.set_grad_enabled(False); torch.set_printoptions(precision=1); os.environ["A"] = "b";
    torch.set_default_dtype(torch.float16); torch.set_default_device("meta");
    os.makedirs("empty"); open("a.txt", "w").write("x"); os.rename("a.txt", "b.txt");`);
  const printed = await run(page, 'print(torch.is_grad_enabled(), torch.tensor(0.1234), torch.get_default_dtype(), "A" in os.environ, sorted(os.listdir(".")));');
  assert.equal(printed.trim(), "True tensor(0.1234) torch.float32 False ['b.txt', 'empty']");
});

test("calls nest 200 deep", async (context) => {
  const page = await visit(context);
  const printed = await run(page, `fn fib(n) { if n < 2 { n } else { fib(n - 1) + fib(n - 2) } }
    fn depth(n) { if n == 0 { return 0; } return 1 + depth(n - 1); }
    print(fib(20), depth(200));`);
  assert.equal(printed.trim(), "6765 200");
  context.diagnostic((await enter(page, "depth(-1)")).split("\n")[0]);
});

test("a recursion without an end is an error, whatever it goes through", async (context) => {
  const page = await visit(context);
  await run(page, `let kept = 7; fn mapped(n) { [n].map(|m| mapped(m)) } fn keyed(n) { sorted([1, 2], key=keyed) }
    class Loop(nn.Module) { fn forward(self, x) { self(x @ x) } }`);
  for (const line of ["mapped(0)", "keyed(0)", "Loop()(torch.eye(2))"]) assert.match(await enter(page, line), /calls nest \d+ deep/);
  assert.match(await enter(page, "kept"), /^7/);
});

test("sizes beyond 32 bits are counted rightly, or refused with the limit", async (context) => {
  const page = await visit(context);
  for (const size of ["1000, 1000, 1000", "100_000, 100_000", "5_000_000_000"]) assert.match(await enter(page, `torch.ones(${size})`), /2 GiB/);
  assert.match(await enter(page, "for n in progress(0..5_000_000_000) { break; }"), /0\/5000000000/);
  assert.match(await enter(page, "let r = range(5_000_000_000); print(len(r), r[-1], 4_000_000_000 in r)"), /5000000000 4999999999 True/);
});

test("a photo of 12 megapixels is scaled down, and a PNG warns of letters that it lacks", async (context) => {
  const page = await visit(context);
  await run(page, 'imshow(torch.zeros(3, 3000, 4000, dtype=torch.uint8)); plot([1, 2], title="损失", file="a.png");');
  assert.equal(await page.getAttribute("#output img", "alt"), "an image of 894 by 670 pixels");
  assert.match(await page.innerText("#output .warning"), /a\.png shows \? for "失损"/);
});
