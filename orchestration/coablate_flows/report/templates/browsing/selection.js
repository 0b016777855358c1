// Filters, counts and sorts one list of sentences. It knows nothing of the page.
// A *row* is any sentence of the list. A *line* is one whose text the page holds.

const openedLists = new Map();

function openList(list) {
  if (!openedLists.has(list)) openedLists.set(list, readList(list));
  return openedLists.get(list);
}

async function readList(list) {
  const [{ facets, documents }, lines] = await Promise.all([list.facets, list.lines].map(unpack));
  const all = facets.map((facet) => ({ ...facet, starts: startsOf(facet.lengths) }));
  if (documents) {
    const labels = documents.values.map((name, code) => documents.titles[code] || name);
    all.push({ ...documents, key: "document", label: "document", labels, isOfDocument: true });
    for (const field of documents.fields) {
      const codes = Int32Array.from(documents.codes).map((code) => field.codes[code]);
      all.push({ ...field, key: `field.${field.label}`, codes, isShown: true });
    }
  }
  return {
    ...list,
    facets: all,
    lines,
    rowOfLine: summedSteps(lines.rowSteps),
    ids: lines.idSteps && summedSteps(lines.idSteps),
  };
}

function startsOf(lengths) {
  return lengths && [0, ...summedSteps(lengths)];
}

function codesOfRow(facet, row) {
  if (!facet.starts) return [facet.codes[row]];
  return facet.codes.slice(facet.starts[row], facet.starts[row + 1]);
}

function rowHas(facet, row, code) {
  if (!facet.starts) return facet.codes[row] === code;
  for (let at = facet.starts[row]; at < facet.starts[row + 1]; at++) {
    if (facet.codes[at] === code) return true;
  }
  return false;
}

// What an address selects. Each facet's counts are under all the filters but its own.
function selectRows(list, address) {
  const filters = list.facets
    .filter((facet) => address.get(facet.key))
    .map((facet) => ({ facet, code: facet.values.indexOf(address.get(facet.key)) }));
  const terms = searchTerms(address.get("search") ?? "", address.get("capitals") === "typed");
  const counts = new Map(list.facets.map((facet) => [facet, new Int32Array(facet.values.length)]));
  const countIn = (facet, row) => {
    const tally = counts.get(facet);
    if (!facet.starts) tally[facet.codes[row]]++;
    else for (let at = facet.starts[row]; at < facet.starts[row + 1]; at++) tally[facet.codes[at]]++;
  };
  const selected = { lines: [], terms, counts, rows: 0, heldRows: 0 };
  let nextLine = 0;
  for (let row = 0; row < list.size; row++) {
    const line = list.rowOfLine[nextLine] === row ? nextLine++ : -1;
    let failures = 0;
    let failed;
    for (const { facet, code } of filters) {
      if (!rowHas(facet, row, code)) [failures, failed] = [failures + 1, facet];
    }
    if (failures > 1) continue;
    if (!failures) {
      selected.rows++;
      if (line >= 0) selected.heldRows++;
    }
    if (terms.length && (line < 0 || !holdsTerms(list.lines.text[line], terms))) continue;
    if (failures) {
      countIn(failed, row);
      continue;
    }
    for (const facet of list.facets) countIn(facet, row);
    if (line >= 0) selected.lines.push(line);
  }
  selected.asked = filters.filter(({ facet }) => facet.starts).map(({ facet }) => address.get(facet.key));
  selected.lines = sortedLines(list, selected, address.get("sort"));
  return selected;
}

function pairedEnds(ends = []) {
  const spans = [];
  for (let at = 0; at < ends.length; at += 2) spans.push([ends[at], ends[at + 1]]);
  return spans;
}

// The word on which a line is aligned: what was searched for, or filtered by, or else marked first.
function nodeOf(list, line, { terms, asked }) {
  const text = list.lines.text[line];
  if (terms.length) return spansOfTerms(text, terms.slice(0, 1))[0];
  const spans = pairedEnds(list.lines.spans?.[line]);
  const names = list.lines.span_terms?.[line] ?? [];
  for (const value of asked) {
    const at = names.findIndex((name) => name.split("|").includes(value));
    if (at >= 0) return spans[at];
    const marked = spans.find((span) => text.slice(...span).toLowerCase().startsWith(value));
    const word = marked ?? spansOfTerms(text, searchTerms(`"${value}*"`))[0];
    if (word) return word;
  }
  return spans[0] ?? pairedEnds(list.lines.bold?.[line])[0];
}

function sortedLines(list, selected, sort = "") {
  const number = list.lines.numbers.find(({ key }) => sort === key || sort === `-${key}`);
  if (number) {
    const sign = sort === number.key ? 1 : -1;
    const [a, b] = [true, false].map((isKnown) =>
      selected.lines.filter((line) => (number.values[line] !== null) === isKnown),
    );
    return [...a.sort((x, y) => sign * (number.values[x] - number.values[y])), ...b];
  }
  if (!["left", "word", "right"].includes(sort)) return selected.lines;
  const keyed = selected.lines.map((line) => {
    const text = list.lines.text[line];
    const [start, end] = nodeOf(list, line, selected) ?? [];
    // A line with no marked word goes last.
    if (start === undefined) return { line, key: "\uffff" };
    const from = sort === "word" ? start : end;
    const near = sort === "left" ? text.slice(Math.max(start - 30, 0), start) : text.slice(from, from + 30);
    const words = plainWords(near);
    return { line, key: (sort === "left" ? words.reverse() : words).join(" ") };
  });
  return keyed.sort((a, b) => (a.key > b.key) - (a.key < b.key)).map(({ line }) => line);
}

// Without case and accents, so that "Él" sorts beside "el".
function plainWords(text) {
  const lower = text.toLowerCase();
  if (/^[ -~]*$/.test(lower)) return lower.match(/[a-z0-9]+/g) ?? [];
  return lower.normalize("NFD").replace(/[\u0300-\u036f]/g, "").match(/[\p{L}\p{N}\p{M}]+/gu) ?? [];
}
