// mindtorch.js: the API for other pages.

import { element, onRunKey } from "./dom";
import type { Outcome } from "./messages";
import { Runner } from "./runner";
import { describeLoading, Transcript } from "./transcript";

export type { Completions, Loading, Outcome, Output } from "./messages";
export { Runner, type RunnerOptions } from "./runner";

export interface Snippet {
  /** Runs the code as it now stands, as the button does. */
  run(): Promise<Outcome>;
  stop(): void;
}

const STYLE = `
  :host { display: block; margin: 1em 0; border: 1px solid #8886; border-radius: 8px; overflow: hidden; }
  textarea, pre, .progress { font: 13px/1.5 ui-monospace, Menlo, Consolas, monospace; }
  textarea { display: block; box-sizing: border-box; width: 100%; padding: 12px; border: 0; background: #8881; color: inherit; }
  button { margin: 8px 12px; font: inherit; }
  [role="log"] { max-height: 32em; overflow: auto; padding: 0 12px; }
  pre { margin: 0 0 12px; overflow-wrap: anywhere; white-space: pre-wrap; } .text, .place { overflow-x: auto; white-space: pre; }
  img { display: block; max-width: 100%; } .error { color: #d5455c; }
  @media (pointer: coarse) { button { min-width: 64px; min-height: 44px; } }`;

/** Without the blank lines around it, and without the indentation that all its lines share. */
function dedented(text: string): string {
  const lines = text.trimEnd().replace(/^\s*\n/, "").split("\n");
  const indents = lines.map((line) => line.search(/\S/)).filter((indent) => indent >= 0);
  const shared = Math.min(...indents);
  return lines.map((line) => line.slice(shared)).join("\n");
}

/** Puts an editable, runnable snippet in place of an element, whose text is the code. Nothing loads until it is run. */
export function embed(target: Element): Snippet {
  const value = dedented(target.textContent ?? "");
  const editor = element("textarea", { value, rows: value.split("\n").length, wrap: "off", spellcheck: false, ariaLabel: "Script" });
  const [button, log] = [element("button", { type: "button", title: "Ctrl+Enter" }, "Run"), element("div", { role: "log" })];
  const status = element("span", { role: "status" });
  const frame = element("div", { className: "mindtorch-snippet" });
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(STYLE);
  const shadow = frame.attachShadow({ mode: "open" });
  shadow.adoptedStyleSheets = [sheet];
  shadow.append(editor, button, status, log);
  target.replaceWith(frame);

  const transcript = new Transcript(log);
  const runner = new Runner({
    onOutput: (output) => transcript.show(output),
    onLoading: (loading) => (status.textContent = describeLoading(loading)),
  });
  async function run(): Promise<Outcome> {
    transcript.clear();
    button.textContent = "Stop";
    const outcome = await runner.run(editor.value);
    if (!runner.isRunning) {
      transcript.conclude(outcome);
      button.textContent = "Run";
    }
    return outcome;
  }
  button.onclick = () => (runner.isRunning ? runner.stop() : run());
  onRunKey(frame, () => runner.isRunning || run());
  return { run, stop: () => runner.stop() };
}
