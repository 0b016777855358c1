"""Checks a study's page against its tables, and its version without text against the corpus."""

import re
import shutil
from collections import Counter
from urllib.parse import parse_qsl

import pyarrow.parquet as pq

from coablate import api
from coablate_flows.outputs.reports import write_report_without_text

from .browser import check_wide_and_narrow, go, unpacked_text

# The headings of the columns that count removed sentences, or near misses.
_COUNTING = ["taken out", "removed", "replaced", "near misses", "changed or removed"]
_CHANGE = ("corpus", "rule", "replacement")


def check_sentences_file(out):
    """sentences.parquet has as many sentences as the CSV files count, also for each concept."""
    counts, results = Counter(), api.load(out)
    for row in pq.read_table(out / "sentences.parquet").to_pylist():
        for dataset in row["datasets"]:
            for concept in ["", *row["concepts"]]:
                counts[_change(row | {"dataset": dataset}), row["list"], concept] += 1
    for row in (row for row in results.arms.to_pylist() if row["seed"] == 1):
        is_placebo = "placebo" in row["arm"]
        assert counts[_change(row), "placebo" if is_placebo else "lost", ""] == row["removed"]
        if not is_placebo:
            assert counts[_change(row), "near-misses", ""] == (row["near_misses"] or 0)
    for row in results.concepts.to_pylist():
        assert counts[_change(row), "lost", row["concept"]] == row["removed"]
        assert counts[_change(row), "placebo", row["concept"]] == (row["placebo_removed"] or 0)


def _change(row):
    return (*(row[name] or "" for name in _CHANGE), row["dataset"], row["dose"] or 1)


def check_counts(browser, out):
    """Every count is a link, and one of each sort opens that many sentences. It gives the page."""
    check_sentences_file(out)
    page = browser.open(out / "report.html")
    cells = page.eval_on_selector_all(
        "main td.number",
        """all => all.map(cell => [
          cell.closest("table").tHead?.rows[0].cells[cell.cellIndex]?.textContent,
          cell.textContent, cell.querySelector("a") !== null])""",
    )
    counts = [cell for cell in cells if re.fullmatch("[1-9][0-9,]*", cell[1])]
    assert [c for c in counts if c[0] in (*_COUNTING, "lost by placebo") and not c[2]] == []
    links = page.eval_on_selector_all(
        "main a[href*='removal='][href*='sentences=']",
        "all => all.map(link => [link.hash, link.textContent])",
    )
    sorts = {}
    for address, text in links:
        keys = dict(parse_qsl(address[1:]))
        sorts[tuple(keys), keys["sentences"], keys.get("dataset")] = address, text.split()[0]
    assert sorts
    for address, count in sorts.values():
        said, lines = go(page, address).evaluate(
            "[document.querySelector('.count').textContent, "
            "document.querySelectorAll('.lines li').length]"
        )
        assert re.fullmatch(f"{count} sentences?\\.", said), address
        assert lines == min(int(count.replace(",", "")), 200)
    return page


def check_view(page, address):
    """The texts of the sentences that an address shows. Its view must suit both widths."""
    texts = go(page, address).locator("#view .sentence").all_text_contents()
    # The lines are alike, and axe takes a second for a hundred.
    page.eval_on_selector_all(".lines li:nth-child(n+4)", "all => all.forEach(li => li.remove())")
    check_wide_and_narrow(page, "#view")
    return texts


def words_in(page, words):
    text = re.sub("[A-Za-z0-9+/]{200,}", "", unpacked_text(page.read_text()))
    return set(words) & set(re.findall(r"\w+", text))


def check_without_text(out, copy, words):
    """The full page has these words of the corpus, and the version without text has none."""
    folder = shutil.copytree(out, copy)
    assert words_in(folder / "report.html", words) == set(words)
    page = write_report_without_text(folder)
    assert words_in(page, words) == set()
    return page
