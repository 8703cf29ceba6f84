// The playground: joins the editor, the runner, the output and the files.

import { onRunKey } from "../dom";
import { Desk } from "./desk";
import { download } from "./files";
import { hasUnkeptDrafts } from "./library";
import { attachPrompt } from "./prompt";
import { Running } from "./running";
import { attachScheme } from "./scheme";
import { openLink, share } from "./sharing";
import { Shelf } from "./shelf";
import { part } from "./view";

const running: Running = new Running((name) => shelf.noteChange(name));
const shelf = new Shelf(running.runner);
const complete = (before: string) => running.runner.complete(before);
const onLeave = (): void => running.abandon();
const desk = new Desk({ complete, onLeave });
const run = (): void => void shelf.loaded.then(() => running.runScript(desk.editor));

attachScheme(part("scheme"));
attachPrompt(part("prompt"), part("choices"), { complete, onEnter: (line) => running.runLine(line) });
onRunKey(window, run);
part("run").onclick = run;
part("share").onclick = () => share(desk.editor.code);
part("download").onclick = () => download(`${desk.name}.rhai`, desk.editor.code);
addEventListener("hashchange", () => openLink(desk, onLeave));
addEventListener("beforeunload", (event) => (shelf.hasUnkeptFiles || hasUnkeptDrafts()) && event.preventDefault());

await openLink(desk, onLeave);
await shelf.loaded;
await running.prepare();
