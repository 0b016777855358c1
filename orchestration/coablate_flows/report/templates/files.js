// Hands the reader a file, for the saved tables and for the saved sentences alike.

function saveFile(name, content) {
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

// From rows of finished cells. The first character tells a spreadsheet that the file is in UTF-8.
function csvFile(rows) {
  return `\ufeff${rows.map((cells) => `${cells.join(",")}\r\n`).join("")}`;
}

// As in the folder's files, an apostrophe keeps a spreadsheet from running a text as a formula.
function csvText(text) {
  return text && `"${text.replace(/^['\s]*[-=+@]/, "'$&").replaceAll('"', '""')}"`;
}
