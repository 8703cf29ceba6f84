// worker.js. A worker that runs a script can neither hear nor use a timer, so there are two: the page's worker is a
// supervisor, which is always free, and which starts this same file again as the interpreter.

import { interpret } from "./interpreter";
import { INTERPRETER } from "./protocol";
import { Supervisor } from "./supervisor";

if (self.name === INTERPRETER) {
  interpret();
} else {
  const supervisor = new Supervisor();
  onmessage = ({ data }) => supervisor.receive(data);
}
