// Serves wasm/dist on localhost, as any static host would: node wasm/tools/serve.mjs PORT

import fs from "node:fs/promises";
import http from "node:http";
import path from "node:path";

/** @type {Record<string, string>} */
const TYPES = { ".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".png": "image/png", ".wasm": "application/wasm" };

const server = http.createServer(async (request, response) => {
  // The site is flat, so nothing outside it can be named.
  const name = path.posix.basename(request.url?.split("?")[0] ?? "") || "index.html";
  try {
    const content = await fs.readFile(new URL(`../dist/${encodeURIComponent(name)}`, import.meta.url));
    response.writeHead(200, { "content-type": TYPES[path.extname(name)] ?? "application/octet-stream", "content-length": content.length }).end(content);
  } catch {
    response.writeHead(404).end("not found");
  }
});

server.listen(Number(process.argv[2]), "127.0.0.1", () => {
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  console.log(`http://127.0.0.1:${port}/`);
});
