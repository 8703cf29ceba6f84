// Colours for the script language.

import { HighlightStyle, StreamLanguage, type StringStream, syntaxHighlighting } from "@codemirror/language";
import type { Extension } from "@codemirror/state";
import { tags } from "@lezer/highlight";

const KEYWORD = /^(let|const|if|else|switch|while|loop|do|until|for|in|break|continue|return|throw|try|catch|finally|fn|class|import|export|private|as|with|self|(del|global|nonlocal)(?= +[\p{L}_]))(?![\p{L}\p{N}_])/u;

/** What is open, innermost last: a quote, a comment's end, or the brace that ends a hole in a backtick string. */
type State = string[];

function inText(stream: StringStream, open: State, end: string): string {
  while (!stream.eol()) {
    if (stream.match(end)) {
      open.pop();
      break;
    }
    if (end === "`" && stream.match("${")) {
      open.push("}");
      break;
    }
    if (stream.next() === "\\") stream.next();
  }
  return end === "*/" ? "comment" : "string";
}

function token(stream: StringStream, open: State): string | null {
  const end = open.at(-1);
  if (end !== undefined && end !== "}") return inText(stream, open, end);
  if (stream.match(/^\/\/.*/)) return "comment";
  if (stream.match(/^(rf|fr|r|f)?'''|^(rf|fr|r|f)"""/)) {
    open.push(stream.current().slice(-3));
    return "string";
  }
  if (stream.match(/^(rf|fr|r|f)?("(\\.|[^"\\])*"?|'(\\.|[^'\\])*'?)/)) return "string";
  if (stream.match(/^(`|\/\*)/)) {
    open.push(stream.current() === "`" ? "`" : "*/");
    return stream.current() === "`" ? "string" : "comment";
  }
  if (stream.match(/^(0x[\da-f_]+|\d[\d_]*(\.\d+)?(e[+-]?\d+)?|(true|false|none)\b)/i)) return "number";
  if (stream.match(KEYWORD)) return "keyword";
  if (stream.match(/^[\p{L}\p{M}\p{N}_]+/u)) return stream.peek() === "(" ? "typeName" : null;
  const symbol = stream.next();
  if (end === "}" && symbol === "{") open.push("}");
  return end === "}" && symbol === "}" && open.pop() && open.at(-1) === "`" ? "string" : null;
}

export const language: Extension = [
  StreamLanguage.define<State>({
    startState: () => [],
    copyState: (open) => [...open],
    token,
    languageData: { commentTokens: { line: "//" }, closeBrackets: { brackets: ["(", "[", "{", '"', "'", "`"] } },
  }),
  syntaxHighlighting(
    HighlightStyle.define([
      { tag: tags.comment, class: "token-comment" },
      { tag: tags.string, class: "token-string" },
      { tag: tags.number, class: "token-number" },
      { tag: tags.keyword, class: "token-keyword" },
      { tag: tags.typeName, class: "token-call" },
    ]),
  ),
];
