// The parts of the page that several jobs write to.

import { Transcript } from "../transcript";

export function part<T extends HTMLElement = HTMLButtonElement>(id: string): T {
  return document.getElementById(id) as T;
}

export const transcript = new Transcript(part("output"));

/** Sets the status line. */
export function say(text: string): void {
  part("status").textContent = text;
}
