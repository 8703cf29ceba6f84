// Run and Stop, and the status line while code runs.

import type { Loading, Outcome } from "../messages";
import { Runner, type RunnerOptions } from "../runner";
import { describeLoading } from "../transcript";
import type { Editor } from "./editor";
import { part, say, transcript } from "./view";

function setBusy(isBusy: boolean): void {
  const hadFocus = document.activeElement === part(isBusy ? "run" : "stop");
  [part("run").disabled, part("stop").disabled] = [isBusy, !isBusy];
  if (hadFocus) part(isBusy ? "stop" : "run").focus();
}

export class Running {
  readonly runner: Runner;
  /** The run whose output the page shows. */
  private shown?: { start: number };
  private hasReportedFailure = false;

  constructor(onFile: RunnerOptions["onFile"]) {
    this.runner = new Runner({
      onFile,
      onOutput: (output) => this.shown && transcript.show(output),
      onLoading: (loading) => this.showLoading(loading),
    });
    part("stop").onclick = () => {
      say("Stopping…");
      this.runner.stop();
    };
  }

  /** Loads the interpreter while the visitor reads. */
  async prepare(): Promise<void> {
    await this.runner.complete("");
    setBusy(this.shown !== undefined);
  }

  async runScript(editor: Editor): Promise<void> {
    if (this.shown) return;
    const code = editor.code;
    transcript.clear();
    editor.clearError();
    // At phone width the output is below the editor.
    part("output").scrollIntoView({ block: "nearest" });
    const outcome = await this.watch(() => this.runner.run(code));
    if (outcome?.kind === "failed" && editor.code === code) editor.markError(outcome.line, outcome.column, outcome.report.split("\n")[0] ?? "");
  }

  /** Tells whether it took the line. */
  runLine(line: string): boolean {
    if (this.shown) return false;
    transcript.begin();
    transcript.note("input", line);
    void this.watch(() => this.runner.evaluate(line));
    return true;
  }

  /** Ends what runs, and shows no more of it: it would seem to come from the script that is opened next. */
  abandon(): void {
    this.runner.stop();
    if (this.shown) setBusy(false);
    this.shown = undefined;
    transcript.clear();
    if (!part("run").disabled) say("");
  }

  /** An abandoned run has no outcome. */
  private async watch(start: () => Promise<Outcome>): Promise<Outcome | undefined> {
    const run = (this.shown = { start: performance.now() });
    setBusy(true);
    say("Running…");
    const outcome = await start();
    if (this.shown !== run) return undefined;
    this.shown = undefined;
    setBusy(false);
    transcript.conclude(outcome);
    say({ finished: `Finished in ${((performance.now() - run.start) / 1000).toFixed(2)} s`, failed: "Failed", stopped: "Stopped" }[outcome.kind]);
    return outcome;
  }

  private showLoading(loading: Loading): void {
    if (loading.state === "loading") return say(describeLoading(loading));
    if (loading.state === "ready") {
      if (this.shown) this.shown.start = performance.now();
      return say(this.shown ? "Running…" : "");
    }
    say("Not loaded");
    // A run reports it as its outcome, and typing tries again with every key.
    if (!this.shown && !this.hasReportedFailure) transcript.note("error", `error: ${loading.report}`);
    this.hasReportedFailure = true;
  }
}
