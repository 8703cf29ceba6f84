// Sends the page one batch at a time, and the next when that has been drawn. So no script can swamp the page.

import type { Answer, Output, Reply } from "../messages";
import { Backlog } from "./backlog";
import type { Disk } from "./disk";

export class Outbox {
  private readonly backlog = new Backlog();
  /** Files are never left out, and all go together, so the page has them as they were at one moment. */
  private readonly changed = new Set<string>();
  /** The answer, and what to do once it has gone. It follows all the output. */
  private ending?: { answer: Answer; then: () => void };
  private unconfirmed = 0;

  constructor(private readonly disk: Disk) {}

  show(output: Output): void {
    this.backlog.add(output);
    this.send();
  }

  report(names: string[]): void {
    names.forEach((name) => this.changed.add(name));
    this.send();
  }

  conclude(answer: Answer, then: () => void): void {
    this.ending = { answer, then };
    this.send();
  }

  /** Sends an answer that is waiting now, with the last of the output. */
  hurry(): void {
    if (this.ending) this.post(this.backlog.takeLast());
  }

  /** Sends what belongs to no running job, out of turn. */
  tell(reply: Reply): void {
    this.unconfirmed += 1;
    postMessage([reply]);
  }

  /** The page has drawn a batch. */
  confirm(): void {
    this.unconfirmed -= 1;
    this.send();
  }

  private send(): void {
    const isOnlyAnswer = this.backlog.isEmpty && this.changed.size === 0;
    if (isOnlyAnswer ? this.ending : this.unconfirmed === 0) this.post(this.backlog.takePortion());
  }

  private post(outputs: Output[]): void {
    const files = [...this.changed].map((name) => ({ kind: "file" as const, name, content: this.disk.read(name)?.slice() }));
    const ending = this.backlog.isEmpty ? this.ending : undefined;
    this.changed.clear();
    if (ending) this.ending = undefined;
    this.unconfirmed += 1;
    const replies: Reply[] = [...files, ...outputs, ...(ending ? [ending.answer] : [])];
    postMessage(replies, { transfer: files.flatMap(({ content }) => (content ? [content.buffer] : [])) });
    ending?.then();
  }
}
