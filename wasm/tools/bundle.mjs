// Writes the static site into wasm/dist, from wasm/web, wasm/pkg, the lessons and the manual.

import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";

import { build } from "esbuild";

import { writeManual } from "./manual.mjs";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
fs.rmSync("dist", { recursive: true, force: true });

const folder = "../scripts/lessons";
const lessons = fs.readdirSync(folder).sort().map((file) => {
  const code = fs.readFileSync(`${folder}/${file}`, "utf8");
  return { name: file.replace(".rhai", ""), title: code.slice("// ".length, code.indexOf(".")), code };
});

await build({
  absWorkingDir: process.cwd(),
  entryPoints: { playground: "web/page/main.ts", mindtorch: "web/embed.ts", worker: "web/worker/main.ts", style: "web/style.css" },
  outdir: "dist",
  bundle: true,
  minify: true,
  format: "esm",
  define: { LESSONS: JSON.stringify(lessons) },
});
const types = ["--declaration", "--emitDeclarationOnly", "--noEmit", "false", "--outDir", "dist/types"];
execFileSync(process.execPath, ["node_modules/typescript/bin/tsc", "-p", "web/tsconfig.embed.json", ...types], { stdio: "inherit" });
fs.writeFileSync("dist/mindtorch.d.ts", 'export * from "./types/embed.js";\n');
for (const file of ["index.html", "embed.html"]) fs.copyFileSync(`web/${file}`, `dist/${file}`);
for (const file of ["mindtorch_bg.wasm", "mindtorch_bg.wasm.xz"]) fs.copyFileSync(`pkg/${file}`, `dist/${file}`);
fs.writeFileSync("dist/mindtorch_bg.wasm.gz", gzipSync(fs.readFileSync("pkg/mindtorch_bg.wasm")));
writeManual("..", "dist");
console.log("wrote wasm/dist");
