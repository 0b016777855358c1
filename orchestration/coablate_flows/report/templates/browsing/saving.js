// Ticks sentences, and saves them as a file that the edit `sentences` reads.

// By corpus and id. An id means nothing in another corpus, so each has its own ticks.
const tickedSentences = new Map();

function ticksOf(list) {
  const corpus = list.scope.corpus?.[0] ?? "";
  if (!tickedSentences.has(corpus)) tickedSentences.set(corpus, new Map());
  return tickedSentences.get(corpus);
}

function tickBox(list, line) {
  const [ticks, id] = [ticksOf(list), list.ids[line]];
  return element("input", {
    type: "checkbox",
    "aria-label": "Tick this sentence",
    checked: ticks.has(id),
    change: ({ target }) => (target.checked ? ticks.set(id, [list, line]) : ticks.delete(id)),
  });
}

// The buttons, and the place where the lines for the study file appear. `refresh` follows a tick.
function savingBar(list, selected) {
  const ticks = ticksOf(list);
  const saved = element("div", { class: "saved", role: "status" });
  const save = (chosen, areTicked, caution) => {
    saveFile(list.savedAs, sentencesAsCsv(chosen, areTicked));
    const lines = [list.studyLines, !areTicked && list.linesForAll].filter(Boolean);
    fillElement(saved, [
      element("p", {}, `${list.savedAs} has ${countedAs(chosen.length, "sentence")}. `, caution && element("b", {}, caution),
        "To train without them, put it beside your study file, and add these lines there:"),
      element("pre", { tabindex: 0 }, lines.join("\n")),
    ]);
  };
  const isSample = selected.heldRows < selected.rows;
  const size = withCommas(selected.lines.length);
  const caution = isSample && `They are not all that fit, since this page holds only some. The rest are in ${list.file}. `;
  const saveAll = element(
    "button",
    { type: "button", disabled: !selected.lines.length, click: () => save(selected.lines.map((line) => [list, line]), false, caution) },
    isSample ? `Save only the ${size} that this page holds` : `Save all ${size}`,
  );
  const saveTicked = element("button", { type: "button", click: () => save([...ticks.values()], true) });
  const untick = element("button", { type: "button" }, "Untick all");
  const refresh = () => {
    saveTicked.textContent = `Save the ${withCommas(ticks.size)} ticked`;
    saveTicked.disabled = untick.disabled = !ticks.size;
  };
  untick.addEventListener("click", () => {
    ticks.clear();
    for (const box of document.querySelectorAll(".lines :checked")) box.checked = false;
    refresh();
  });
  refresh();
  return { bar: [element("p", { class: "buttons" }, "For an edit:", saveAll, saveTicked, untick), saved], refresh };
}

// The column `ticked` tells the edit that just these sentences are meant, and not all of their kind.
function sentencesAsCsv(chosen, areTicked) {
  const numbers = chosen[0][0].lines.numbers.map(({ key }) => key);
  const records = chosen.map(([list, line]) => {
    const documents = list.facets.find((facet) => facet.isOfDocument);
    const text = list.lines.text[line];
    const code = documents?.codes[list.rowOfLine[line]];
    const texts = [documents?.values[code] ?? "", documents?.titles[code] ?? "", text];
    const values = numbers.map((key) => list.lines.numbers.find((number) => number.key === key)?.values[line]);
    return [list.ids[line], checksumOf(text), ...texts.map(csvText), ...values];
  });
  const rows = [["id", "checksum", "document", "title", "text", ...numbers], ...records];
  if (areTicked) rows.forEach((row, number) => row.push(number ? "yes" : "ticked"));
  return csvFile(rows);
}

const CRC_TABLE = Int32Array.from({ length: 256 }, (_, byte) => {
  for (let bit = 0; bit < 8; bit++) byte = byte & 1 ? 0xedb88320 ^ (byte >>> 1) : byte >>> 1;
  return byte;
});

// As `sentence_checksum` in Python.
function checksumOf(text) {
  let crc = -1;
  for (const byte of new TextEncoder().encode(text)) crc = CRC_TABLE[(crc ^ byte) & 255] ^ (crc >>> 8);
  return `s${(~crc >>> 0).toString(16).padStart(8, "0")}`;
}
