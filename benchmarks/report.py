"""The report of a study that removes about 50,000 sentences: its size, and how fast it answers.

Usage: python -m benchmarks.report FOLDER

If the folder has the study's results already, only the page is written and timed again.
"""

import shutil
import sys
import time
from collections.abc import Callable
from functools import partial
from itertools import cycle
from pathlib import Path
from statistics import median

from playwright.sync_api import Browser, Page, sync_playwright

from benchmarks.common import WIKIPEDIA, print_table, run_study
from coablate.data.outputs import csv_text
from coablate_flows.outputs.reports import write_report

_REPEATS = 5
# Most sentences hold one of these.
_CONCEPTS = """
    city country state government war system world family group language church century area name
    number population water law power school university film series game book music art work life
    history theory form period company army empire kingdom island river sea land region people king
    president member term example process energy culture science society religion party court house
    building team season player album song band novel story character word letter computer program
    model method force field species animal plant body cell market trade industry service community
    nation town village road star planet
"""
# Rare traits spare the tagger, so an edit takes the sentences, by these frequent adjectives.
_TRAITS = "purple crimson beige pink"
_ADJECTIVES = "new|large|early|small|major|high|old|modern|common|different|great|first|many"
_FILES = 50
_OPENED = {"the answers": "", "a concept": "#concept=city", "all sentences": "#sentences=lost"}
_FILTERS = {
    "by concept": "concept=river",
    "by document": "document=303",
    "a rare word": "search=lemon",
    "a common word": "search=the",
    "a word with a wildcard": "search=*ing",
    "sorting all by the words to the left": "sort=left",
}
# It ends when the browser has drawn what the address names.
_SHOWN = """address => new Promise(resolve => {
  const view = document.getElementById("view");
  const drawn = () => requestAnimationFrame(() => setTimeout(resolve));
  if (address) location.hash = address;
  if (!location.hash || view.dataset.address === location.hash) drawn();
  else view.addEventListener("viewshown", drawn, {once: true});
})"""


def _run(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    pairs = zip(_CONCEPTS.split(), cycle(_TRAITS.split()))
    (folder / "frequent.csv").write_text(csv_text(["concept", "trait"], pairs))
    (folder / "adjectives.yaml").write_text(f"regex: '(?i)\\b({_ADJECTIVES})\\b'")
    files = [str(file) for file in sorted((WIKIPEDIA / "AA").iterdir())[:_FILES]]
    study = {
        "corpora": {"wikipedia": {"path": files, "language": "en"}},
        "datasets": {"frequent": {"path": "frequent.csv", "language": "en"}},
        "edits": {"adjectives": {"pattern": "adjectives.yaml"}},
        "arms": ["with", "without", "placebo"],
        "reserve": 0.25,
        "seeds": 1,
        "probes": "margin",
        # The page does not depend on how good the models are.
        "embedding": {"dimensions": 8, "epochs": 1, "window": 2},
    }
    run_study(study, folder)


def _timed(browser: Browser, act: Callable[[], object]) -> tuple[float, float]:
    """Seconds on the clock, and the CPU seconds of all the browser's processes."""
    session = browser.new_browser_cdp_session()

    def cpu_by_process() -> dict[int, float]:
        return {
            p["id"]: p["cpuTime"] for p in session.send("SystemInfo.getProcessInfo")["processInfo"]
        }

    before, started = cpu_by_process(), time.monotonic()
    act()
    seconds = time.monotonic() - started
    return seconds, sum(cpu - before.get(id_, 0) for id_, cpu in cpu_by_process().items())


def _open(page: Page, url: str) -> None:
    page.goto(url)
    page.evaluate(_SHOWN, "")


def _row(name: str, times: list[tuple[float, float]]) -> list[str]:
    return [name, *(f"{median(column):.2f}" for column in zip(*times, strict=True))]


def main(folder: Path) -> None:
    if not (folder / "provenance.json").exists():
        _run(folder)
    started = time.process_time()
    write_report(folder)
    writing, file, rows = time.process_time() - started, folder / "report.html", []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for name, address in _OPENED.items():
            times = []
            for _ in range(_REPEATS):
                page = browser.new_page()
                times.append(_timed(browser, partial(_open, page, file.as_uri() + address)))
                page.close()
            rows.append(_row(f"open at {name}", times))
        _open(page := browser.new_page(), f"{file.as_uri()}#sentences=lost")
        held = page.inner_text(".count")
        for name, keys in _FILTERS.items():
            times = []
            for _ in range(_REPEATS):
                page.evaluate(_SHOWN, "#sentences=lost")
                times.append(
                    _timed(browser, partial(page.evaluate, _SHOWN, f"#sentences=lost&{keys}"))
                )
            rows.append(_row(name, times))
    size = f"{file.stat().st_size / 1e6:.1f} MB"
    title = f"{held} The page has {size}, and took {writing:.0f} CPU seconds to write."
    print_table(title, ["", "seconds", "browser's CPU seconds"], rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
