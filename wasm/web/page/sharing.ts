// The Share button, and opening what it makes.

import type { Desk } from "./desk";
import { addShared, textOf } from "./library";
import { codeIn, linkTo } from "./links";
import { part, transcript } from "./view";

/** The page has no anchors, so any fragment is meant as a link. Its script is never run unasked. */
export async function openLink(desk: Desk, onLeave: () => void): Promise<void> {
  if (location.hash === "") return;
  const code = await codeIn(location.hash).catch(() => undefined);
  if (code === undefined) return transcript.note("error", "The link is damaged or cut short, so its script cannot be opened.");
  const script = addShared(code);
  onLeave();
  desk.open(script.name);
  const changes = textOf(script) === code ? "Read it, then press Run." : "It has your changes, which Restore takes back.";
  transcript.note("notice", `This script came with the link. ${changes}`);
}

export async function share(code: string): Promise<void> {
  try {
    const link = await linkTo(code);
    part<HTMLInputElement>("link").value = link;
    part<HTMLDialogElement>("sharing").showModal();
    part<HTMLInputElement>("link").select();
    const copy = async (): Promise<void> => navigator.clipboard.writeText(link);
    part("copied").textContent = await copy().then(() => "It has been copied.", () => "Copy it from here.");
  } catch (problem) {
    transcript.note("error", (problem as Error).message);
  }
}
