// The REPL line: Enter runs it, the arrows recall earlier ones, and Tab completes a word that has been begun.

import type { Completions } from "../messages";
import { Choices } from "./choices";
import { recall, remember } from "./storage";

const MOST_REMEMBERED = 200;

export interface PromptOptions {
  /** Tells whether it took the line. */
  onEnter(line: string): boolean;
  complete(before: string): Promise<Completions>;
}

function commonStart([first = "", ...others]: string[]): string {
  let length = first.length;
  while (others.some((word) => !word.startsWith(first.slice(0, length)))) length -= 1;
  return first.slice(0, length);
}

const storedHistory = (): string[] | undefined => recall("history")?.split("\n");

export function attachPrompt(input: HTMLInputElement, list: HTMLElement, options: PromptOptions): void {
  let history = storedHistory() ?? [];
  let recalled = history.length;
  /** What was being typed before the arrows replaced it. */
  let unsent = "";
  /** Where the word that the choices would replace starts. */
  let wordStart = 0;
  const textBefore = (): string => input.value.slice(0, input.selectionStart ?? 0);
  const choices = new Choices(list, input, pick);

  function pick(word: string): void {
    input.setRangeText(word, wordStart, textBefore().length, "end");
    choices.show([]);
  }

  /** With `extend`, also types what all the words share. */
  async function complete(extend: boolean): Promise<void> {
    const before = textBefore();
    const { start, words } = await options.complete(before);
    if (textBefore() !== before || document.activeElement !== input) return;
    wordStart = before.length - start.length;
    if (extend) input.setRangeText(commonStart(words).slice(start.length), before.length, before.length, "end");
    choices.show(words.length === 1 && (extend || words[0] === start) ? [] : words);
  }

  function enter(line: string): void {
    choices.show([]);
    if (line.trim() === "" || !options.onEnter(line)) return;
    // Other tabs add to it too.
    history = [...(storedHistory() ?? history).filter((older) => older !== line), line].slice(-MOST_REMEMBERED);
    remember("history", history.join("\n"));
    [input.value, unsent, recalled] = ["", "", history.length];
  }

  function step(direction: 1 | -1): void {
    if (choices.isOpen) return choices.move(direction);
    if (recalled === history.length) unsent = input.value;
    recalled = Math.max(0, Math.min(history.length, recalled + direction));
    input.value = history[recalled] ?? unsent;
  }

  input.onblur = input.onclick = () => choices.show([]);
  input.oninput = () => {
    choices.show([]);
    if (/([A-Za-z_)\]]\w*\.\w*|[A-Za-z_]\w+)$/.test(textBefore())) void complete(false);
  };
  input.onkeydown = (event) => {
    const [{ key }, { chosen }] = [event, choices];
    const isTab = key === "Tab" && !event.shiftKey;
    if (event.isComposing) return;
    if (chosen !== undefined && (key === "Enter" || isTab)) pick(chosen);
    else if (key === "Enter") enter(input.value);
    else if (key === "ArrowUp" || key === "ArrowDown") step(key === "ArrowUp" ? -1 : 1);
    else if (isTab && /[\w.]$/.test(textBefore())) void complete(true);
    else return ["Escape", "ArrowLeft", "ArrowRight", "Home", "End"].includes(key) ? choices.show([]) : undefined;
    event.preventDefault();
  };
}
