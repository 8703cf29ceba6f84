// What is kept across reloads: drafts in local storage, and files in IndexedDB.

const PREFIX = "mindtorch/1/";
const FILES = "files";

/** What is kept for all tabs, or for this one. Even naming a storage can throw. */
type Scope = "localStorage" | "sessionStorage";

export function recall(key: string, scope: Scope = "localStorage"): string | undefined {
  try {
    return window[scope].getItem(PREFIX + key) ?? undefined;
  } catch {
    return undefined;
  }
}

/** Tells whether the browser took it. No value removes the key. */
export function remember(key: string, value: string | undefined, scope: Scope = "localStorage"): boolean {
  try {
    if (value === undefined) window[scope].removeItem(PREFIX + key);
    else window[scope].setItem(PREFIX + key, value);
    return true;
  } catch {
    return false;
  }
}

/** What follows `start` in the keys that have it. */
export function keysAfter(start: string): string[] {
  try {
    return Object.keys(localStorage).filter((key) => key.startsWith(PREFIX + start)).map((key) => key.slice((PREFIX + start).length));
  } catch {
    return [];
  }
}

let database: Promise<IDBDatabase> | undefined;

async function transact<T>(mode: IDBTransactionMode, work: (store: IDBObjectStore) => IDBRequest<T> | void): Promise<T | undefined> {
  database ??= new Promise((resolve, reject) => {
    const opening = indexedDB.open("mindtorch", 1);
    opening.onupgradeneeded = () => opening.result.createObjectStore(FILES, { keyPath: "name" });
    opening.onsuccess = () => resolve(opening.result);
    opening.onerror = () => reject(opening.error);
  });
  const transaction = (await database).transaction(FILES, mode);
  const request = work(transaction.objectStore(FILES));
  return new Promise((resolve, reject) => {
    transaction.oncomplete = () => resolve(request?.result);
    transaction.onabort = () => reject(transaction.error);
  });
}

interface StoredFile {
  name: string;
  content: Uint8Array;
}

export async function storedFiles(): Promise<StoredFile[]> {
  return (await transact<StoredFile[]>("readonly", (store) => store.getAll())) ?? [];
}

export async function storedFile(name: string): Promise<Uint8Array | undefined> {
  return (await transact<StoredFile>("readonly", (store) => store.get(name)))?.content;
}

/** All or none, so that files which were saved together stay together. One without content is removed. */
export async function storeFiles(files: [string, Uint8Array | undefined][]): Promise<void> {
  await transact("readwrite", (store) => files.forEach(([name, content]) => (content ? store.put({ name, content }) : store.delete(name))));
}
