// What the supervisor and the interpreter say to each other.

import type { Answer, Job, Output } from "../messages";
import type { Change } from "./disk";

/** The name of the interpreter's worker. */
export const INTERPRETER = "interpreter";

/** The module comes first. */
export type Order = { kind: "module"; module: WebAssembly.Module } | { kind: "change"; change: Change } | Job;

/** After a crash the module can do no more. */
export type News = Output | Answer | { kind: "change"; change: Change } | { kind: "crash"; reason: string };

/** `time` is that of `Date.now()`, which workers share. */
export interface Dated {
  news: News;
  time: number;
}
