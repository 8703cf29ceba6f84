// Shared links: `#code1=` and then the script's UTF-8, deflated, in URL-safe base64. The fragment reaches no server.

const MARK = "#code1=";
const LONGEST_SCRIPT = 1_000_000;

export async function linkTo(code: string): Promise<string> {
  const plain = new Blob([code]);
  if (plain.size > LONGEST_SCRIPT) throw new Error("the script is too long for a link");
  const packed = await new Response(plain.stream().pipeThrough(new CompressionStream("deflate"))).arrayBuffer();
  const base64 = btoa(Array.from(new Uint8Array(packed), (byte) => String.fromCharCode(byte)).join(""));
  return new URL(MARK + base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", ""), location.href).href;
}

/** Rejects a link that is damaged, or that would unpack to more than a script can be. */
export async function codeIn(fragment: string): Promise<string> {
  if (!fragment.startsWith(MARK)) throw new Error("the marker is damaged");
  const base64 = fragment.slice(MARK.length).replaceAll("-", "+").replaceAll("_", "/");
  const packed = new Blob([Uint8Array.from(atob(base64), (character) => character.charCodeAt(0))]);
  let size = 0;
  const limit = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, output) {
      size += chunk.length;
      if (size > LONGEST_SCRIPT) output.error(new Error("the script is too long"));
      else output.enqueue(chunk);
    },
  });
  return new Response(packed.stream().pipeThrough(new DecompressionStream("deflate")).pipeThrough(limit)).text();
}
