// Sorts a table by the heading that is clicked, also in a view that is drawn later.
document.addEventListener("click", ({ target }) => {
  const heading = target.closest("th button")?.parentElement;
  if (!heading) return;
  const body = heading.closest("table").tBodies[0];
  const direction = heading.ariaSort === "ascending" ? -1 : 1;
  for (const other of heading.parentElement.cells) other.ariaSort = null;
  heading.ariaSort = direction > 0 ? "ascending" : "descending";
  const text = (row) => row.cells[heading.cellIndex].textContent;
  const value = (row) => parseFloat(text(row).replaceAll(",", ""));
  const compare = heading.classList.contains("number")
    ? (a, b) => value(a) - value(b)
    : (a, b) => text(a).localeCompare(text(b));
  // Empty cells go last, either way.
  const rows = [...body.rows].sort((a, b) =>
    text(a) && text(b) ? direction * compare(a, b) : !text(a) - !text(b),
  );
  body.append(...rows);
});
