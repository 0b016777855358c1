const search = document.querySelector("input[type=search]");
search.addEventListener("input", () => {
  const words = search.value.toLowerCase().split(/\s+/);
  for (const list of document.querySelectorAll(".sentences")) {
    const rows = [...list.querySelectorAll("tbody tr")];
    for (const row of rows) {
      const text = row.textContent.toLowerCase();
      row.hidden = !words.every((word) => text.includes(word));
    }
    const found = rows.filter((row) => !row.hidden).length;
    list.querySelector("output").value = found < rows.length ? `${found} of ` : "";
  }
});
