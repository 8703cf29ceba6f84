// The script that is open: its editor, the picker, and what happens when two tabs have it.

import { element } from "../dom";
import type { Completions } from "../messages";
import { Editor } from "./editor";
import { addCopy, allScripts, deleteScript, isBuiltIn, keepDraft, OWN, type Script, textOf } from "./library";
import { recall, remember } from "./storage";
import { part, say, transcript } from "./view";

export interface DeskOptions {
  complete(before: string): Promise<Completions>;
  /** Hears that the open script is about to give way to another. */
  onLeave(): void;
}

/** A reload would otherwise open the link's script again. */
function forgetLink(): void {
  history.replaceState(null, "", location.pathname);
}

export class Desk {
  readonly editor: Editor;
  private readonly picker = part<HTMLSelectElement>("lesson");
  private script = OWN;
  /** The text as this tab last read or wrote it. If the library has another, a second tab has changed it. */
  private known = "";
  private hasEdited = false;

  constructor(private readonly options: DeskOptions) {
    this.editor = new Editor(part("editor"), {
      complete: options.complete,
      onSignature: (signature) => (part("signature").textContent = signature),
      onChange: (code) => code !== this.known && this.keep(code),
    });
    this.picker.onchange = () => this.turnTo(this.picker.value);
    part("restore").onclick = () => {
      this.editor.replace(this.script.code ?? this.editor.code);
      this.editor.focus();
    };
    part("delete").onclick = () => {
      if (!confirm(`Delete "${this.script.title}"? This cannot be undone.`)) return;
      deleteScript(this.script);
      this.turnTo(OWN.name);
    };
    addEventListener("storage", () => this.catchUp());
    addEventListener("pageshow", () => this.catchUp());
    this.open(recall("open", "sessionStorage") ?? recall("open"));
  }

  get name(): string {
    return this.script.name;
  }

  open(name: string | undefined): void {
    const scripts = allScripts();
    this.adopt(scripts.find((script) => script.name === name) ?? scripts[0] ?? OWN);
    [this.known, this.hasEdited] = [textOf(this.script) ?? "", false];
    // On a phone the page scrolls too.
    scrollTo(0, 0);
    this.editor.open(this.known);
    part("signature").textContent = "";
    this.showList();
    this.showButtons();
  }

  private turnTo(name: string): void {
    this.options.onLeave();
    forgetLink();
    this.open(name);
  }

  private adopt(script: Script): void {
    this.script = script;
    remember("open", script.name);
    remember("open", script.name, "sessionStorage");
  }

  private keep(code: string): void {
    if (textOf(this.script) !== this.known) this.moveToCopy();
    [this.known, this.hasEdited] = [code, true];
    if (!keepDraft(this.script, code)) say("The browser cannot keep your changes; download the script before you leave.");
    this.showButtons();
  }

  /** A tab that has only shown the script follows another's changes. One that has written in it keeps its own version. */
  private catchUp(): void {
    const text = textOf(this.script);
    if (text !== this.known && this.hasEdited) {
      this.keep(this.known);
    } else if (text === undefined) {
      this.turnTo(OWN.name);
    } else if (text !== this.known) {
      this.known = text;
      this.editor.replace(text);
    }
    this.showList();
    this.showButtons();
  }

  private moveToCopy(): void {
    const { title } = this.script;
    this.adopt(addCopy(this.script));
    forgetLink();
    this.showList();
    transcript.note("notice", `Another tab has changed "${title}", so this tab's version goes on as "${this.script.title}".`);
  }

  private showList(): void {
    const scripts = allScripts();
    if (!scripts.some(({ name }) => name === this.name)) scripts.push(this.script);
    this.picker.replaceChildren(...scripts.map(({ name, title }) => element("option", { value: name }, title)));
    this.picker.value = this.name;
  }

  private showButtons(): void {
    part("restore").hidden = this.script === OWN || this.script.code === undefined || this.script.code === this.known;
    part("delete").hidden = isBuiltIn(this.script);
  }
}
