// One line of the concordance: the sentence, where it is from, and its context on request.

function lineElement(list, line, selected, address) {
  const text = list.lines.text[line];
  const layers = {
    mark: pairedEnds(list.lines.spans?.[line]),
    b: pairedEnds(list.lines.bold?.[line]),
    u: spansOfTerms(text, selected.terms),
  };
  const node = nodeOf(list, line, selected);
  const halves = node
    ? [
        element("span", { class: "left" }, markedText(text, layers, 0, node[0])),
        element("span", { class: "right" }, markedText(text, layers, node[0], text.length)),
      ]
    : markedText(text, layers, 0, text.length);
  const rewritten = list.lines.rewritten?.[line];
  const item = element(
    "li",
    {},
    list.ids && tickBox(list, line),
    element("p", { class: node ? "sentence aligned" : "sentence", lang: list.language, dir: "auto" }, halves),
    rewritten &&
      quotedLine(list, "Rewritten", markedText(rewritten, { mark: pairedEnds(list.lines.rewritten_spans?.[line]) }, 0, rewritten.length)),
  );
  item.append(element("p", { class: "source" }, sourceOf(list, line, address), contextButton(list, line, item, address.has("context"))));
  return item;
}

// A stretch of the text, with each layer's spans inside elements of the layer's name.
function markedText(text, layers, from, to) {
  const ends = Object.values(layers).flat(2).filter((end) => from < end && end < to);
  const cuts = [...new Set([from, ...ends, to])].sort((a, b) => a - b);
  return cuts.slice(1).map((end, at) => {
    let piece = text.slice(cuts[at], end);
    for (const [tag, spans] of Object.entries(layers)) {
      if (spans.some((span) => span[0] <= cuts[at] && end <= span[1])) piece = element(tag, {}, piece);
    }
    return piece;
  });
}

function sourceOf(list, line, address) {
  const facts = [];
  for (const { label, values, decimals, isSigned } of list.lines.numbers) {
    if (values[line] === null) continue;
    const shown = `${isSigned && values[line] > 0 ? "+" : ""}${values[line].toFixed(decimals)}`;
    facts.push(element("span", {}, `${label} `, element("b", {}, shown)));
  }
  for (const facet of list.facets) {
    const codes = codesOfRow(facet, list.rowOfLine[line]).filter((code) => facet.values[code]);
    if (!codes.length) continue;
    if (facet.isOfDocument) {
      const href = hrefOf(address, { document: facet.values[codes[0]] });
      facts.push(element("a", { href, title: "Only this document's sentences" }, facet.labels[codes[0]]));
    } else if (facet.isShown) {
      const values = codes.map((code) => facet.values[code]).join(", ");
      facts.push(element("span", {}, `${facet.label}: ${values}`));
    }
  }
  return facts;
}

function quotedLine(list, label, text) {
  const quoted = element("span", { lang: list.language, dir: "auto" }, text);
  return element("p", { class: "quoted" }, element("span", { class: "label" }, `${label}: `), quoted);
}

function contextButton(list, line, item, isOpen) {
  if (list.context === null) return null;
  const button = element("button", { type: "button", "aria-expanded": "false" }, "Context");
  const context = element("div", { class: "context", hidden: true });
  const toggle = async () => {
    fillElement(context, await contextOf(list, line));
    item.append(context);
    context.hidden = !context.hidden;
    button.ariaExpanded = !context.hidden;
  };
  button.addEventListener("click", toggle);
  if (isOpen) toggle();
  return button;
}

async function contextOf(list, line) {
  const context = await unpack(list.context);
  context.places ??= new Map(summedSteps(context.rowSteps).map((row, at) => [row, at]));
  const at = context.places.get(list.rowOfLine[line]);
  const note = (text) => element("p", { class: "quoted label" }, text);
  if (at === undefined) return [note(`This page has no room for this sentence's context. See ${list.file}.`)];
  const kinds = [
    ["before", "Before it", "It begins its document."],
    ["after", "After it", "It ends its document."],
    ["replacement", "Replaced by", "Nothing took its place."],
  ].filter(([column]) => context[column] && context[column][at] !== null);
  if (!kinds.length) return [note("The list is so long that this sentence's context was not kept.")];
  return kinds.map(([column, label, none]) =>
    context[column][at] ? quotedLine(list, label, context[column][at]) : note(none),
  );
}
