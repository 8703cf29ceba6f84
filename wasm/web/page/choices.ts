// The list of completions over the REPL line.

import { element } from "../dom";

export class Choices {
  private words: string[] = [];
  private position = -1;

  constructor(private readonly list: HTMLElement, private readonly input: HTMLElement, private readonly onPick: (word: string) => void) {
    // The line keeps the focus.
    list.onmousedown = (event) => event.preventDefault();
  }

  get isOpen(): boolean {
    return this.words.length > 0;
  }

  /** The word that the arrows have chosen. */
  get chosen(): string | undefined {
    return this.words[this.position];
  }

  /** No words close the list. */
  show(words: string[]): void {
    [this.words, this.position] = [words, -1];
    const item = (word: string, position: number) => element("li", { id: `choice-${position}`, role: "option", onclick: () => this.onPick(word) }, word);
    this.list.replaceChildren(...words.map(item));
    this.list.hidden = !this.isOpen;
    this.input.ariaExpanded = String(this.isOpen);
    this.input.removeAttribute("aria-activedescendant");
  }

  move(step: 1 | -1): void {
    this.list.children[this.position]?.removeAttribute("aria-selected");
    this.position = this.position < 0 && step < 0 ? this.words.length - 1 : (this.position + step + this.words.length) % this.words.length;
    const item = this.list.children[this.position];
    item?.setAttribute("aria-selected", "true");
    item?.scrollIntoView({ block: "nearest" });
    this.input.setAttribute("aria-activedescendant", item?.id ?? "");
  }
}
