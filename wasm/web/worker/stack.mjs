// Watches the JavaScript engine's stack, on which WebAssembly's calls are too. Overflowing it would ruin the module.

/** So many calls with these arguments take 64 KiB, which is left for what a script's deepest call does. */
const CALLS = 32;
const BALLAST = new Array(256).fill(0);

let left = 0;

/**
 * One call with all the arguments would not do: Firefox keeps so many on the heap.
 * @returns {number}
 */
function descend() {
  left -= 1;
  return left > 0 ? Reflect.apply(descend, undefined, BALLAST) + 1 : 0;
}

export function hasStack() {
  try {
    left = CALLS;
    descend();
    return true;
  } catch {
    return false;
  }
}
