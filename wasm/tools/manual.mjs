// Writes the README and docs/ as pages of the site, so that the manual is there wherever the playground is.

import fs from "node:fs";
import path from "node:path";

import { Marked } from "marked";

const STYLE = `:root { color-scheme: light dark; }
body { max-width: 56em; margin: 1em auto; padding: 0 1em; font: 15px/1.5 system-ui, sans-serif; }
code { font: 13px ui-monospace, Menlo, Consolas, monospace; } pre { padding: 12px; overflow-x: auto; background: #8881; }
table { display: block; overflow-x: auto; border-collapse: collapse; } th, td { padding: 4px 8px; border: 1px solid #8885; text-align: left; }
img { max-width: 100%; }`;

/**
 * The site's name for a file of the repository, if the site has it.
 * @param {string} file
 */
function nameInSite(file) {
  if (file === "README.md") return "manual.html";
  if (!/^docs\/(reference\/)?[^/]+$/.test(file)) return undefined;
  return `manual-${file.slice("docs/".length).replace("/README", "").replace("/", "-").replace(/\.md$/, ".html")}`;
}

/**
 * @param {string} file
 * @param {string} markdown
 */
function pageOf(file, markdown) {
  /** @param {string} href */
  const target = (href) => {
    if (/^(https?:|#)/.test(href)) return href;
    const [other = "", anchor] = href.split("#");
    const name = nameInSite(path.posix.join(path.posix.dirname(file), other));
    return name && anchor ? `${name}#${anchor}` : name;
  };
  const marked = new Marked({
    walkTokens(token) {
      if (token.type === "image") token.href = target(token.href) ?? "";
    },
    renderer: {
      heading({ tokens, depth, text }) {
        const id = text.toLowerCase().replace(/[^\w -]/g, "").replaceAll(" ", "-");
        return `<h${depth} id="${id}">${this.parser.parseInline(tokens)}</h${depth}>\n`;
      },
      // A link to source code is left as its text.
      link({ href, tokens }) {
        const text = this.parser.parseInline(tokens);
        return target(href) ? `<a href="${target(href)}">${text}</a>` : text;
      },
    },
  });
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>${/^# (.*)/m.exec(markdown)?.[1] ?? file}</title>
<style>${STYLE}</style>
<nav><a href="index.html">Playground</a> · <a href="manual.html">Manual</a></nav>
${marked.parse(markdown, { async: false })}</html>
`;
}

/**
 * @param {string} repository
 * @param {string} site
 */
export function writeManual(repository, site) {
  const docs = ["docs", "docs/reference"].flatMap((folder) =>
    fs.readdirSync(`${repository}/${folder}`, { withFileTypes: true }).filter((entry) => entry.isFile()).map(({ name }) => `${folder}/${name}`),
  );
  for (const file of ["README.md", ...docs]) {
    const content = fs.readFileSync(`${repository}/${file}`);
    fs.writeFileSync(`${site}/${nameInSite(file)}`, file.endsWith(".md") ? pageOf(file, String(content)) : content);
  }
}
