// Fetches what an interpreter is made of.

import { XzReadableStream } from "xz-decompress";

type OnProgress = (bytes: number, total: number | undefined) => void;

const MAGIC = "\0asm";

function unpacked(name: string, bytes: ReadableStream<Uint8Array<ArrayBuffer>>): ReadableStream<Uint8Array> {
  if (name.endsWith(".xz")) return new XzReadableStream(bytes);
  return name.endsWith(".gz") ? bytes.pipeThrough(new DecompressionStream("gzip")) : bytes;
}

async function fetchModule(name: string, onProgress: OnProgress): Promise<ArrayBuffer> {
  const response = await fetch(new URL(name, import.meta.url));
  if (!response.ok || response.body === null) throw new Error(`the server answered ${response.status} for ${name}`);
  // The length of an encoded response is not that of what arrives.
  const total = response.headers.has("content-encoding") ? undefined : Number(response.headers.get("content-length")) || undefined;
  let bytes = 0;
  const counter = new TransformStream<Uint8Array<ArrayBuffer>, Uint8Array<ArrayBuffer>>({
    transform(chunk, output) {
      onProgress((bytes += chunk.length), total);
      output.enqueue(chunk);
    },
  });
  const content = await new Response(unpacked(name, response.body.pipeThrough(counter))).arrayBuffer();
  if (new TextDecoder().decode(content.slice(0, MAGIC.length)) !== MAGIC) throw new Error(`the server sent something else for ${name}`);
  return content;
}

/** An address for this worker's code that needs no network, and that a new version of the site does not change. */
export async function keepOwnCode(): Promise<string> {
  const response = await fetch(import.meta.url).catch(() => undefined);
  const code = response?.ok ? await response.text().catch(() => undefined) : undefined;
  return code === undefined ? import.meta.url : URL.createObjectURL(new Blob([code], { type: "text/javascript" }));
}

/** Rejects with a message for the visitor. */
export async function downloadModule(onProgress: OnProgress): Promise<WebAssembly.Module> {
  // Most static hosts do not compress WebAssembly. The larger files are for those that lack, refuse or unpack a smaller one.
  const content = await fetchModule("mindtorch_bg.wasm.xz", onProgress)
    .catch(() => fetchModule("mindtorch_bg.wasm.gz", onProgress))
    .catch(() => fetchModule("mindtorch_bg.wasm", onProgress))
    .catch((problem: Error) => {
      throw new Error(`the interpreter could not be downloaded (${problem.message}); check the connection, and press Run to try again`);
    });
  return WebAssembly.compile(content).catch((problem: Error) => {
    throw new Error(`this browser cannot run the interpreter, which needs WebAssembly with SIMD (${problem.message})`);
  });
}
