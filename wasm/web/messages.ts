// What the page and its worker say to each other.

/** Something that a script shows. */
export type Output =
  | { kind: "text" | "warning"; text: string }
  /** A picture replaces the last one that had its `identity`. */
  | { kind: "picture"; svg: string; description: string; identity?: string }
  | { kind: "progress"; label: string; share?: number; details: string; isFinished: boolean };

/** How a run ended. `line` and `column` count from 1, and are 0 where the error has no place in the script. */
export type Outcome =
  | { kind: "finished" }
  | { kind: "stopped" }
  | { kind: "failed"; report: string; line: number; column: number };

export interface Completions {
  /** What has been typed of the word. */
  start: string;
  words: string[];
  signatures: string[];
}

/** How far the interpreter's download has come. `total` is missing if the host does not say. */
export type Loading = { state: "loading"; bytes: number; total?: number } | { state: "ready" } | { state: "failed"; report: string };

/** No content means that the file is removed. */
export interface FileChange {
  kind: "file";
  name: string;
  content?: Uint8Array;
}

export interface Job {
  kind: "script" | "input" | "complete";
  code: string;
}

/** Each job gets one answer. */
export type Answer = { kind: "outcome"; outcome: Outcome } | { kind: "completions"; completions: Completions };

/** `more` says that the page has drawn the last batch of replies. */
export type Request = FileChange | Job | { kind: "stop" } | { kind: "more" };

export type Reply = Output | FileChange | Answer | { kind: "loading"; loading: Loading };

export const NO_COMPLETIONS: Completions = { start: "", words: [], signatures: [] };

/** The outcome of a failure that has no place in the script. */
export const failure = (report: string): Outcome => ({ kind: "failed", report, line: 0, column: 0 });

export const WORKER_MISSING = "the interpreter could not be downloaded (worker.js did not load); check the connection, and press Run to try again";
