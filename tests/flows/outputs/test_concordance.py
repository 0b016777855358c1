"""The views and the concordance, on a small page that is written by hand."""

import csv
from dataclasses import replace

import pyarrow as pa
import pytest
from markupsafe import Markup

from coablate.data.tables import sentence_checksum
from coablate.data.text_table import Table
from coablate_flows.report import rendering
from coablate_flows.report.browsing import SCRIPTS, browsing_data, lists
from coablate_flows.report.browsing.lists import Facet, ListedDocument, NumberColumn, SentenceList
from coablate_flows.report.browsing.next_edit import next_edit
from coablate_flows.report.browsing.parts import ViewPart
from coablate_flows.report.links import Link
from support.browser import check_wide_and_narrow, go, settled

CODE = "</script><img src=x onerror='window.ran=1'>"
# Each has its concept, its document and its influence.
LINES = {
    "A zesty lemon is yellow.": ("lemon", "a", 0.5),
    "🍋 Él saw a lemon, and lemonade.": ("lemon", "b", -2),
    f'=The "green" frog {CODE}': ("frog", "b", 1),
    "An apple fell by the lemon tree.": ("apple", "a", None),
}
ZESTY, EMOJI, FROG, APPLE = LINES
PAGE = """{% from "parts.html" import head, link, views with context %}<!doctype html>
<html lang="en">{{ head("Fruit") }}<body><header><h1>Fruit</h1></header><main>
<p id="answer" style="padding-top: 2000px">{{ link("lemons", concept="lemon") }}</p>
{{ views(data) }}</main><script>{{ script | safe }}</script></body></html>"""


def listed(lines=LINES, name="lost", dataset="colour"):
    rows = [
        {
            "id": 2**40 + number,
            "text": text,
            "document": document,
            "spans": [[text.index(concept), text.index(concept) + len(concept)]],
            "concept": [concept],
            "influence": influence,
            "reliable": influence == 1,
            "before": "",
            "after": f"After {number}.",
            "replacement": CODE,
        }
        for number, (text, (concept, document, influence)) in enumerate(lines.items())
    ]
    return SentenceList(
        name,
        name.title(),
        pa.Table.from_pylist(rows),
        "en",
        scope={"dataset": [dataset]},
        coverage="That is 1% of the corpus.",
        facets=[Facet("concept", "concept"), Facet("reliable", "reliable", is_shown=True)],
        numbers=[NumberColumn("influence", "influence", 2, is_signed=True)],
        documents={"a": ListedDocument(CODE, {"year": "1990"})},
        file="all.jsonl",
        spread_over="concept",
    )


def write_page(folder, parts, sentence_lists):
    environment = rendering._environment()
    data = browsing_data(parts, sentence_lists)
    with pytest.MonkeyPatch.context() as patch:
        template = environment.from_string(PAGE)
        patch.setattr(rendering, "fill", lambda _, **values: template.render(**values))
        (folder / "page.html").write_bytes(rendering.render("", SCRIPTS, data=data))
    return folder / "page.html"


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    near = Table("Near", ["word", "cosine"], [[Link(CODE, concept="frog"), "0.5"]])
    parts = [
        ViewPart({"concept": "lemon", "dataset": "colour"}, "Late", [Markup("<i>so</i>")], 150),
        ViewPart({"concept": "lemon", "dataset": "colour"}, "Scores", [CODE, near]),
        ViewPart({"concept": "frog", "dataset": "colour"}),
        ViewPart({"concept": "lemon", "dataset": "taste"}, "Sour", ["It is."]),
    ]
    placebo = listed({"No lemon here.": ("lemon", "a", 0.0)}, "placebo")
    return write_page(tmp_path_factory.mktemp("page"), parts, [listed(), placebo])


def shown(page):
    return settled(page).locator("#view .sentence").all_text_contents()


def saved_rows(page, button):
    with page.expect_download() as download:
        page.get_by_role("button", name=button).click()
    with download.value.path().open(encoding="utf-8-sig", newline="") as saved:
        return list(csv.DictReader(saved))


def test_an_address_opens_its_parts_and_sentences_and_back_and_reload_work(browser, file):
    page = browser.open(file)
    page.get_by_text("lemons").click()
    assert shown(page) == [ZESTY, EMOJI]
    assert page.locator("#view h3").all_inner_texts() == ["Scores", "Sentences", "Late"]
    assert page.locator("#view mark").all_inner_texts() == ["lemon", "lemon"]
    starts = {mark.bounding_box()["x"] for mark in page.locator("#view mark").all()}
    assert len(starts) == 1 and page.locator("#answer").is_hidden()
    check_wide_and_narrow(page)
    page.get_by_role("link", name="Placebo").click()
    page.reload()
    assert shown(page) == ["No lemon here."]
    page.go_back()
    settled(page).get_by_role("link", name="taste").click()
    assert shown(page) == [] and page.inner_text("#view h3") == "Sour"
    page.go_back()
    settled(page).locator("#view td a").click()
    assert shown(page) == [FROG] and page.inner_text("#view h2") == "Concept: frog"
    assert "no such concept" in go(page, "#concept=__proto__").inner_text("#view")
    page.get_by_role("link", name="The report").click()
    page.locator("#answer").wait_for()
    assert page.locator("#view").is_hidden() and page.evaluate("window.ran") is None


