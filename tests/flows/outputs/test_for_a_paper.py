"""What the report saves for a paper: tables, figures, and the methods with their references."""

import csv
import io
import re
import struct
import subprocess
from types import SimpleNamespace

import pytest

from coablate.data import works
from coablate.plugins import Citation, Table
from coablate_flows.inputs.corpora.section import Corpus
from coablate_flows.inputs.corpora.source import Source
from coablate_flows.inputs.datasets.section import Dataset, kind_of
from coablate_flows.report.latex import table_source
from coablate_flows.report.links import Link
from coablate_flows.report.manuscript import Manuscript
from coablate_flows.report.rendering import fill
from support.browser import NARROW, serious_findings

MARKS = 'R&D 5% a_b #1 \\input{x} ~ ^^M $ <i> | [y] "q" a--b'
ODD = Table(
    f"Odd\n{MARKS}",
    ["=name", f"a long heading with {MARKS}", "95% interval", "count"],
    [
        [MARKS, "¿Qué año? «nin\u0303o»", "-0.10 to +0.25", "1,234"],
        [Link("=1+1", concept="x"), "яблоко 苹果 🍋", "", "-5"],
        ["-5", "A sentence that is far too long for one line of a column. " * 2, "+1 to +2", "=2*"],
    ],
    text_columns=(0, 1),
)
LAB_WORK = Citation(
    authors=["Núñez, José", "R&D Group"], year=2020, title=f"{MARKS} }} 苹果", journal="A_B"
)
DOCUMENT = r"""\documentclass{article}
\usepackage[T1]{fontenc}\usepackage{booktabs,natbib}
\tracinglostchars=3
\begin{document}
INPUTS
\bibliographystyle{plainnat}\bibliography{methods,odd}
\end{document}
"""
# What the buttons save, by their labels. A real download takes a tenth of a second.
SAVE_ALL = """async format => {
  const [blobs, click] = [[], HTMLAnchorElement.prototype.click];
  const create = URL.createObjectURL;
  URL.createObjectURL = (blob) => (blobs.push(blob), "");
  HTMLAnchorElement.prototype.click = () => {};
  const buttons = document.querySelectorAll(`[aria-label^="Save as ${format}"]`);
  for (const button of buttons) await button.click();
  [URL.createObjectURL, HTMLAnchorElement.prototype.click] = [create, click];
  return Promise.all(blobs.map((blob) => blob.text()));
}"""


def with_a_labs_table(page):
    """As a view does, it adds the table once the page has loaded."""
    section = SimpleNamespace(name="odd", title="Odd")
    html = fill("sections/blocks.html", section=section, blocks=[("table", 0)], tables=[ODD])
    page.eval_on_selector(
        "main", "(main, html) => main.insertAdjacentHTML('beforeend', html)", html
    )
    return page


def saved(page, within, button):
    with page.expect_download() as download:
        page.locator(f"{within} button:text-is('{button}')").first.press("Enter")
    return download.value.suggested_filename, download.value.path().read_bytes()


def test_what_the_page_saves_is_what_the_folder_has(browser, controlled):
    clipboard = ["clipboard-read", "clipboard-write"]
    page = browser.open(controlled.out / "report.html", permissions=clipboard)
    with_a_labs_table(page)
    for selector in ("table", "figure"):
        button = "[aria-label^='Save as CSV']" if selector == "table" else "figure > .save"
        assert page.locator(selector).count() == page.locator(button).count() > 5
    for ending in ("svg", "pdf"):
        name, content = saved(page, "figure#knowledge", ending.upper())
        assert content == (controlled.out / f"figures/{name}").read_bytes()
    name, content = saved(page, "[data-file='methods.bib']", "Save")
    assert content == (controlled.out / f"methods/{name}").read_bytes()
    page.get_by_label("Copy: As LaTeX").click()
    page.get_by_text("Copied.").wait_for()
    copied = page.evaluate("navigator.clipboard.readText()")
    assert copied == (controlled.out / "methods/methods.tex").read_text()

    assert saved(page, "#odd", "LaTeX")[1].decode() == table_source(ODD)
    rows = csv.reader(io.StringIO(saved(page, "#odd", "CSV")[1].decode("utf-8-sig")))
    assert list(rows) == [
        ["'=name", ODD.header[1], "95% interval: low", "95% interval: high", "count"],
        [MARKS, "¿Qué año? «niño»", "-0.10", "0.25", "1234"],
        ["'=1+1", "яблоко 苹果 🍋", "", "", "-5"],
        ["'-5", ODD.rows[2][1].strip(), "1", "2", "'=2*"],
    ]


