// The script's editor.

import { acceptCompletion, autocompletion, closeBrackets, type CompletionContext, type CompletionResult, moveCompletionSelection, selectedCompletion } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap, isolateHistory } from "@codemirror/commands";
import { bracketMatching } from "@codemirror/language";
import { lintGutter, setDiagnostics } from "@codemirror/lint";
import { EditorState, type Extension } from "@codemirror/state";
import { EditorView, highlightActiveLine, keymap, lineNumbers } from "@codemirror/view";

import type { Completions } from "../messages";
import { indentation } from "./indentation";
import { language } from "./language";

export interface EditorOptions {
  onChange(code: string): void;
  onSignature(signature: string): void;
  complete(before: string): Promise<Completions>;
}

/** Takes the completion that was chosen, or else the first. */
function acceptAnyCompletion(view: EditorView): boolean {
  if (selectedCompletion(view.state) === null) moveCompletionSelection(true)(view);
  return acceptCompletion(view);
}

export class Editor {
  private readonly view: EditorView;
  private readonly extensions: Extension;

  constructor(parent: HTMLElement, private readonly options: EditorOptions) {
    this.extensions = [
      [lineNumbers(), lintGutter(), history(), bracketMatching(), closeBrackets(), highlightActiveLine(), language],
      [EditorView.lineWrapping, indentation, EditorView.contentAttributes.of({ "aria-label": "Script" })],
      // Nothing is chosen at first, so Enter starts a new line.
      autocompletion({ override: [(context) => this.suggest(context)], icons: false, selectOnOpen: false }),
      // Tab does not indent, so that the keyboard can always leave the editor.
      keymap.of([{ key: "Tab", run: acceptAnyCompletion }, ...defaultKeymap, ...historyKeymap]),
      EditorView.updateListener.of(({ docChanged, state }) => {
        if (!docChanged) return;
        options.onChange(this.code);
        const before = state.sliceDoc(0, state.selection.main.head);
        void options.complete(before).then(({ signatures }) => options.onSignature(signatures.join("  |  ")));
      }),
    ];
    this.view = new EditorView({ parent });
  }

  get code(): string {
    return this.view.state.doc.toString();
  }

  /** Starts another document, with a history of its own. */
  open(code: string): void {
    this.view.setState(EditorState.create({ doc: code, extensions: this.extensions }));
    this.view.scrollDOM.scrollTop = 0;
    this.view.dispatch({ effects: EditorView.scrollIntoView(0) });
  }

  /** Changes the text in a way that can be undone. */
  replace(code: string): void {
    this.view.dispatch({ changes: { from: 0, to: this.view.state.doc.length, insert: code }, annotations: isolateHistory.of("full") });
  }

  focus(): void {
    this.view.focus();
  }

  clearError(): void {
    this.view.dispatch(setDiagnostics(this.view.state, []));
  }

  markError(lineNumber: number, column: number, message: string): void {
    const { state } = this.view;
    if (lineNumber < 1 || lineNumber > state.doc.lines) return;
    const line = state.doc.line(lineNumber);
    const from = line.from + [...line.text].slice(0, column - 1).join("").length;
    const to = state.wordAt(from)?.to ?? Math.min(from + 1, line.to);
    // An editor that is off the screen, as on a phone, does not scroll.
    this.view.dom.scrollIntoView({ block: "nearest" });
    this.view.dispatch(setDiagnostics(state, [{ from, to, message, severity: "error" }]), { effects: EditorView.scrollIntoView(from, { yMargin: 24 }) });
  }

  private async suggest(context: CompletionContext): Promise<CompletionResult | null> {
    if (!context.explicit && !context.matchBefore(/[A-Za-z_)\]]\w*\.\w*|[A-Za-z_]\w+/)) return null;
    const before = context.state.sliceDoc(0, context.pos);
    const { start, words } = await this.options.complete(before);
    // Names that the script defines are unknown to the interpreter until it has run.
    const isBare = start !== "" && !before.endsWith(`.${start}`);
    const defined = isBare ? (this.code.match(/(?<=\b(?:let|const|fn|class) )\w+/g) ?? []) : [];
    const options = [...new Set([...words, ...defined])].filter((word) => word !== start && word.startsWith(start));
    return { from: context.pos - start.length, options: options.map((label) => ({ label })) };
  }
}
