// The output that the page has yet to draw. It is bounded, and is given out in portions that a page can draw at once.

import type { Output } from "../messages";
import { weightOf } from "../weight";

/** Weights are in the units of `weightOf`. */
const ENTRY = 200;
const PICTURE = 10_000;
const PORTION = 20_000;
const MOST_TEXT = 400_000;
const MOST_PICTURES = 100;
/** What still goes out after Stop, all in one portion. */
const LAST = { text: 60_000, pictures: 2 };
/** Text is kept in pieces of about this many characters, so that a portion can end within it. */
const PIECE = 500;

const OMITTED: Output = { kind: "text", text: "\n[some output is left out]\n" };

interface Entry {
  output: Output;
  weight: number;
}

const isPicture = ({ output }: Entry): boolean => output.kind === "picture";

function supersedes(newer: Output, older: Output): boolean {
  if (newer.kind === "picture" && older.kind === "picture") return !!newer.identity && newer.identity === older.identity;
  return newer.kind === "progress" && older.kind === "progress" && !older.isFinished;
}

export class Backlog {
  private readonly entries: Entry[] = [];
  private text = 0;
  private pictures = 0;
  private hasDropped = false;

  get isEmpty(): boolean {
    return this.entries.length === 0;
  }

  add(output: Output): void {
    if (output.kind === "text") {
      this.addText(output.text);
    } else if (output.kind === "warning") {
      const text = output.text.length > PORTION ? `${output.text.slice(0, PORTION)}…` : output.text;
      this.push({ kind: "warning", text }, ENTRY + weightOf(text));
    } else {
      const older = this.entries.findLast((entry) => supersedes(output, entry.output));
      if (older) older.output = output;
      else this.push(output, output.kind === "picture" ? PICTURE : ENTRY);
    }
    this.limit(MOST_TEXT, MOST_PICTURES);
  }

  /** The oldest outputs. */
  takePortion(): Output[] {
    return this.take(PORTION);
  }

  /** The newest outputs. Those before them are left out. */
  takeLast(): Output[] {
    this.limit(LAST.text, LAST.pictures);
    return this.take(Infinity);
  }

  private take(room: number): Output[] {
    const taken = this.hasDropped ? [OMITTED] : [];
    this.hasDropped = false;
    for (let first; room > 0 && (first = this.entries[0]); room -= first.weight) {
      taken.push(first.output);
      this.remove(first);
    }
    return taken;
  }

  private addText(text: string): void {
    this.hasDropped ||= text.length > MOST_TEXT;
    for (let start = Math.max(0, text.length - MOST_TEXT), end; start < text.length; start = end) {
      // A piece does not end within a surrogate pair.
      end = start + PIECE + ((text.codePointAt(start + PIECE - 1) ?? 0) > 0xffff ? 1 : 0);
      const [piece, last] = [text.slice(start, end), this.entries.at(-1)];
      const weight = weightOf(piece);
      if (last?.output.kind === "text" && last.output.text.length < PIECE) {
        last.output.text += piece;
        last.weight += weight;
        this.text += weight;
      } else {
        this.push({ kind: "text", text: piece }, weight);
      }
    }
  }

  private push(output: Output, weight: number): void {
    this.entries.push({ output, weight });
    if (output.kind === "picture") this.pictures += 1;
    else this.text += weight;
  }

  private remove(entry: Entry): void {
    this.entries.splice(this.entries.indexOf(entry), 1);
    if (isPicture(entry)) this.pictures -= 1;
    else this.text -= entry.weight;
  }

  private limit(text: number, pictures: number): void {
    const isExcess = (entry: Entry): boolean => (isPicture(entry) ? this.pictures > pictures : this.text > text);
    for (let oldest; (this.text > text || this.pictures > pictures) && (oldest = this.entries.find(isExcess)); ) {
      this.remove(oldest);
      this.hasDropped = true;
    }
  }
}