def test_the_saved_latex_compiles(browser, controlled, tmp_path):
    page = with_a_labs_table(browser.open(controlled.out / "report.html"))
    from_page = page.evaluate(SAVE_ALL, "LaTeX")
    from_folder = [path.read_text() for path in (controlled.out / "tables").iterdir()]
    assert len(from_page) == page.locator("table").count()
    assert set(from_folder) <= set(from_page)
    methods = {path.name: path.read_text() for path in (controlled.out / "methods").iterdir()}
    known = [work for work in vars(works).values() if isinstance(work, Citation)]
    others = [work for work in known if f"{{{work.key}," not in methods["methods.bib"]]
    said = f"As Núñez and R&D Group (2020) say, {MARKS} ¿año? яблоко ± ≥"
    odd = Manuscript([said], [LAB_WORK, f"A lab's note with {MARKS} {{", *others])
    sources = [*from_page, *from_folder, methods["methods.tex"], odd.latex()]
    for number, source in enumerate(sources):
        (tmp_path / f"{number}.tex").write_text(source)
    inputs = "\n".join(rf"\input{{{number}}}\par" for number in range(len(sources)))
    (tmp_path / "paper.tex").write_text(DOCUMENT.replace("INPUTS", inputs))
    (tmp_path / "methods.bib").write_text(methods["methods.bib"])
    (tmp_path / "odd.bib").write_text(odd.bib())

    # A draft is typeset like any other, but needs no fonts' shapes, which take seconds to make.
    typeset = ["pdflatex", "-draftmode", "-halt-on-error", "-interaction=nonstopmode", "paper"]
    for command in (typeset, ["bibtex", "paper"], typeset, typeset):
        done = subprocess.run(command, cwd=tmp_path, capture_output=True)
        assert done.returncode == 0, done.stdout.decode(errors="replace")[-2000:]
    [warning] = re.findall("Warning--.*", (tmp_path / "paper.blg").read_text())
    assert "empty year in reference" in warning
    assert b"undefined" not in done.stdout
    listed = re.findall(r"\\bibcite\{(\w+)\}", (tmp_path / "paper.aux").read_text())
    assert sorted(listed) == sorted(re.findall(r"@\w+\{(\w+),", methods["methods.bib"] + odd.bib()))
    assert r"As \citet{nunez2020r} say, R\&D 5\% a\_b \#1" in odd.latex()
    assert r"\detokenize{苹}\endcsname{[U+82F9]}" in from_page[-1]


def test_the_methods_cite_what_the_study_used(controlled, first_run):
    def cited(run):
        return set(re.findall(r"@\w+\{([a-z]+)", (run.out / "methods/methods.bib").read_text()))

    assert {"coablate", "anderson", "mikolov", "montani", "holm"} <= cited(controlled)
    assert cited(first_run) - cited(controlled) >= {"rehurek"}
    assert not {"holm"} & cited(first_run)
    assert not {"warstadt", "mcrae", "reference"} & (cited(controlled) | cited(first_run))
    source = (controlled.out / "methods/methods.tex").read_text()
    assert r"builds on \citet{anderson2022assessing}" in source
    assert r"\citep{mikolov2013distributed,mikolov2013efficient}" in source
    assert source.count(r"\citep{holm1979simple}") == 1
    assert "No source is known for colour" in (controlled.out / "report.html").read_text()


@pytest.mark.parametrize(
    ("key", "path", "more", "author"),
    [
        ("minimal_pairs", "blimp/passive_1.jsonl", {}, "Warstadt"),
        ("minimal_pairs", "zorro.tar.xz", {"paradigms": ["irregular-verb"]}, "Huebner"),
        ("suite", "syntaxgym/cleft.json", {}, "Hu"),
        (
            "path",
            "traits/single-label-trait-datasets/en-norms-single/colour-attributes.csv",
            {},
            "Devereux",
        ),
        ("path", "semeval2018-task10", {}, "Krebs"),
    ],
)
def test_a_published_dataset_is_known_by_its_content(data, tmp_path, key, path, more, author):
    def source(path):
        keys = Dataset(**{key: path}, **more, language="en")
        return kind_of(dict(keys)).read(keys, path, []).source

    assert source(data / path).citations[-1].authors[0].startswith(f"{author},")
    if path.endswith(".csv"):
        shorter = tmp_path / "colour-attributes.csv"
        shorter.write_text("\n".join((data / path).read_text().splitlines()[:-1]))
        assert source(shorter) is None


def test_a_corpus_in_chat_gets_its_formats_citation(tmp_path):
    def cited_format(text):
        (tmp_path / "talk").write_text(text)
        return Source.find(Corpus(path=tmp_path / "talk", language="en")).cited_format

    [work] = cited_format("@UTF8\n@Begin\n*MOT:\tmore juice ?\n@End\n").works
    assert (work.authors, work.year) == (["MacWhinney, Brian"], 2000)
    assert cited_format("More juice?\n") is None


def test_every_figure_has_a_columns_width_and_no_text_under_7_points(controlled, first_run):
    figures = [*controlled.out.glob("figures/*.svg"), *first_run.out.glob("figures/*.svg")]
    for svg in (path.read_text() for path in figures):
        assert float(re.search(r'width="([\d.]+)pt"', svg)[1]) == pytest.approx(
            7.7 / 2.54 * 72, 0.01
        )
        # Each text is scaled from letters of 100 points.
        assert min(map(float, re.findall(r"scale\(([\d.]+) -[\d.]+\)", svg))) >= 0.07
    assert len(figures) > 10


def test_the_page_serves_a_dark_phone_a_keyboard_and_a_printer(browser, first_run):
    page = browser.open(first_run.out / "report.html", width=NARROW, color_scheme="dark")
    page.keyboard.press("Tab")
    assert page.evaluate("document.activeElement.textContent") == "Skip to the findings"
    page.keyboard.press("Enter")
    assert page.evaluate("document.activeElement.tagName") == "MAIN"
    background = "getComputedStyle(document.body).backgroundColor"
    assert page.evaluate(background) == "rgb(26, 26, 26)"
    assert serious_findings(page) == []

    drawn = '<svg viewBox="0 0 9 3"><path d="M0 0H9V3z" style="fill: var(--text)"/></svg>'
    page.evaluate(
        f"""main.insertAdjacentHTML("beforeend", '<figure id="drawn">{drawn}</figure>')"""
    )
    assert b"fill: rgb(27, 31, 36)" in saved(page, "#drawn", "SVG")[1]
    assert struct.unpack(">II", saved(page, "#drawn", "PNG")[1][16:24]) == (1800, 600)

    closed = page.locator("details:not([open])").count()
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 700, "height": 800})
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.locator("details:not([open])").count() == 0 < closed
    assert page.evaluate(background) == "rgb(255, 255, 255)"
    assert page.locator(":is(.save, .actions) button:visible").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == 700
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    assert page.locator("details:not([open])").count() == closed
