// A new line keeps the last one's indentation, with a step more after an opening bracket and one less before a closing one.

import { type IndentContext, indentOnInput, indentService, indentUnit } from "@codemirror/language";
import { EditorState, type Extension } from "@codemirror/state";

function indentAt(context: IndentContext, position: number): number {
  const before = context.state.sliceDoc(0, position).trimEnd();
  const line = before.slice(before.lastIndexOf("\n") + 1);
  const opens = /[([{]\s*(\/\/.*)?$/.test(line) && !/^\s*\/\//.test(line);
  const closes = /^\s*[)\]}]/.test(context.textAfterPos(position));
  return Math.max(0, context.countColumn(line, Math.max(0, line.search(/\S/))) + context.unit * (Number(opens) - Number(closes)));
}

export const indentation: Extension = [
  indentUnit.of("    "),
  indentService.of(indentAt),
  indentOnInput(),
  EditorState.languageData.of(() => [{ indentOnInput: /^\s*\}$/ }]),
];
