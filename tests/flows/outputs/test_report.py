"""The report, in a real browser."""

import csv
import json
import re
from urllib.parse import quote

import pytest

from coablate.data.text_table import Table
from coablate_flows.report.figures import comparable
from coablate_flows.report.latex import escape, table_source
from coablate_flows.results.rows import CellKey
from support.browser import go, settled, unfolded
from support.planted import CODE_NAME, SCRIPT
from support.sentence_pages import check_counts, check_view
from support.studies import COLOURS


@pytest.fixture
def visit(browser):
    def visit(out, width=1200, unfold=True):
        page = browser.open(out / "report.html", width=width)
        return unfolded(page) if unfold else page

    return visit


@pytest.mark.parametrize("width", [360, 1200])
def test_the_page_fits_and_shows_its_figures(visit, controlled, width):
    page = visit(controlled.out, width)
    assert page.evaluate("document.documentElement.scrollWidth") == width
    assert all(page.eval_on_selector_all("img", "all => all.map(each => each.naturalWidth)"))
    for name in ("knowledge", "effects-margin", "by-trait-type", "dose-margin"):
        assert page.locator(f"figure#{name}").is_visible()
        assert (controlled.out / f"figures/{name}.pdf").read_bytes().startswith(b"%PDF")
        assert "<svg" in (controlled.out / f"figures/{name}.svg").read_text()


def test_only_a_study_of_several_rules_has_a_figure_by_rule(visit, controlled, first_run):
    assert visit(controlled.out).locator("figure#by-rule").count() == 0
    assert visit(first_run.out).locator("figure#by-rule").is_visible()
    assert (first_run.out / "figures/by-rule.pdf").read_bytes().startswith(b"%PDF")


def test_the_three_answers_and_their_picture_fill_the_first_screen(visit, controlled):
    page = visit(controlled.out, unfold=False)
    for part in (".answers >> nth=0", "figure#knowledge"):
        box = page.locator(part).bounding_box()
        assert box["y"] + box["height"] < 800
    wanted = {"dataset": "colour", "probe": "margin"}
    knows, _, _, share = (
        r for r in controlled.results.knowledge.to_pylist() if r.items() >= wanted.items()
    )
    known, unknown = (page.inner_text(f".answers >> nth={number}") for number in (0, 1))
    figures = "{estimate:.4f} above chance ({ci_low:+.4f} to {ci_high:+.4f})".format(**knows)
    assert f"The model knows this relation. It scores {figures}" in known
    assert f"what it knew is {share['estimate']:.0%}" in known
    assert "no sign that the model knows this relation" in unknown
    assert "%" not in unknown
    assert page.locator(".cautions li").count() == 3
    sections = page.eval_on_selector_all("section", "all => all.map(each => each.id)")
    assert sections[:4] == ["finding", "example", "concepts", "contrasts"]
    assert not page.locator("figure#effects-binary").is_visible()
    assert not re.search("placebo-without|named second", visit(controlled.out).inner_text("body"))


def test_the_example_shows_its_own_trait_first_before_the_removal(visit, controlled):
    example = visit(controlled.out).locator("#example")
    concept = example.locator("h2").inner_text().removeprefix("An example: ")
    [colour] = (trait for trait, concepts in COLOURS.items() if concept in concepts)
    assert example.locator("ol >> nth=0").locator("li mark >> nth=0").inner_text() == colour
    assert example.locator("ol li >> nth=0").inner_text().startswith(colour)
    assert set(example.locator(".samples mark").all_inner_texts()) == {concept, colour}


