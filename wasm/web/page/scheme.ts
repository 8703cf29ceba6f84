// Light or dark.

import { recall, remember } from "./storage";

export function attachScheme(button: HTMLElement): void {
  const { style } = document.documentElement;
  style.colorScheme = recall("scheme") ?? "";
  button.onclick = () => {
    const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    style.colorScheme = isDark ? "light" : "dark";
    remember("scheme", style.colorScheme);
  };
}
