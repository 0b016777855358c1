"""What a concept, a trait, a dataset and a rule open, in a study of pairs."""

from statistics import fmean

import pytest

from coablate_flows.report.browsing.parts import study_parts
from coablate_flows.report.by_item import nearest
from coablate_flows.report.links import href
from coablate_flows.report.lookup import Lookup
from coablate_flows.report.sentence_lists import study_lists
from coablate_flows.results.study import read_study
from support.browser import go, settled
from support.pipeline import where
from support.planted import CODE_NAME, SCRIPT
from support.studies import COLOURS
from support.views import (
    PARTS,
    assert_every_link_opens,
    assert_lists,
    check_view,
    mean_of,
    rounds,
    shown,
)

BLIND_ARMS = {"full text": "with", "placebo": "blind_placebo", "without": "blind"}
RULE_ARMS = {"full text": "with", "placebo": "placebo", "without": "without"}
CONCEPT = COLOURS["yellow"][0]
MARGIN = {"dataset": "colour", "probe": "margin"}


@pytest.fixture(scope="module")
def folder(controlled):
    return read_study(controlled.out)


def test_a_concept_a_trait_and_a_rule_show_the_tables_figures(browser, controlled):
    results, page = controlled.results, browser.open(controlled.out / "report.html")
    page.locator("#concepts").get_by_role("link", name=CONCEPT, exact=True).click()
    [row] = shown(settled(page), "margin score, above chance")
    lifts = where(results.knowledge_items, concept=CONCEPT, **MARGIN)
    by_seed = {arm: [r["lift"] for r in lifts if r["arm"] == arm] for arm in BLIND_ARMS.values()}
    assert all(rounds(row[title], fmean(by_seed[arm])) for title, arm in BLIND_ARMS.items())
    lost = [a - b for a, b in zip(by_seed["blind_placebo"], by_seed["blind"], strict=True)]
    low, high = row["its range over the seeds"].split(" to ")
    assert rounds(row["placebo − without"], fmean(lost))
    assert rounds(low, min(lost)) and rounds(high, max(lost))
    [counts] = where(results.knowledge_concepts, concept=CONCEPT)
    assert row["sentences lost"] == str(counts["removed"])
    cells = where(results.concepts, concept=CONCEPT)
    for row, cell in zip(shown(page, "By the margin score", 1), cells, strict=True):
        assert row["sentences lost"] == str(cell["removed"])
        of_cell = {"concept": CONCEPT, "rule": cell["rule"], "dose": cell["dose"], **MARGIN}
        for title, arm in RULE_ARMS.items():
            assert rounds(row[title], mean_of(results.items, "score", arm=arm, **of_cell))

    last = {"rule": cells[-1]["rule"], "dose": cells[-1]["dose"]}
    for number, arms, cell in [(0, BLIND_ARMS, {"rule": None}), (-1, RULE_ARMS, last)]:
        traits, words = (shown(page, caption, number) for caption in ("The traits", "The words"))
        assert_lists(traits, results.rankings, "trait", "nearness", arms, concept=CONCEPT, **cell)
        cell |= {"term": CONCEPT, "among": "every arm"}
        assert_lists(words, results.neighbours, "neighbour", "cosine", arms, **cell)
    assert shown(page, "The traits")[0]["full text"].startswith("yellow")
    candidates = where(results.neighbours, term=CONCEPT)[0]["candidates"]
    # With the probe `binary`, every arm stores WordNet's nouns too.
    assert f"among {candidates} words that occur at least 30 times" in page.inner_text(PARTS)
    check_view(page)

    page.locator(PARTS).get_by_role("link", name=str(counts["removed"]), exact=True).first.click()
    assert settled(page).inner_text(".count") == f"{counts['removed']} sentences."
    assert abs(page.locator(".concordance").bounding_box()["y"]) < 50

    page.locator(PARTS).get_by_role("link", name="yellow").first.click()
    rows = shown(settled(page), "the direct meetings")
    assert {row["concept"] for row in rows} == set(COLOURS["yellow"])
    for row in rows:
        of_concept = {"concept": row["concept"], "arm": "blind"}
        assert rounds(
            row["without"], mean_of(results.knowledge_items, "lift", **of_concept, **MARGIN)
        )
        [ranked] = where(results.rankings, trait="yellow", **of_concept)
        assert row["rank, without"] == str(ranked["rank"])

    rows = shown(go(page, "#relation=colour"), "with and without")
    [lost] = where(results.knowledge, question="lost", **MARGIN)
    weighted = [
        float(row["placebo − without"]) for row in rows for _ in range(int(row["concepts"]))
    ]
    assert fmean(weighted) == pytest.approx(lost["estimate"], abs=1e-4)

    rows = shown(go(page, f"#rule={last['rule']}"), "Verdicts")
    effects = where(results.effects, rule=last["rule"], probe="margin", contrast="placebo-without")
    effects.sort(key=lambda effect: 1 if effect["p"] is None else effect["p"])
    for row, effect in zip(rows, effects, strict=True):
        assert rounds(row["placebo − without"], effect["estimate"])
        assert row["verdict"] == effect["verdict"]

    assert "too rare for a vector" in go(page, "#concept=unicorn").inner_text(PARTS)
    for address in ({"concept": SCRIPT}, {"trait": "soft"}, {"relation": CODE_NAME}):
        assert SCRIPT in go(page, href(address)).locator("#view").text_content()
    assert page.evaluate("window.ran") is None


def test_a_rule_opens_with_its_whole_dose_and_a_smaller_one_says_what_it_is(folder):
    lost = [listed for listed in study_lists(Lookup(folder)) if listed.name == "lost"]
    whole, *_, half = (listed for listed in lost if listed.scope["rule"])
    assert "dose" not in whole.group + whole.about
    assert "dose 0.5" in half.group and "only 50% of them went" in half.about


def test_every_link_opens_a_view(controlled, folder):
    assert_every_link_opens(Lookup(folder), controlled.results.report)


def lists_of(folder):
    """By concept and trait, the blocks of the lists."""
    parts = (
        part for part in study_parts(Lookup(folder)) if part.heading.startswith("What is near")
    )
    return {next(iter(part.address.items())): part.blocks for part in parts}


def test_a_page_without_room_keeps_the_first_removal_and_names_the_files(folder, monkeypatch):
    monkeypatch.setattr(nearest, "MOST_LISTS", 6)
    lists = lists_of(folder)
    held = [blocks[0] for blocks in lists.values() if len(blocks) == 2]
    assert len(held) == 6 < len(lists)
    assert all("the direct meetings" in block and "<details>" not in block for block in held)
    assert all(
        "rankings.csv and neighbours.csv have all" in blocks[-1] for blocks in lists.values()
    )
