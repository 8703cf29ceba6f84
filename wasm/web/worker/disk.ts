// Files and folders. The interpreter and the supervisor each have a disk, and make the same changes to it.

const MOST_FILES = 1000;

export type Change =
  | { action: "write" | "append"; path: string; content: Uint8Array }
  | { action: "remove" | "createFolder" | "removeFolder"; path: string }
  | { action: "rename"; path: string; to: string };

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

  read(path: string): Uint8Array | undefined {
    return this.files.get(nameOf(path));
  }

  list(path: string): string[] | undefined {
    const folder = nameOf(path);
    const prefix = folder && `${folder}/`;
    const inside = [...this.files.keys(), ...this.folders].filter((name) => name.startsWith(prefix));
    const names = inside.map((name) => name.slice(prefix.length).replace(/\/.*/s, ""));
    return names.length > 0 || folder === "" || this.folders.has(folder) ? [...new Set(names)] : undefined;
  }

  /** Throws if a script may not make the change. */
  admit(change: Change): void {
    const isNew = "content" in change && this.read(change.path) === undefined;
    if (isNew && this.files.size >= MOST_FILES) throw new Error(`the playground keeps at most ${MOST_FILES} files`);
  }

  /** Gives the names of the files that it has changed. */
  apply(change: Change): string[] {
    const name = nameOf(change.path);
    switch (change.action) {
      case "write":
        this.files.set(name, change.content);
        return [name];
      case "append":
        this.append(name, change.content);
        return [name];
      case "remove":
        this.files.delete(name);
        return [name];
      case "rename":
        return this.rename(name, nameOf(change.to));
      case "createFolder":
        name.split("/").forEach((part, last, parts) => part !== "" && this.folders.add(parts.slice(0, last + 1).join("/")));
        return [];
      case "removeFolder":
        this.folders.delete(name);
        return [];
    }
  }

  /** The change that gives another disk this one's version of a file. */
  copyOf(path: string): Change {
    const content = this.read(path);
    return content ? { action: "write", path, content } : { action: "remove", path };
  }

  /** The changes that make an empty disk into this one. */
  copy(): Change[] {
    const folders = [...this.folders].map((path): Change => ({ action: "createFolder", path }));
    return [...folders, ...[...this.files.keys()].map((path) => this.copyOf(path))];
  }

  private append(name: string, more: Uint8Array): void {
    const before = this.files.get(name) ?? new Uint8Array();
    const length = before.length + more.length;
    let buffer = this.room.get(before);
    if (buffer === undefined || buffer.length < length) {
      buffer = new Uint8Array(2 * length);
      buffer.set(before);
    }
    buffer.set(more, before.length);
    const after = buffer.subarray(0, length);
    this.room.set(after, buffer);
    this.files.set(name, after);
  }

  private rename(source: string, target: string): string[] {
    const moved = (name: string): string => target + name.slice(source.length);
    for (const name of [...this.folders].filter((name) => isWithin(name, source))) {
      this.folders.delete(name);
      this.folders.add(moved(name));
    }
    return [...this.files].filter(([name]) => isWithin(name, source)).flatMap(([name, content]) => {
      this.files.delete(name);
      this.files.set(moved(name), content);
      return [name, moved(name)];
    });
  }
}