def test_the_concordance_searches_filters_sorts_and_saves(browser, file):
    page = browser.open(file, "#sentences=lost")
    for query, found in {
        "LEMON": [ZESTY, EMOJI, APPLE],
        "lemon* él": [EMOJI],
        "lemona": [],
        "*nade s*w": [EMOJI],
        '"the lemon" (': [],
        '"the lemon"': [APPLE],
    }.items():
        page.get_by_role("searchbox").fill(query)
        assert shown(page) == found, query
    assert page.inner_text(".count") == "1 sentence found among 4. That is 1% of the corpus."
    page.go_back()
    assert shown(page) == list(LINES) and page.get_by_role("searchbox").input_value() == ""
    for address, found in {
        "#sort=left": [EMOJI, APPLE, FROG, ZESTY],
        "#sort=right": [EMOJI, APPLE, ZESTY, FROG],
        "#sort=-influence": [FROG, ZESTY, EMOJI, APPLE],
        "#reliable=yes": [FROG],
        "#search=A&capitals=typed": [ZESTY],
        "#search=a&capitals=typed": [EMOJI],
        "#field.year=1990": [ZESTY, APPLE],
    }.items():
        assert shown(go(page, address)) == found, address
    concepts = page.locator("select[name=concept]")
    assert concepts.locator("option").all_inner_texts() == ["any", "apple (1)", "lemon (1)"]
    concepts.select_option("apple")
    assert shown(page) == [APPLE]
    page.get_by_role("button", name="Context").click()
    page.get_by_text("After 3.").wait_for()
    assert f"Replaced by: {CODE}" in page.inner_text(".context")
    page.get_by_role("checkbox").check()
    rows = saved_rows(go(page, "#document=b"), "Save all 2")
    assert [row["text"] for row in rows] == [EMOJI, f"'{FROG}"]
    assert [row["checksum"] for row in rows] == list(map(sentence_checksum, [EMOJI, FROG]))
    [ticked] = saved_rows(page, "Save the 1 ticked")
    assert (int(ticked["id"]), ticked["document"], ticked["title"]) == (2**40 + 3, "a", CODE)
    assert page.evaluate("window.ran") is None


def test_a_long_table_gives_its_length_can_be_skipped_and_saves_its_intervals(browser, tmp_path):
    rows = [[Link("frog", concept="frog"), "+0.5 (-0.1 to +0.9)*", "55% (29 to 94)"]] * 12
    table = Table("Steps. A star marks a yes", ["step", "lost", "share"], [*rows, ["x", "0.1", ""]])
    parts = [ViewPart({"concept": "frog"}, "Steps", [table])]
    page = browser.open(write_page(tmp_path, parts, []), "#concept=frog")
    assert "13 rows in all" in page.inner_text(".save")
    page.locator(".scroll.long").focus()
    with page.expect_download() as download:
        for key in ("Tab", "Enter", "Enter"):
            page.keyboard.press(key)
    assert download.value.suggested_filename == "steps.csv"
    header, first, *_, last = csv.reader(download.value.path().read_text("utf-8-sig").splitlines())
    assert header[1:5] == ["lost", "lost: low", "lost: high", "lost: star"]
    assert first == ["frog", "0.5", "-0.1", "0.9", "*", "55%", "29%", "94%"]
    assert last == ["x", "0.1", *[""] * 6]


def test_a_second_saved_list_takes_neither_the_name_nor_the_file_of_an_earlier_one():
    edits = {"chosen": {"where": {}}, "films": {"sentences": "lists/chosen-2.csv"}}
    edit = next_edit({"edits": edits, "corpora": {"a": {}, "b": {}}, "dose": [1]}, "b")
    assert edit.file == "chosen-3.csv"
    assert edit.lines == 'edits:\n  chosen-3:\n    sentences: chosen-3.csv\n    corpus: "b"'


def test_a_sample_says_so_keeps_the_counts_and_has_the_rare_concepts(
    browser, tmp_path, monkeypatch
):
    monkeypatch.setattr(lists, "MAIN_ROOM", 40 * len("A lemon 100."))
    monkeypatch.setattr(lists, "MOST_DOCUMENTS", 100)
    monkeypatch.setattr(lists, "_LARGEST_DOCUMENTS", 1)
    lines = {f"A lemon {n}.": ("lemon", f"d{n}", 0.0) for n in range(100, 400)}
    documents = {f"d{n}": ListedDocument("", {"hundred": str(n // 100)}) for n in range(100, 400)}
    many = replace(listed(lines | {"A frog 1000.": ("frog", "b", 0.0)}), documents=documents)
    page = browser.open(write_page(tmp_path, [], [many]), "#concept=lemon")
    assert page.inner_text(".count") == (
        "300 sentences. This page holds only a sample of 39 of them. All are in all.jsonl."
    )
    assert len(saved_rows(page, "Save only the 39")) == 39
    assert "They are not all that fit" in page.inner_text(".saved")
    assert shown(go(page, "#concept=frog")) == ["A frog 1000."]
    assert go(page, "#field.hundred=2").inner_text(".count b") == "100 sentences"
    unheld = set(lines).difference(shown(go(page, "#concept=lemon")))
    said = go(page, f"#document={lines[max(unheld)][1]}").inner_text(".count")
    assert "has not counted them" in said
