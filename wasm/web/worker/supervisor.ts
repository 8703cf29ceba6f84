// Gives the page's jobs to an interpreter, one at a time, and keeps what has to outlast it: the module and the files.

import { type Answer, failure, type Job, NO_COMPLETIONS, type Outcome, type Request, WORKER_MISSING } from "../messages";
import { Disk } from "./disk";
import { downloadModule, keepOwnCode } from "./download";
import { Outbox } from "./outbox";
import { type Dated, INTERPRETER, type Order } from "./protocol";

/** After Stop, an interpreter that says nothing for this long has nothing on its way. */
const QUIET_MS = 50;
/** How long after Stop it may go on with a run of saves, such as a model's and its optimizer's. */
const SAVING_MS = 100;
const LOADING_REPORT_MS = 100;

function answerTo(job: Job, outcome: Outcome): Answer {
  return job.kind === "complete" ? { kind: "completions", completions: NO_COMPLETIONS } : { kind: "outcome", outcome };
}

function crashReport(reason: string): string {
  const cause = /call stack|recursion/i.test(reason) ? "since calls or values nest too deep for the browser" : "perhaps for lack of memory";
  return `the interpreter stopped, ${cause}, and its variables are gone (${reason})`;
}

export class Supervisor {
  private readonly disk = new Disk();
  private readonly outbox = new Outbox(this.disk);
  private module?: WebAssembly.Module;
  private workerUrl = import.meta.url;
  private isLoading = false;
  /** `stale` names the files that the page has changed since its last job. */
  private interpreter?: { worker: Worker; hasRun: boolean; stale: Set<string> };
  private waiting: Job[] = [];
  /** It lasts until its answer has gone to the page. */
  private current?: { job: Job; isAnswered: boolean; stoppedAt?: number };
  private quiet?: ReturnType<typeof setTimeout>;

  receive(request: Request): void {
    switch (request.kind) {
      case "more":
        return this.outbox.confirm();
      case "stop":
        return this.stop();
      case "file": {
        const { name: path, content } = request;
        this.disk.apply(content ? { action: "write", path, content } : { action: "remove", path });
        return void this.interpreter?.stale.add(path);
      }
      default:
        this.waiting.push(request);
        return this.advance();
    }
  }

  private advance(): void {
    const job = this.waiting[0];
    if (this.current || job === undefined) return;
    if (this.module === undefined) return void this.load();
    this.waiting.shift();
    this.current = { job, isAnswered: false };
    // Only a new instance is sure to have none of the last script's modes, options and memory.
    if (job.kind === "script" && this.interpreter?.hasRun) this.discard();
    const interpreter = (this.interpreter ??= { worker: this.startWorker(this.module), hasRun: false, stale: new Set() });
    interpreter.hasRun ||= job.kind !== "complete";
    interpreter.stale.forEach((name) => interpreter.worker.postMessage({ kind: "change", change: this.disk.copyOf(name) } satisfies Order));
    interpreter.stale.clear();
    interpreter.worker.postMessage(job satisfies Order);
  }

  private async load(): Promise<void> {
    if (this.isLoading) return;
    this.isLoading = true;
    let reportedAt = -Infinity;
    const onProgress = (bytes: number, total?: number): void => {
      if (performance.now() - reportedAt < LOADING_REPORT_MS) return;
      reportedAt = performance.now();
      this.outbox.tell({ kind: "loading", loading: { state: "loading", bytes, total } });
    };
    try {
      onProgress(0);
      [this.module, this.workerUrl] = await Promise.all([downloadModule(onProgress), keepOwnCode()]);
      this.outbox.tell({ kind: "loading", loading: { state: "ready" } });
    } catch (problem) {
      const report = (problem as Error).message;
      this.outbox.tell({ kind: "loading", loading: { state: "failed", report } });
      this.waiting.splice(0).forEach((job) => this.outbox.tell(answerTo(job, failure(report))));
    }
    this.isLoading = false;
    this.advance();
  }

  private startWorker(module: WebAssembly.Module): Worker {
    const worker = new Worker(this.workerUrl, { type: "module", name: INTERPRETER });
    worker.onmessage = ({ data }: MessageEvent<Dated>) => this.interpreter?.worker === worker && this.hear(data);
    worker.onerror = (event) => {
      event.preventDefault();
      if (this.interpreter?.worker === worker) this.startAgain();
    };
    worker.postMessage({ kind: "module", module } satisfies Order);
    this.disk.copy().forEach((change) => worker.postMessage({ kind: "change", change } satisfies Order));
    return worker;
  }

  /** A site's security policy may forbid a worker from a blob. */
  private startAgain(): void {
    if (this.workerUrl === import.meta.url || this.current?.stoppedAt !== undefined) return this.abort(failure(WORKER_MISSING));
    this.workerUrl = import.meta.url;
    this.discard();
    if (this.current) this.waiting.unshift(this.current.job);
    this.current = undefined;
    this.advance();
  }

  private hear({ news, time }: Dated): void {
    const stoppedAt = this.current?.stoppedAt;
    if (stoppedAt !== undefined) {
      if (time > stoppedAt + (news.kind === "change" ? SAVING_MS : 0)) return this.abort({ kind: "stopped" });
      this.awaitQuiet();
    }
    if (news.kind === "change") this.outbox.report(this.disk.apply(news.change));
    else if (news.kind === "crash") this.abort(failure(crashReport(news.reason)));
    else if (news.kind === "outcome" || news.kind === "completions") this.answer(news);
    else this.outbox.show(news);
  }

  /** Ending a worker loses what it has sent and nobody has read, so that is read first. */
  private stop(): void {
    const runs = this.waiting.filter((job) => job.kind !== "complete");
    this.waiting = this.waiting.filter((job) => job.kind === "complete");
    runs.forEach((job) => this.outbox.tell(answerTo(job, { kind: "stopped" })));
    if (this.current === undefined || this.current.job.kind === "complete") return;
    this.current.stoppedAt ??= Date.now();
    if (this.current.isAnswered) this.outbox.hurry();
    else this.awaitQuiet();
  }

  private awaitQuiet(): void {
    clearTimeout(this.quiet);
    this.quiet = setTimeout(() => this.abort({ kind: "stopped" }), QUIET_MS);
  }

  private abort(outcome: Outcome): void {
    this.discard();
    if (this.current) this.answer(answerTo(this.current.job, outcome));
  }

  private discard(): void {
    this.interpreter?.worker.terminate();
    this.interpreter = undefined;
  }

  private answer(answer: Answer): void {
    const { current } = this;
    if (current === undefined || current.isAnswered) return;
    current.isAnswered = true;
    clearTimeout(this.quiet);
    this.outbox.conclude(answer, () => {
      this.current = undefined;
      queueMicrotask(() => this.advance());
    });
    if (current.stoppedAt !== undefined) this.outbox.hurry();
  }
}
