// Gives every table and figure its buttons for saving, also in a view that is drawn later.
// LATEX has the `RULES` of latex.py.
(() => {
  const NUMBER = String.raw`[-+−]?(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?(?:e[-+]?\d+)?%?`;
  const [LONE_NUMBER, INTERVAL] = [RegExp(`^${NUMBER}$`), RegExp(`^${NUMBER} to ${NUMBER}$`)];
  const WITH_INTERVAL = RegExp(String.raw`^(${NUMBER})(?: \((${NUMBER}) to (${NUMBER})\))?(\*?)$`);
  const [COLUMN_WIDTH, PNG_WIDTH] = ["7.7cm", 1800];
  const SVG_STYLES = `fill fill-opacity stroke stroke-width stroke-dasharray stroke-opacity opacity
    font-family font-size font-weight font-style text-anchor dominant-baseline`.split(/\s+/);

  const oneLine = (text) => text.normalize().replace(RegExp(LATEX.spaces, "g"), " ").trim();

  // The text that a table shows, in its present order. Headings above each other are joined.
  function columnsOf(table) {
    const [headings, rows] = [[], []];
    for (const row of table.rows) {
      if (row.parentElement === table.tHead) headings.push(row);
      else if (!row.hidden) rows.push(row);
    }
    const [above, body] = [gridOf(headings), gridOf(rows)];
    return (above[0] ?? body[0] ?? []).map((_, column) => {
      const stack = [...new Set(above.map((cells) => cells[column]))].filter(Boolean);
      return {
        heading: stack.map((cell) => oneLine(cell.textContent)).join(": "),
        isNumber: (stack.at(-1) ?? body[0][column]).classList.contains("number"),
        cells: body.map((cells) => oneLine(cells[column]?.textContent ?? "")),
      };
    });
  }

  // A cell stands in every place that it spans.
  function gridOf(rows) {
    const grid = rows.map(() => []);
    rows.forEach((row, top) => {
      let left = 0;
      for (const cell of row.cells) {
        while (grid[top][left]) left++;
        for (const spanned of grid.slice(top, top + cell.rowSpan)) {
          for (let step = 0; step < cell.colSpan; step++) spanned[left + step] = cell;
        }
      }
    });
    return grid;
  }

  const rowsOf = (columns) => (columns[0] ?? []).map((_, row) => columns.map((cells) => cells[row]));

  function asCsv(table) {
    const columns = columnsOf(table).flatMap(endsApart).flatMap(estimatesApart).map(({ heading, isNumber, cells }) => [
      csvText(heading),
      ...cells.map((cell) => (isNumber && LONE_NUMBER.test(cell) ? csvNumber(cell) : csvText(cell))),
    ]);
    return csvFile(rowsOf(columns));
  }

  // A column of intervals becomes two columns of numbers.
  function endsApart(column) {
    const filled = column.cells.filter(Boolean);
    if (!column.isNumber || !filled.length || !filled.every((cell) => INTERVAL.test(cell))) return column;
    return ["low", "high"].map((end, place) => ({
      heading: `${column.heading}: ${end}`,
      isNumber: true,
      cells: column.cells.map((cell) => cell.split(" to ")[place] ?? ""),
    }));
  }

  // So does the interval in "0.5 (0.1 to 0.9)*", and the star gets a column too.
  function estimatesApart(column) {
    const matches = column.cells.map((cell) => cell.match(WITH_INTERVAL));
    if (!column.isNumber || !matches.some((match) => match?.[2])) return column;
    const part = (name, place) => ({
      heading: `${column.heading}: ${name}`,
      isNumber: true,
      cells: matches.map((match) => {
        const text = match?.[place] ?? "";
        // In "55% (29 to 94)", the ends are percentages too.
        return match?.[1].endsWith("%") && /\d$/.test(text) ? `${text}%` : text;
      }),
    });
    const estimates = { ...column, cells: matches.map((match, row) => match?.[1] ?? column.cells[row]) };
    const stars = matches.some((match) => match?.[4]) ? [part("star", 4)] : [];
    return [estimates, part("low", 2), part("high", 3), ...stars];
  }

  const csvNumber = (text) => text.replace(/^\+|,/g, "").replace("−", "-");

  function asLatex(table, label) {
    const columns = columnsOf(table);
    const escaped = columns.map(({ heading, isNumber, cells }) => [
      latexHeading(heading),
      ...cells.map(latexText).map((cell) => (isNumber ? cell.replace(/\$-\$|\{-\}|-/g, () => "$-$") : cell)),
    ]);
    const [header, ...rows] = rowsOf(escaped).map((cells) => `${cells.join(" & ")} \\\\`);
    const begin = `\\begin{tabular}{${columns.map(latexColumn).join("")}}`;
    const lines = [begin, "\\toprule", header, "\\midrule", ...rows, "\\bottomrule", "\\end{tabular}"];
    return `${[`% ${label}. ${LATEX.needs}`, ...standIns(lines.join("")), ...lines].join("\n")}\n`;
  }

  function latexText(text) {
    const escaped = [...text].map((character) => LATEX.escapes[character] ?? character);
    return escaped.join("").replace(RegExp(LATEX.loneMark, "g"), "$1");
  }

  function latexHeading(text) {
    const lines = [];
    for (const word of text.split(" ")) {
      const longer = `${lines.at(-1)} ${word}`;
      if (lines.length && [...longer].length <= LATEX.headingWidth) lines[lines.length - 1] = longer;
      else lines.push(word);
    }
    const stacked = lines.map(latexText).join("\\\\");
    return lines.length > 1 ? `\\shortstack[r]{${stacked}}` : stacked;
  }

  function latexColumn({ isNumber, cells }) {
    if (isNumber) return "r";
    return cells.some((cell) => [...cell].length > LATEX.longestLine) ? LATEX.paragraphColumn : "l";
  }

  function standIns(source) {
    const lines = [...new Set(source.match(RegExp(LATEX.foreign, "gu")))].map((letter) => {
      const code = letter.codePointAt(0).toString(16).toUpperCase().padStart(4, "0");
      return LATEX.standIn.replace("LETTER", letter).replace("CODE", code);
    });
    return lines.length ? [LATEX.aboutStandIns, ...lines] : [];
  }

  const decoded = (base64) => Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));

  // A figure that a script has drawn takes its looks from the page, and here from the light theme.
  function asSvg(drawing) {
    const copy = drawing.cloneNode(true);
    const [shown, copied] = [drawing, copy].map((svg) => [svg, ...svg.querySelectorAll("*")]);
    document.documentElement.classList.add("light");
    shown.forEach((part, place) => {
      const style = getComputedStyle(part);
      for (const name of SVG_STYLES) copied[place].style.setProperty(name, style.getPropertyValue(name));
    });
    document.documentElement.classList.remove("light");
    if (!copy.hasAttribute("width")) copy.setAttribute("width", COLUMN_WIDTH);
    return new XMLSerializer().serializeToString(copy);
  }

  async function asPng(drawing) {
    const image = new Image();
    image.src = `data:image/svg+xml,${encodeURIComponent(asSvg(drawing))}`;
    await image.decode();
    const { width, height } = drawing.viewBox.baseVal?.width ? drawing.viewBox.baseVal : image;
    const canvas = new OffscreenCanvas(PNG_WIDTH, Math.round((PNG_WIDTH * height) / width));
    const context = canvas.getContext("2d");
    context.fillStyle = "white";
    context.fillRect(0, 0, canvas.width, canvas.height);
    context.drawImage(image, 0, 0, canvas.width, canvas.height);
    return canvas.convertToBlob();
  }

  // What a table or a figure is called: its own label, or else the heading that it stands under.
  function labelOf(holder) {
    const caption = holder.previousElementSibling?.matches(".caption") ? holder.previousElementSibling : null;
    const named = caption ?? holder.querySelector("caption, figcaption, img, svg[aria-label]");
    const heading = holder.parentElement.closest(":has(> :is(summary, h2, h3))")?.querySelector("summary, h2, h3");
    return oneLine(holder.ariaLabel || named?.alt || named?.ariaLabel || (named ?? heading)?.textContent || "table");
  }

  const stemOf = (label) => (label.split(". ")[0].toLowerCase().match(/[\p{L}\p{N}_]+/gu) ?? ["table"]).join("-").slice(0, 60);

  // `formats` has, by a button's text, the file's ending and a function that gives its content.
  function saveBar(holder, formats, stem) {
    const bar = Object.assign(document.createElement("div"), { className: "save" });
    for (const [format, [ending, content]] of Object.entries(formats)) {
      const button = Object.assign(document.createElement("button"), { type: "button", textContent: format });
      button.ariaLabel = `Save as ${format}: ${labelOf(holder)}`;
      button.addEventListener("click", async () => saveFile(`${stem || stemOf(labelOf(holder))}.${ending}`, await content()));
      bar.append(button);
    }
    return bar;
  }

  function offerTable(holder) {
    const table = () => holder.querySelector("table") ?? holder;
    const formats = { CSV: ["csv", () => asCsv(table())], LaTeX: ["tex", () => asLatex(table(), labelOf(holder))] };
    const bar = saveBar(holder, formats);
    holder.after(bar);
    if (holder.matches(".long")) describeLong(holder, bar);
  }

  // A long table scrolls in a box, often with no scroll bar, and may have hundreds of links to tab through.
  function describeLong(holder, bar) {
    const rows = holder.querySelector("tbody").rows.length;
    bar.append(`${rows.toLocaleString("en")} ${rows === 1 ? "row" : "rows"} in all`);
    const skip = Object.assign(document.createElement("button"), { type: "button", className: "skip-table" });
    skip.textContent = "Skip this table";
    skip.addEventListener("click", () => bar.querySelector("button").focus());
    holder.prepend(skip);
  }

  function offerFigure(figure) {
    const part = (name) => figure.querySelector(name);
    const formats = figure.dataset.pdf
      ? { SVG: ["svg", () => decoded(part("img").src.split(",")[1])], PDF: ["pdf", () => decoded(figure.dataset.pdf)] }
      : { SVG: ["svg", () => asSvg(part("svg"))], PNG: ["png", () => asPng(part("svg"))] };
    figure.append(saveBar(figure, formats, figure.id));
  }

  function offerAll() {
    for (const table of document.querySelectorAll("table")) {
      const holder = table.closest(".scroll") ?? table;
      if (!holder.nextElementSibling?.matches(".save")) offerTable(holder);
    }
    for (const figure of document.querySelectorAll("figure[data-pdf], figure:has(svg)")) {
      if (!figure.querySelector(":scope > .save")) offerFigure(figure);
    }
  }

  // The macro `copyable` gives a text, its file's name, and a place for what became of it.
  function offerText(holder) {
    const [text, status] = [holder.querySelector("pre"), holder.querySelector("output")];
    const [copy, save] = holder.querySelectorAll("button");
    save.addEventListener("click", () => saveFile(holder.dataset.file, text.textContent));
    copy.addEventListener("click", async () => {
      try {
        await navigator.clipboard.writeText(text.textContent);
        status.value = "Copied.";
      } catch {
        // A page that came by plain HTTP has no clipboard.
        text.closest("details").open = true;
        getSelection().selectAllChildren(text);
        status.value = "It is selected. Press Ctrl+C or ⌘C.";
      }
    });
    copy.hidden = save.hidden = false;
  }

  offerAll();
  new MutationObserver(offerAll).observe(document.body, { childList: true, subtree: true });
  document.querySelectorAll(".copyable").forEach(offerText);

  // On paper, nothing can be unfolded.
  let unfolded = [];
  addEventListener("beforeprint", () => {
    unfolded = [...document.querySelectorAll("details:not([open])")];
    for (const details of unfolded) details.open = true;
  });
  addEventListener("afterprint", () => {
    for (const details of unfolded) details.open = false;
  });
})();
