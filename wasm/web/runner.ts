// The page's handle to an interpreter in a worker.

import { type Completions, failure, type Job, type Loading, NO_COMPLETIONS, type Outcome, type Output, type Reply, type Request, WORKER_MISSING } from "./messages";

/** A hidden page has no frames, and must still get its files. */
const LONGEST_FRAME_MS = 250;

export interface RunnerOptions {
  /** Hears what scripts print and draw, as they run. */
  onOutput?: (output: Output) => void;
  /** Hears that a file was written, or, without content, removed. */
  onFile?: (name: string, content: Uint8Array | undefined) => void;
  /** Hears how the interpreter's download goes. */
  onLoading?: (loading: Loading) => void;
}

/** Resolves when the page has drawn a frame, and has then been free for half as long as that took. */
async function drawn(since: number): Promise<void> {
  await new Promise((resolve) => {
    requestAnimationFrame(() => setTimeout(resolve));
    setTimeout(resolve, LONGEST_FRAME_MS);
  });
  await new Promise((resolve) => setTimeout(resolve, Math.min((performance.now() - since) / 2, LONGEST_FRAME_MS)));
}

/** An interpreter in a worker, which starts on first use. */
export class Runner {
  private readonly stored = new Map<string, Uint8Array>();
  private worker?: Worker;
  private hasHeardWorker = false;
  /** The runs that have no outcome yet. All but the last have been stopped. */
  private readonly runs: { finish: (outcome: Outcome) => void; isStopped: boolean }[] = [];
  private readonly completers: ((completions: Completions) => void)[] = [];

  constructor(private readonly options: RunnerOptions = {}) {}

  /** The files that scripts can read, and those that they have written. */
  get files(): ReadonlyMap<string, Uint8Array> {
    return this.stored;
  }

  get isRunning(): boolean {
    return this.runs.at(-1)?.isStopped === false;
  }

  /** Runs a script in a fresh interpreter. Whatever is running is stopped first. */
  run(code: string): Promise<Outcome> {
    return this.start({ kind: "script", code });
  }

  /** Runs code among the last script's variables, and prints its value. */
  evaluate(code: string): Promise<Outcome> {
    return this.start({ kind: "input", code });
  }

  /** Ends the running script, whose variables go with it. Its last output and files come before its outcome. */
  stop(): void {
    if (!this.isRunning) return;
    this.runs.forEach((run) => (run.isStopped = true));
    if (this.hasHeardWorker) this.send({ kind: "stop" });
    else this.discard({ kind: "stopped" });
  }

  /** Adds or replaces a file, or without content removes it. */
  setFile(name: string, content: Uint8Array | undefined): void {
    this.store(name, content);
    this.worker?.postMessage({ kind: "file", name, content } satisfies Request);
  }

  /** What could follow the text before a cursor. While a script runs, nothing. */
  complete(code: string): Promise<Completions> {
    if (this.isRunning) return Promise.resolve(NO_COMPLETIONS);
    this.send({ kind: "complete", code });
    return new Promise((resolve) => this.completers.push(resolve));
  }

  private start(job: Job): Promise<Outcome> {
    this.stop();
    this.send(job);
    return new Promise((finish) => this.runs.push({ finish, isStopped: false }));
  }

  private send(request: Request): void {
    if (this.worker === undefined) {
      const worker = (this.worker = new Worker(new URL("worker.js", import.meta.url), { type: "module" }));
      worker.onmessage = ({ data }: MessageEvent<Reply[]>) => {
        if (this.worker !== worker) return;
        this.hasHeardWorker = true;
        void drawn(performance.now()).then(() => worker.postMessage({ kind: "more" } satisfies Request));
        data.forEach((reply) => this.receive(reply));
      };
      worker.onerror = ({ message }) => {
        if (this.worker !== worker) return;
        const report = this.hasHeardWorker ? `the interpreter stopped, and its variables are gone (${message})` : WORKER_MISSING;
        this.options.onLoading?.({ state: "failed", report });
        this.discard(failure(report));
      };
      this.options.onLoading?.({ state: "loading", bytes: 0 });
      this.stored.forEach((content, name) => this.send({ kind: "file", name, content }));
    }
    this.worker.postMessage(request);
  }

  private receive(reply: Reply): void {
    switch (reply.kind) {
      case "file":
        return this.store(reply.name, reply.content);
      case "outcome":
        return this.runs.shift()?.finish(reply.outcome);
      case "completions":
        return this.completers.shift()?.(reply.completions);
      case "loading":
        return this.options.onLoading?.(reply.loading);
      default:
        // The last output of a run that another has replaced would seem to be the other's.
        if (this.runs.length === 1) this.options.onOutput?.(reply);
    }
  }

  private store(name: string, content: Uint8Array | undefined): void {
    if (content) this.stored.set(name, content);
    else this.stored.delete(name);
    this.options.onFile?.(name, content);
  }

  private discard(outcome: Outcome): void {
    this.worker?.terminate();
    [this.worker, this.hasHeardWorker] = [undefined, false];
    this.completers.splice(0).forEach((resolve) => resolve(NO_COMPLETIONS));
    this.runs.splice(0).forEach(({ finish }) => finish(outcome));
  }
}
