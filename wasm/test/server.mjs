// Serves the built site for the tests.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";

/** Only a test that fails waits this long. */
export const PATIENCE_MS = 180_000;

export async function serve() {
  const server = spawn(process.execPath, [fileURLToPath(new URL("../tools/serve.mjs", import.meta.url)), "0"]);
  return { site: String((await once(server.stdout, "data"))[0]).trim(), close: () => server.kill() };
}
