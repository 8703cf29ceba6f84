// The visitor's files: adding and removing them, and keeping them in the browser for every tab.

import type { Runner } from "../runner";
import { download, fileItem, sizeOf, usageOf } from "./files";
import { storedFile, storedFiles, storeFiles } from "./storage";
import { part, transcript } from "./view";

const LARGEST_UPLOAD = 500 * 2 ** 20;

const isSame = (a: Uint8Array, b: Uint8Array): boolean => a.length === b.length && a.every((byte, position) => byte === b[position]);

export class Shelf {
  /** Resolves when the files of earlier visits are there. */
  readonly loaded: Promise<void>;
  private readonly items = new Map<string, HTMLElement>();
  /** The files that are yet to be stored, and those that the browser has refused. */
  private readonly changed = new Set<string>();
  private readonly refused = new Set<string>();
  private isStoring = false;
  private isAdopting = false;
  private readonly otherTabs = new BroadcastChannel("mindtorch/files");

  constructor(private readonly runner: Runner) {
    this.loaded = storedFiles().then((files) => files.forEach(({ name, content }) => this.adopt(name, content)), () => {});
    this.otherTabs.onmessage = async ({ data: names }: MessageEvent<string[]>) => {
      for (const name of names) await storedFile(name).then((content) => this.adopt(name, content), () => {});
    };

    const input = part<HTMLInputElement>("upload");
    part("add").onclick = () => input.click();
    input.onchange = () => void this.add([...(input.files ?? [])]).then(() => (input.value = ""));
    addEventListener("dragover", (event) => event.dataTransfer?.types.includes("Files") && event.preventDefault());
    addEventListener("drop", (event) => {
      if (!event.dataTransfer?.files.length) return;
      // Captured, or the editor would paste the file.
      event.preventDefault();
      event.stopPropagation();
      void this.add([...event.dataTransfer.files]);
    }, { capture: true });
  }

  get hasUnkeptFiles(): boolean {
    return this.isStoring || this.refused.size > 0;
  }

  /** Hears that the runner's file of this name has changed. */
  noteChange(name: string): void {
    if (this.isAdopting) return;
    this.changed.add(name);
    if (this.isStoring) return;
    this.isStoring = true;
    // The other files of its batch come first.
    queueMicrotask(() => void this.store());
  }

  private async store(): Promise<void> {
    while (this.changed.size > 0) {
      const names = [...this.changed];
      this.changed.clear();
      const write = (names: string[]): Promise<void> => storeFiles(names.map((name) => [name, this.runner.files.get(name)]));
      const kept = async (names: string[]): Promise<void> => {
        await write(names);
        names.forEach((name) => this.refused.delete(name));
        this.otherTabs.postMessage(names);
      };
      // One file that is too large must not cost the others.
      await kept(names).catch(() => Promise.all(names.map((name) => kept([name]).catch(() => this.noteRefusal(name)))));
      names.forEach((name) => this.show(name));
    }
    this.isStoring = false;
  }

  private noteRefusal(name: string): void {
    if (!this.runner.files.has(name)) return void this.refused.delete(name);
    if (!this.refused.has(name)) transcript.note("warning", `The browser cannot keep ${name}; download it before you leave.`);
    this.refused.add(name);
  }

  /** Takes a file from the browser's storage, unless this tab has a newer version. */
  private adopt(name: string, content: Uint8Array | undefined): void {
    if (this.changed.has(name) || this.refused.has(name)) return;
    this.isAdopting = true;
    this.runner.setFile(name, content);
    this.isAdopting = false;
    this.show(name);
  }

  /** An item stays while its file changes, so that it can be clicked while a script goes on saving. */
  private show(name: string): void {
    const content = this.runner.files.get(name);
    if (content === undefined) {
      this.items.get(name)?.remove();
      return void this.items.delete(name);
    }
    const save = (): void => download(name, this.runner.files.get(name) ?? "");
    const remove = (): void => void (confirm(`Remove ${name}? This cannot be undone.`) && this.runner.setFile(name, undefined));
    const item = this.items.get(name) ?? part("files").appendChild(fileItem(name, { save, remove }));
    this.items.set(name, item);
    item.querySelector("span")?.replaceChildren(sizeOf(content));
  }

  private async add(files: File[]): Promise<void> {
    await this.loaded;
    for (const file of files) {
      try {
        if (file.size > LARGEST_UPLOAD) throw new Error("it is larger than 500 MiB");
        const [content, older] = [new Uint8Array(await file.arrayBuffer()), this.runner.files.get(file.name)];
        if (older && !isSame(older, content) && !confirm(`There is a file named ${file.name} already (${sizeOf(older)}). Replace it?`)) {
          transcript.note("notice", `Kept the older ${file.name}.`);
          continue;
        }
        this.runner.setFile(file.name, content);
        transcript.note("notice", `Added ${file.name}. Read it with ${usageOf(file.name)}`);
      } catch (problem) {
        transcript.note("error", `${file.name} cannot be added: ${(problem as Error).message}`);
      }
    }
  }
}
