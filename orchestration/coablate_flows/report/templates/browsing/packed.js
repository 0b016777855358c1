// Unpacks the blocks of data that packing.py has put into the page.

const unpackedBlocks = new Map();

function unpack(name) {
  if (!unpackedBlocks.has(name)) {
    const bytes = bytesOf(document.getElementById(`packed-${name}`).textContent);
    const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"));
    unpackedBlocks.set(name, new Response(stream).json());
  }
  return unpackedBlocks.get(name);
}

function bytesOf(base64) {
  if (Uint8Array.fromBase64) return Uint8Array.fromBase64(base64);
  const characters = atob(base64);
  const bytes = new Uint8Array(characters.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = characters.charCodeAt(at);
  return bytes;
}

function summedSteps(steps) {
  let sum = 0;
  return steps.map((step) => (sum += step));
}
