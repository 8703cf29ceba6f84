// Runs the interpreter off the page's thread.

import load, { type Failure, type Host, Session } from "../pkg/mindtorch.js";
import { Disk } from "./disk";
import type { Outcome, Request } from "./messages";
import { Outbox } from "./outbox";

const outbox = new Outbox((replies) => postMessage(replies));
const files = new Disk((name, content) => outbox.send(content ? { kind: "file", name, content } : { kind: "file", name }));

const host: Host = {
  print: (text) => outbox.send({ kind: "text", text }),
  warn: (text) => outbox.send({ kind: "warning", text }),
  picture: (svg, _text, description, identity) => outbox.send({ kind: "picture", svg, description, identity }),
  progress: (label, share, details, isFinished) => outbox.send({ kind: "progress", label, share, details, isFinished }),
  read: (path) => files.read(path),
  has: (path) => files.read(path) !== undefined,
  write: (path, borrowed) => files.write(path, borrowed.slice()),
  append: (path, borrowed) => files.append(path, borrowed),
  remove: (path) => files.remove(path),
  rename: (from, to) => files.rename(from, to),
  createFolder: (path) => files.createFolder(path),
  removeFolder: (path) => files.removeFolder(path),
  list: (path) => files.list(path),
};

/** Most static hosts do not compress WebAssembly. The plain file is for those that refuse or unpack a `.gz`. */
async function fetchModule(): Promise<ArrayBuffer | URL> {
  const plain = new URL("mindtorch_bg.wasm", import.meta.url);
  try {
    const { body } = await fetch(`${plain.href}.gz`);
    return await new Response(body?.pipeThrough(new DecompressionStream("gzip"))).arrayBuffer();
  } catch {
    return plain;
  }
}

const session = fetchModule().then((module_or_path) => load({ module_or_path })).then(() => new Session(host, []));

function outcomeOf(failure: Failure | undefined): Outcome {
  if (failure === undefined || failure.status === 0) return { kind: "finished" };
  const { report, status, line, column } = failure;
  return { kind: "failed", report: report || `the script exited with status ${status}`, line, column };
}

function serve(session: Session, request: Request): void {
  if (request.kind === "file") {
    files.receive(request.name, request.content);
  } else if (request.kind === "complete") {
    const { start, words, signatures } = session.complete(request.code);
    outbox.send({ kind: "completions", completions: { start, words, signatures } });
  } else {
    const failure = request.kind === "script" ? session.runScript("script", request.code) : session.runInput("input", request.code);
    files.reportGrown();
    outbox.send({ kind: "outcome", outcome: outcomeOf(failure) });
  }
}

onmessage = async ({ data }: MessageEvent<Request>) => {
  try {
    serve(await session, data);
  } catch (problem) {
    outbox.send({ kind: "crash", reason: String(problem) });
  }
  outbox.flush();
};
