// Shows a script's output in an element.

import { element } from "./dom";
import type { Loading, Outcome, Output } from "./messages";
import { weightOf } from "./weight";

const MOST_ENTRIES = 300;
/** In the units of `weightOf`. */
const MOST_TEXT = 600_000;
/** Printed text is in blocks of about this weight, so that only the last is laid out again as it grows. */
const BLOCK = 8000;
const LONGEST_LINE = 40_000;
const NEAR_THE_END = 40;

interface Piece {
  node: HTMLElement;
  weight: number;
}

/** A line for the visitor who waits, or none. */
export function describeLoading(loading: Loading): string {
  if (loading.state !== "loading") return "";
  const { bytes, total } = loading;
  const amount = [bytes, total].flatMap((size) => (size ? (size / 1e6).toFixed(1) : [])).join(" of ");
  return `Loading the interpreter…${bytes > 0 ? ` ${amount} MB` : ""}`;
}

export class Transcript {
  private readonly pictures = new Map<string, HTMLImageElement>();
  private bar?: { meter: HTMLProgressElement; caption: HTMLElement };
  /** The entries, and for printed text its blocks, oldest first. */
  private pieces: Piece[] = [];
  private weight = 0;
  private readonly omission = element("pre", { className: "notice" }, "[earlier output is left out]");
  private follows = true;
  private isScrollPending = false;

  constructor(private readonly root: HTMLElement) {
    let previous = 0;
    root.addEventListener("scroll", () => {
      const isAtEnd = root.scrollHeight - root.scrollTop - root.clientHeight < NEAR_THE_END;
      if (isAtEnd || root.scrollTop < previous) this.follows = isAtEnd;
      previous = root.scrollTop;
    });
  }

  clear(): void {
    this.root.replaceChildren();
    [this.pieces, this.weight] = [[], 0];
    this.begin();
  }

  /** Starts a run, whose pictures and bars replace none of the last one's. */
  begin(): void {
    this.pictures.clear();
    this.bar = undefined;
    this.follows = true;
  }

  note(kind: "input" | "notice" | "warning" | "error", text: string): void {
    // The message wraps. The quoted code after it must not, or its carets would point elsewhere.
    const [, message = "", place] = /^(.*?)(?:\n( *--> .*))?$/s.exec(text) ?? [];
    this.append(element("pre", { className: kind }, message, ...(place ? [element("div", { className: "place" }, place)] : [])));
  }

  show(output: Output): void {
    if (output.kind === "picture") this.draw(output);
    else if (output.kind === "progress") this.advance(output);
    else if (output.kind === "warning") this.note("warning", `warning: ${output.text}`);
    else this.print(output.text);
  }

  conclude(outcome: Outcome): void {
    if (outcome.kind === "failed") this.note("error", `error: ${outcome.report}`);
    if (outcome.kind === "stopped") this.note("notice", "Stopped. The variables are gone, and the files are kept.");
  }

  private print(text: string): void {
    const [block, lineEnd] = [this.openBlock(), text.indexOf("\n") + 1];
    // A full block takes only the rest of its last line.
    const part = block.weight > BLOCK && lineEnd > 0 ? text.slice(0, lineEnd) : text;
    const weight = weightOf(part);
    block.node.textContent += part;
    block.weight += weight;
    this.weight += weight;
    if (part !== text) this.print(text.slice(lineEnd));
    this.trim();
  }

  /** The block that printed text goes into. */
  private openBlock(): Piece {
    const last = this.pieces.at(-1);
    const entry = last?.node.parentElement?.className === "text" ? last.node.parentElement : undefined;
    if (last && entry && last.weight <= (last.node.textContent.endsWith("\n") ? BLOCK : LONGEST_LINE)) return last;
    const block = { node: element("div"), weight: 0 };
    (entry ?? this.root.appendChild(element("pre", { className: "text" }))).append(block.node);
    this.pieces.push(block);
    return block;
  }

  private draw({ svg, description, identity }: Extract<Output, { kind: "picture" }>): void {
    const older = identity === undefined ? undefined : this.pictures.get(identity);
    const image = older?.isConnected ? older : element("img", { onload: () => this.scroll() });
    // As an image, SVG can run and load nothing.
    image.src = `data:image/svg+xml,${encodeURIComponent(svg)}`;
    image.alt = description;
    if (identity !== undefined) this.pictures.set(identity, image);
    if (image !== older) this.append(image);
  }

  private advance({ label, share, details, isFinished }: Extract<Output, { kind: "progress" }>): void {
    if (!this.bar?.meter.isConnected) {
      this.bar = { meter: element("progress", { ariaLabel: label || "progress" }), caption: element("span") };
      this.append(element("div", { className: "progress" }, this.bar.meter, this.bar.caption));
    }
    if (share !== undefined || isFinished) this.bar.meter.value = share ?? 1;
    this.bar.caption.textContent = `${label} ${details}`.trim();
    if (isFinished) this.bar = undefined;
  }

  private append(entry: HTMLElement): void {
    this.root.append(entry);
    this.pieces.push({ node: entry, weight: 0 });
    this.trim();
  }

  /** Removes the oldest output beyond the limits, and shows the newest. */
  private trim(): void {
    for (let oldest; (this.root.childElementCount > MOST_ENTRIES || this.weight > MOST_TEXT) && (oldest = this.pieces.shift()); ) {
      const parent = oldest.node.parentElement;
      (parent !== this.root && parent?.childElementCount === 1 ? parent : oldest.node).remove();
      this.weight -= oldest.weight;
      if (!this.omission.isConnected) this.root.prepend(this.omission);
    }
    for (const [identity, image] of this.pictures) if (!image.parentNode) this.pictures.delete(identity);
    this.scroll();
  }

  private scroll(): void {
    if (this.isScrollPending) return;
    this.isScrollPending = true;
    requestAnimationFrame(() => {
      this.isScrollPending = false;
      if (this.follows) this.root.scrollTop = this.root.scrollHeight;
    });
  }
}
