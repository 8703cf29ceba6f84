// Runs the module. It sends everything at once, since the script's next step may never end.

import load, { type Failure, type Host, Session } from "../../pkg/mindtorch.js";
import { failure, type Job, type Outcome } from "../messages";
import { type Change, Disk } from "./disk";
import type { Dated, News, Order } from "./protocol";
import { hasStack } from "./stack.mjs";

/** The supervisor is given this long for a message, and a multiple of what sending it took. */
const MESSAGE_MS = 0.05;
const RECEIVING_OVER_SENDING = 3;
/** How far behind the supervisor may fall, by that estimate. */
const BACKLOG_MS = 100;
/** A longer time was not spent on sending, but waiting for a core. */
const SLOWEST_SENDING_MS = 100;

const COMMANDS = `
:vars  lists the variables, functions and classes
:help  shows this
`;

const disk = new Disk();
let caughtUpAt = 0;

/** A script that sends faster than the supervisor can receive is made to wait. */
function send(news: News): void {
  const start = performance.now();
  postMessage({ news, time: Date.now() } satisfies Dated);
  const sending = Math.min(performance.now() - start, SLOWEST_SENDING_MS);
  caughtUpAt = Math.max(caughtUpAt, start) + MESSAGE_MS + RECEIVING_OVER_SENDING * sending;
  while (performance.now() < caughtUpAt - BACKLOG_MS);
}

function make(change: Change): void {
  disk.admit(change);
  disk.apply(change);
  send({ kind: "change", change });
}

const host: Host = {
  print: (text) => send({ kind: "text", text }),
  warn: (text) => send({ kind: "warning", text }),
  picture: (svg, _text, description, identity) => send({ kind: "picture", svg, description, identity }),
  progress: (label, share, details, isFinished) => send({ kind: "progress", label, share, details, isFinished }),
  read: (path) => disk.read(path),
  has: (path) => disk.read(path) !== undefined,
  list: (path) => disk.list(path),
  write: (path, borrowed) => make({ action: "write", path, content: borrowed.slice() }),
  append: (path, borrowed) => make({ action: "append", path, content: borrowed.slice() }),
  remove: (path) => make({ action: "remove", path }),
  rename: (path, to) => make({ action: "rename", path, to }),
  createFolder: (path) => make({ action: "createFolder", path }),
  removeFolder: (path) => make({ action: "removeFolder", path }),
  hasStack,
};

function outcomeOf(ending: Failure | undefined): Outcome {
  if (ending === undefined || ending.status === 0) return { kind: "finished" };
  const { report, status, line, column } = ending;
  return { kind: "failed", report: report || `the script exited with status ${status}`, line, column };
}

/** A typed line, which is code or a command. */
function evaluate(session: Session, line: string): Outcome {
  const command = line.trim();
  if (command === ":vars") {
    host.print(session.variables() || "There are no variables yet.\n");
  } else if (command === ":help" || (command === "help" && !/^help /m.test(session.variables()))) {
    session.runInput("input", "help()");
    host.print(COMMANDS);
  } else if (command.startsWith(":")) {
    return failure(`the playground has no command ${command.split(/\s/)[0]}; :help lists those that it has`);
  } else {
    return outcomeOf(session.runInput("input", line));
  }
  return { kind: "finished" };
}

function serve(session: Session, { kind, code }: Job): void {
  if (kind === "complete") {
    const { start, words, signatures } = session.complete(code);
    send({ kind: "completions", completions: { start, words, signatures } });
  } else {
    send({ kind: "outcome", outcome: kind === "script" ? outcomeOf(session.runScript("script", code)) : evaluate(session, code) });
  }
}

export function interpret(): void {
  let starting: Promise<Session>;
  onmessage = async ({ data: order }: MessageEvent<Order>) => {
    try {
      if (order.kind === "module") starting = load({ module_or_path: order.module }).then(() => new Session(host, []));
      const session = await starting;
      if (order.kind === "change") disk.apply(order.change);
      else if (order.kind !== "module") serve(session, order);
    } catch (problem) {
      send({ kind: "crash", reason: String(problem) });
    }
  };
}
