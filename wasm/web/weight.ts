// What text costs a browser to lay out, in characters.

const PER_LINE = 40;

export function weightOf(text: string): number {
  let weight = text.length;
  for (let at = text.indexOf("\n"); at >= 0; at = text.indexOf("\n", at + 1)) weight += PER_LINE;
  return weight;
}
