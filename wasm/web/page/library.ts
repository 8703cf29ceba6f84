// The scripts that the picker offers, and the visitor's drafts of them.
//
// A draft is kept as `draft/NAME`. A script that is not built in, such as a link's, is listed while it has a draft, and
// has `title/NAME` and perhaps `original/NAME` beside that.

import { keysAfter, recall, remember } from "./storage";

export interface Script {
  name: string;
  title: string;
  /** What Restore goes back to, and what there is without a draft. */
  code?: string;
}

/** The bundler fills this in from scripts/lessons. */
declare const LESSONS: Required<Script>[];

export const OWN: Script = { name: "script", title: "My script", code: "// Write here, and press Run.\n\nprint(torch.rand(2, 3));\n" };
const BUILT_IN: Script[] = [...LESSONS.map((lesson, position) => ({ ...lesson, title: `${position + 1}. ${lesson.title}` })), OWN];
const SHARED = "Shared script";

/** Those that this visit has added. */
const added = new Map<string, Script>();
/** The drafts that the browser has refused. */
const unkept = new Map<string, string>();

export const isBuiltIn = (script: Script): boolean => BUILT_IN.includes(script);
export const hasUnkeptDrafts = (): boolean => unkept.size > 0;

export function allScripts(): Script[] {
  const names = new Set([...keysAfter("draft/"), ...added.keys()]);
  BUILT_IN.forEach(({ name }) => names.delete(name));
  const stored = (name: string): Script => ({ name, title: recall(`title/${name}`) ?? SHARED, code: recall(`original/${name}`) });
  const others = [...names].sort().map((name) => added.get(name) ?? stored(name));
  return [...BUILT_IN, ...others.sort((a, b) => a.title.localeCompare(b.title, "en", { numeric: true }))];
}

/** The script as it now stands, whichever tab last changed it. */
export function textOf(script: Script): string | undefined {
  return unkept.get(script.name) ?? recall(`draft/${script.name}`) ?? script.code;
}

/** Tells whether the browser took it. */
export function keepDraft(script: Script, text: string): boolean {
  const { name, title, code } = script;
  const hasDraft = text !== code;
  const isKept = remember(`draft/${name}`, hasDraft ? text : undefined);
  if (!isBuiltIn(script)) {
    added.set(name, script);
    remember(`title/${name}`, hasDraft ? title : undefined);
    remember(`original/${name}`, hasDraft ? code : undefined);
  }
  if (isKept || !hasDraft) unkept.delete(name);
  else unkept.set(name, text);
  return isKept;
}

export function deleteScript({ name }: Script): void {
  for (const kind of ["draft", "title", "original"]) remember(`${kind}/${name}`, undefined);
  added.delete(name);
  unkept.delete(name);
}

function add(name: string, wanted: string, code?: string): Script {
  const taken = new Set(allScripts().map(({ title }) => title));
  let title = wanted;
  for (let number = 2; taken.has(title); number += 1) title = `${wanted} ${number}`;
  const script = { name, title, code };
  added.set(name, script);
  return script;
}

/** A link's script gets a name of its own, so that it replaces nobody's work. */
export function addShared(code: string): Script {
  const checksum = [...code].reduce((sum, character) => (sum * 31 + (character.codePointAt(0) ?? 0)) >>> 0, 0);
  const name = `shared-${checksum.toString(16)}`;
  const known = allScripts().find((script) => script.name === name);
  if (known === undefined) return add(name, SHARED, code);
  added.set(name, { ...known, code });
  return { ...known, code };
}

/** A place for a second version of a script. */
export function addCopy({ title }: Script): Script {
  return add(`copy-${Math.random().toString(36).slice(2, 10)}`, `${title.replace(/, copy( \d+)?$/, "")}, copy`);
}
