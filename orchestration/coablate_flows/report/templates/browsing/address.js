// An address is what follows the #, such as concept=lemon&sort=left. Here it is a Map, in order.

// Without a "=", the # names a section of the report, and the Map is empty.
function currentAddress() {
  if (!location.hash.includes("=")) return new Map();
  return new Map(new URLSearchParams(location.hash.slice(1)));
}

// An empty value takes its key out.
function hrefOf(address, changes = {}) {
  const changed = new Map([...address, ...Object.entries(changes)]);
  const kept = [...changed].filter(([, value]) => value);
  if (!kept.length) return "#sentences=";
  return `#${kept.map((pair) => pair.map(encodeURIComponent).join("=")).join("&")}`;
}
