// Shows the view that the address names, in place of the report, and brings the report back.

const viewElement = document.getElementById("view");
const reportTitle = document.title;
let concordance;
// What the view is of. While that stays the same, only its concordance is drawn again.
let shownSubject;
// Where the reader was in the report.
let leftAt;
let lastReportHash = "";

addEventListener("hashchange", showAddress);
showAddress();

async function showAddress() {
  const [hash, asked] = [location.hash, currentAddress()];
  if (!asked.size) return showReport();
  const contents = await unpack("contents");
  concordance ??= new Concordance(contents.lists);
  for (const [key, value] of asked) if (!value) asked.delete(key);
  const view = await findView(contents.views, asked);
  let found = await concordance.find(view.address, view.kind);
  // A word that has no view of its own, such as one end of an axis, may still have sentences.
  const isListed = ({ key, values }) => key === view.kind && values.includes(asked.get(key));
  if (view.isUnknown && !found?.list.facets.some(isListed)) found = undefined;
  if (location.hash !== hash) return;

  const focused = document.activeElement;
  const wasAtSentences = concordance.element.contains(focused);
  const subject = JSON.stringify([view.title, view.entries, Boolean(found)]);
  if (found) concordance.show(found, view.address);
  const isNew = subject !== shownSubject;
  if (isNew) layOutView(view, found ? concordance.element : noSentences(view, contents));
  shownSubject = subject;
  // A filter's control is made anew, and the keyboard must not lose its place.
  const control = focused.id.startsWith("concordance-") && document.getElementById(focused.id);
  if (control) control.focus({ preventScroll: !isNew });
  else if (!isNew && found && !focused.isConnected) goToSentences();
  // A count was clicked, and the view's other parts stand before its sentences.
  else if (found && asked.has("sentences") && (isNew || !wasAtSentences) && view.parts.some(isBeforeSentences)) {
    goToSentences();
  }
  viewElement.dataset.address = hash;
  viewElement.dispatchEvent(new Event("viewshown", { bubbles: true }));
}

// The focus does not go to the search box, for which a phone would bring up its keyboard.
function goToSentences() {
  concordance.element.focus({ preventScroll: true });
  concordance.element.scrollIntoView();
}

function isBeforeSentences(part) {
  return part.blocks.length > 0 && part.place <= 0;
}

// Each entry that fits the address completes it, so a concept opens in the first dataset that has it.
async function findView(indexes, asked) {
  const kind = [...asked.keys()].find((key) => Object.hasOwn(indexes, key));
  if (!kind) return { title: "Sentences", address: asked, entries: [], parts: [], others: [] };
  const index = await unpack(indexes[kind]);
  const address = new Map(asked);
  const [entries, others] = [[], []];
  for (const entry of index.filter(([keys]) => keys[kind] === asked.get(kind))) {
    const keys = Object.entries(entry[0]);
    const fits = keys.every(([key, value]) => (address.get(key) ?? value) === value);
    if (fits) keys.forEach(([key, value]) => address.set(key, value));
    (fits ? entries : others).push(entry);
  }
  const stored = await Promise.all(entries.map(async ([, block, at]) => (await unpack(block))[at]));
  const parts = stored.flat().sort((a, b) => a.place - b.place);
  const title = parts.find((part) => part.title)?.title ?? `${kind[0].toUpperCase()}${kind.slice(1)}: ${asked.get(kind)}`;
  return { kind, title, address, entries, parts, others: others.map(([keys]) => keys), isUnknown: !entries.length };
}

function noSentences(view, contents) {
  let said = contents.lists.length ? "" : contents.noLists;
  if (view.isUnknown) said = `This report has no such ${view.kind}${view.others.length ? " there" : ""}.`;
  else if (view.address.has("sentences") || !view.parts.some(({ blocks }) => blocks.length)) {
    said ||= "This page has no such sentences.";
  }
  return said && element("p", { class: "no-sentences" }, said);
}

function layOutView(view, sentences) {
  // A dataset's own view has its name in the title.
  const placeOf = (keys) =>
    [!["relation", "paradigm"].includes(view.kind) && keys.dataset, keys.corpus].filter(Boolean).join(", ");
  const here = placeOf(Object.assign({}, ...view.entries.map(([keys]) => keys)));
  const elsewhere = new Map(view.others.map((keys) => [placeOf(keys), hrefOf(Object.entries(keys))]));
  elsewhere.delete(here);
  const links = [...elsewhere].map(([place, href], at) => [at > 0 && "; ", element("a", { href }, place)]);
  const partsWhere = (holds) => {
    const parts = view.parts.filter((part) => part.blocks.length && holds(part.place));
    return parts.length > 0 && element("div", { class: "view-parts" }, parts.map(partElement));
  };
  const heading = element("h2", { id: "view-title", tabindex: -1 }, view.title);
  if (viewElement.hidden) leftAt = { top: scrollY, focused: document.activeElement, hash: lastReportHash };
  fillElement(viewElement, [
    element("p", { class: "back" }, element("a", { href: leftAt.hash || "#" }, "← The report")),
    heading,
    (here || links.length > 0) &&
      element("p", { class: "muted" }, here && `In ${here}. `, links.length > 0 && ["Also in: ", links, "."]),
    sentences === concordance.element &&
      view.parts.some(isBeforeSentences) &&
      element("button", { type: "button", class: "to-sentences", click: goToSentences }, "Go to the corpus's sentences ↓"),
    partsWhere((place) => place <= 0),
    sentences,
    partsWhere((place) => place > 0),
  ]);
  viewElement.hidden = false;
  document.body.classList.add("shows-view");
  document.title = `${view.title} – ${reportTitle}`;
  scrollTo(0, 0);
  heading.focus({ preventScroll: true });
}

function showReport() {
  lastReportHash = location.hash;
  if (viewElement.hidden) return;
  viewElement.hidden = true;
  document.body.classList.remove("shows-view");
  document.title = reportTitle;
  shownSubject = undefined;
  delete viewElement.dataset.address;
  if (location.hash !== leftAt.hash) return document.getElementById(location.hash.slice(1))?.scrollIntoView();
  scrollTo(0, leftAt.top);
  leftAt.focused.focus({ preventScroll: true });
}

function partElement({ heading, blocks, isWide }) {
  const attributes = { class: isWide ? "view-part whole" : "view-part" };
  return element("section", attributes, heading && element("h3", {}, heading), blocks.map(blockElement));
}

function blockElement(block) {
  const cellOf = (cell) => (Array.isArray(cell) ? element("a", { href: cell[1] }, cell[0]) : cell);
  if ("paragraph" in block) return element("p", {}, cellOf(block.paragraph));
  if ("html" in block) {
    // A template has made it, and has escaped all text in it.
    return Object.assign(element("div"), { innerHTML: block.html });
  }
  const classOf = (column) => !block.textColumns.includes(column) && "number";
  const isLong = block.rows.length > 12;
  const header = block.header.map((name, column) =>
    element("th", { scope: "col", class: classOf(column) }, isLong && name ? element("button", {}, name) : name),
  );
  const rows = block.rows.map((row) =>
    element("tr", {}, row.map((cell, column) => element("td", { class: classOf(column) }, cellOf(cell)))),
  );
  const table = element("table", {}, element("thead", {}, element("tr", {}, header)), element("tbody", {}, rows));
  return [
    block.caption && element("p", { class: "caption" }, block.caption),
    element("div", { class: isLong ? "scroll long" : "scroll", tabindex: 0 }, table),
  ];
}
