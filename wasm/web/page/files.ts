// How files are shown, and taken away.

import { element } from "../dom";

export function download(name: string, content: Uint8Array | string): void {
  const href = URL.createObjectURL(new Blob([content as BlobPart], { type: "application/octet-stream" }));
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** The code that reads a file of this name. */
export function usageOf(name: string): string {
  const readers: [RegExp, string][] = [
    [/\.(csv|tsv)$/i, "datasets.csv"],
    [/\.(pth?|bin|safetensors|np[yz])$/i, "torch.load"],
  ];
  const quoted = JSON.stringify(name);
  if (name.endsWith(".rhai")) return `import ${quoted} as library;`;
  if (/\.(png|jpe?g|bmp|webp|tiff?|gif|p[pg]m)$/i.test(name)) return `read_image(${quoted}, apply_exif_orientation=True)`;
  return `${readers.find(([ending]) => ending.test(name))?.[1] ?? "read_text"}(${quoted})`;
}

export function sizeOf({ length }: Uint8Array): string {
  if (length < 2 ** 10) return `${length} B`;
  return length < 2 ** 20 ? `${Math.round(length / 2 ** 10)} KiB` : `${(length / 2 ** 20).toFixed(1)} MiB`;
}

/** An item of the list of files, whose `span` is for the size. */
export function fileItem(name: string, actions: { save(): void; remove(): void }): HTMLElement {
  const save = element("button", { title: `Download ${name}`, onclick: actions.save }, name);
  const remove = element("button", { ariaLabel: `Remove ${name}`, title: "Remove", onclick: actions.remove }, "×");
  return element("li", {}, save, element("span"), remove);
}
