// The worker's files and folders. The page keeps a copy of the files, and is told of each change.

const MOST_FILES = 1000;
/** A log grows by many small writes, and each report copies all of it. */
const REPORT_MS = 250;

function nameOf(path: string): string {
  const parts: string[] = [];
  for (const part of path.split("/")) {
    if (part === "..") parts.pop();
    else if (part !== "" && part !== ".") parts.push(part);
  }
  return parts.join("/");
}

const isWithin = (name: string, folder: string): boolean => name === folder || name.startsWith(`${folder}/`);

export class Disk {
  private readonly files = new Map<string, Uint8Array>();
  /** Those that a script has made. Any other exists while a file is in it. */
  private readonly folders = new Set<string>();
  /** For a file that is being appended to, the buffer of which it is the start. */
  private readonly room = new WeakMap<Uint8Array, Uint8Array>();
  private readonly grown = new Set<string>();
  private reported = 0;

  constructor(private readonly report: (name: string, content?: Uint8Array) => void) {}

  /** Takes a change that the page has made. */
  receive(name: string, content?: Uint8Array): void {
    if (content) this.files.set(name, content);
    else this.files.delete(name);
  }

  read(path: string): Uint8Array | undefined {
    return this.files.get(nameOf(path));
  }

  write(path: string, content: Uint8Array): void {
    this.keep(nameOf(path), content);
    this.report(nameOf(path), content);
  }

  append(path: string, more: Uint8Array): void {
    const before = this.read(path) ?? new Uint8Array();
    const length = before.length + more.length;
    let buffer = this.room.get(before);
    if (buffer === undefined || buffer.length < length) {
      buffer = new Uint8Array(2 * length);
      buffer.set(before);
    }
    buffer.set(more, before.length);
    const after = buffer.subarray(0, length);
    this.room.set(after, buffer);
    this.keep(nameOf(path), after);
    this.grown.add(nameOf(path));
    if (performance.now() - this.reported > REPORT_MS) this.reportGrown();
  }

  reportGrown(): void {
    for (const name of this.grown) this.report(name, this.files.get(name)?.slice());
    this.grown.clear();
    this.reported = performance.now();
  }

  remove(path: string): void {
    this.files.delete(nameOf(path));
    this.report(nameOf(path));
  }

  rename(from: string, to: string): void {
    const [source, target] = [nameOf(from), nameOf(to)];
    for (const [name, content] of [...this.files].filter(([name]) => isWithin(name, source))) {
      this.remove(name);
      this.write(target + name.slice(source.length), content.slice());
    }
    for (const name of [...this.folders].filter((name) => isWithin(name, source))) {
      this.folders.delete(name);
      this.folders.add(target + name.slice(source.length));
    }
  }

  createFolder(path: string): void {
    const parts = nameOf(path).split("/").filter((part) => part !== "");
    parts.forEach((_, last) => this.folders.add(parts.slice(0, last + 1).join("/")));
  }

  removeFolder(path: string): void {
    this.folders.delete(nameOf(path));
  }

  list(path: string): string[] | undefined {
    const folder = nameOf(path);
    const prefix = folder && `${folder}/`;
    const inside = [...this.files.keys(), ...this.folders].filter((name) => name.startsWith(prefix));
    const names = inside.map((name) => name.slice(prefix.length).replace(/\/.*/s, ""));
    return names.length > 0 || folder === "" || this.folders.has(folder) ? [...new Set(names)] : undefined;
  }

  private keep(name: string, content: Uint8Array): void {
    if (this.files.size >= MOST_FILES && !this.files.has(name)) throw new Error(`the playground keeps at most ${MOST_FILES} files`);
    this.files.set(name, content);
  }
}