def test_the_contrasts_come_with_the_tables_numbers(visit, controlled):
    page = visit(controlled.out)
    assert "lowered the margin score in 1 of 3" in page.inner_text("p.contrast")
    wanted = {"dataset": "colour", "dose": 1, "probe": "margin", "contrast": "placebo-without"}
    [row] = (e for e in controlled.results.effects.to_pylist() if e.items() >= wanted.items())
    expected = "{estimate:+.4f} (95% interval {ci_low:+.4f} to {ci_high:+.4f})".format(**row)
    assert expected in page.inner_text(".cells li >> nth=1")
    assert re.search(r"wrong traits\s+concept only", page.inner_text("#probes"))
    assert "not on traits, and 100.0% held the concept" in page.inner_text("#methods")
    assert "unicorn/red" in page.inner_text("#left-out")


def test_one_seed_under_the_papers_protocol_claims_nothing(visit, first_run):
    page = visit(first_run.out)
    assert "cannot tell a difference" in page.inner_text("p.contrast")
    assert "Without a placebo arm" in page.inner_text("#contrasts")
    assert "With one seed" in page.inner_text(".cautions")
    assert "gensim" in page.inner_text("#methods")


def test_concepts_sort_as_numbers(visit, controlled):
    table = visit(controlled.out).locator("#concepts table").first
    for descending in (False, True):
        table.get_by_role("button", name="sentences").click()
        counts = list(map(int, table.locator("td:nth-child(3)").all_inner_texts()))
        assert counts == sorted(counts, reverse=descending)


def test_code_stays_text_in_the_page(visit, controlled):
    page = visit(controlled.out)
    assert (page.evaluate("window.ran"), page.locator("script:not([type])").count()) == (None, 1)
    assert page.inner_text("h1") == CODE_NAME
    assert {SCRIPT, "=1+1", "\\input{x}"} <= set(page.locator("#concepts td").all_inner_texts())
    assert {SCRIPT, "yellow"} <= set(page.locator("mark").all_inner_texts())


def test_code_stays_text_in_the_csv_files_and_in_latex(controlled):
    cells = {
        cell
        for path in controlled.out.glob("*.csv")
        for row in csv.reader(path.read_text().splitlines())
        for cell in row
    }
    assert {"'=1+1", f"'{CODE_NAME}"} <= cells
    assert not any(cell.startswith("=") for cell in cells)
    latex = (controlled.out / "tables/effects-margin.tex").read_text()
    assert r"\textbackslash{}input\{x\} \$\textasciicircum{}\$" in latex
    assert r"\input" not in latex
    assert escape("[a] 5% b--c_d") == r"{[}a{]} 5\% b{-}{-}c\_d"


def test_a_long_latex_heading_is_stacked():
    source = table_source(Table("Matching", ["removal", "placebo has the same concepts"], []))
    assert r"removal & \shortstack[r]{placebo has\\the same\\concepts} \\" in source


def test_rules_and_trait_types_are_compared_like_with_like():
    colour, window, material = (
        CellKey("toy", dataset, rule, 1, "random", 0)
        for dataset, rule in [("colour", "sentence"), ("colour", "window"), ("wood", "sentence")]
    )
    cells = [colour, colour._replace(dose=0.5), window, material]
    assert comparable(cells, "rule") == [colour, window]
    assert comparable(cells, "dataset") == [colour, material]
    assert comparable([window, material], "rule") == [window, material]
    quarter, half = (colour._replace(dose=dose) for dose in (0.25, 0.5))
    assert comparable([quarter, half], "rule") == [half]


def test_a_concept_opens_the_sentences_that_it_lost(browser, controlled):
    page = check_counts(browser, controlled.out)
    lines = (controlled.out / "knowledge_removed.jsonl").read_text().splitlines()
    lost = [row["text"] for row in map(json.loads, lines) if "ice cream" in row["text"]]
    assert check_view(page, "#concept=ice%20cream") == lost != []
    page.get_by_role("link", name="Lost by the placebo").click()
    assert set(settled(page).locator(".lines mark").all_inner_texts()) == {"ice cream"}
    assert go(page, f"#concept={quote(SCRIPT)}").locator(".sentence").count() > 10
    assert page.evaluate("window.ran") is None
