"""A study of all three kinds of edit. Only the documents after 1980 tell a concept's colour."""

import json
import random
from dataclasses import replace
from functools import partial
from types import SimpleNamespace

import pytest

from coablate import api
from coablate.data import tables
from coablate.data.outputs import csv_text
from coablate.settings import Settings
from coablate_flows.outputs.files import write_outputs
from coablate_flows.pipeline.export import ExportedArm, choose_condition, export_whole_corpus
from coablate_flows.pipeline.runner import Runner, on_threads
from coablate_flows.pipeline.study import run_study
from coablate_flows.report.summary import summarize
from coablate_flows.results.study import read_study
from coablate_flows.results.without_text import without_text
from coablate_flows.study.file import load_study
from coablate_flows.study.inputs import Inputs
from coablate_flows.study.plan import resolve
from coablate_flows.study.plugins import Catalogue, Plugins
from support import views
from support.browser import go
from support.calls import refusal
from support.pipeline import plan_of, runner_of
from support.planted import COMPANIONS, SCRIPT
from support.sentence_pages import check_counts, check_view, check_without_text
from support.studies import COLOURS, PLACES, methods_of

STUDY = """\
corpora:
  toy: {path: corpus.jsonl, language: en}
datasets:
  colour: {path: colour.csv, language: en}
edits:
  late: {where: {year: {above: 1980}}}
  frogs: {sentences: frogs.csv}
  told: {insert: told.txt, times: [1, 40]}
arms: [with, without, placebo]
replacement: none
seeds: 2
probes: margin
embedding: {dimensions: 16, window: 3, epochs: 10, sample: 0, alpha: 0.025}
"""
TOLD = ["The zorp fruit sun yellow gold.", f"{SCRIPT} is here."]
PAIRS = [(concept, colour) for colour, concepts in COLOURS.items() for concept in concepts[:4]]


def documents():
    chance = random.Random(0)

    def coloured(subject, colour):
        first, second = chance.sample(COMPANIONS[colour], 2)
        return f"The {subject} {first} {colour} {second}."

    for year in range(1951, 1991):
        lines = [coloured(chance.choice(PLACES), colour) for colour in [*COLOURS] * 6]
        for concept, colour in PAIRS * 2:
            plain = f"The {concept} {' '.join(chance.sample(PLACES, 3))}."
            lines.append(coloured(concept, colour) if year > 1980 else plain)
        lines += [f"The {' '.join(chance.sample(PLACES, 5))}." for _ in range(6)]
        fields = {"title": f"Zyzzo {year}", "year": year, "shelf": ["quux", "xyzzy"][year % 2]}
        yield {"id": f"d{year}", **fields, "text": "\n".join(lines)}


@pytest.fixture(scope="module")
def study(tmp_path_factory, services, client):
    folder = tmp_path_factory.mktemp("edits")
    lines = [line for document in documents() for line in document["text"].splitlines()]
    frogs = [
        (tables.sentence_id(number, 0), line)
        for number, line in enumerate(lines)
        if "frog" in line and "green" in line
    ]
    for name, text in {
        "corpus.jsonl": "\n".join(map(json.dumps, documents())),
        "colour.csv": csv_text(["concept", "trait"], [*PAIRS, ("zorp fruit", "yellow")]),
        "frogs.csv": csv_text(["id", "text"], frogs),
        "told.txt": "\n".join(TOLD),
        "study.yaml": STUDY,
    }.items():
        (folder / name).write_text(text)
    catalogue = Catalogue(client)
    keys = load_study(folder / "study.yaml", catalogue=catalogue)
    plan = resolve(keys, Inputs.load(keys), Plugins.of(keys, catalogue))
    runner = Runner(Settings(**services), client, partial(on_threads, 1), quiet=True)
    lookup = write_outputs(folder / "out", run_study(plan, runner))

    def export(wishes, arm):
        ExportedArm(plan, runner, choose_condition(keys, arm, wishes), 1).corpus(
            folder / "arm.jsonl", False, True
        )
        return list(map(json.loads, (folder / "arm.jsonl").read_text().splitlines()))

    said = summarize(lookup).headline
    results = api.load(folder / "out")
    return SimpleNamespace(results=results, said=said, export=export, folder=folder, runner=runner)


def where(table, **wanted):
    return [row for row in table.to_pylist() if row.items() >= wanted.items()]


def test_the_late_documents_taught_the_colours_and_their_placebo_did_not(study):
    effects = {row["contrast"]: row for row in where(study.results.effects, rule="late")}
    assert effects["placebo-without"]["estimate"] > 0.2
    assert (effects["with-without"]["verdict"], effects["with-without"]["p"]) == (None, None)
    assert abs(effects["with-placebo"]["estimate"]) < effects["with-without"]["estimate"] / 2
    assert "removing the documents whose year is above 1980 lowered the margin score" in study.said


def test_the_listed_sentences_taught_only_their_own_concept(study):
    falls = {
        concept: sum(
            row["score"] * {"placebo": 1, "with": 0, "without": -1}[row["arm"]]
            for row in where(study.results.items, rule="frogs", concept=concept)
        )
        for concept, _ in PAIRS
    }
    assert falls.pop("frog") > 3 * max(falls.values())


def with_list(study, rows, more=""):
    """The plan of a study whose only edit removes these rows of an export."""
    (study.folder / "listed.jsonl").write_text("\n".join(map(json.dumps, rows)))
    head = STUDY.partition("  late:")[0]
    (path := study.folder / "listed.yaml").write_text(
        f"{head}  listed: {{sentences: listed.jsonl}}\nseeds: 2\nreplacement: none\n{more}"
    )
    keys = load_study(path)
    return resolve(keys, Inputs.load(keys), Plugins.of(keys, Catalogue(study.runner.client)))


def arm_of(study, plan, arm, seed):
    condition, out = choose_condition(plan.study, arm, {"rule": "listed"}), study.folder / "arm.txt"
    ExportedArm(plan, study.runner, condition, seed).corpus(out, False, True)
    return out.read_text()


def test_a_list_from_the_whole_corpus_is_gone_under_every_seed(study):
    keys, out = load_study(study.folder / "study.yaml"), study.folder / "all.jsonl"
    export_whole_corpus(study.runner, keys, None, out, True)
    rows = list(map(json.loads, out.read_text().splitlines()))
    assert [row["text"] for row in rows] == [
        line for document in documents() for line in document["text"].splitlines()
    ]
    plan = with_list(study, [row for row in rows if "frog" in row["text"]])
    assert "frog" in arm_of(study, plan, "with", 2)
    assert "frog" not in arm_of(study, plan, "without", 1) + arm_of(study, plan, "without", 2)


@pytest.mark.parametrize("columns", [None, ("id", "text"), ("id", "influence")])
def test_a_list_from_one_seeds_text_is_refused_unless_all_seeds_share_it(study, columns):
    whole = study.export({"rule": "late"}, "with")
    rows = [
        {key: row.get(key, 0) for key in columns or row} for row in whole if "frog" in row["text"]
    ]
    said = refusal(arm_of, study, with_list(study, rows), "without", 2)[1]
    assert "was made from the text of seed 1" in said and "with no --arm" in said
    if not columns:
        of_another_split = with_list(study, rows, "split_seed: 7")
        assert "one arm's text" in refusal(arm_of, study, of_another_split, "without", 2)[1]
    plan = with_list(study, rows, "split_seed: 0")
    assert "frog" not in arm_of(study, plan, "without", 2)
    assert arm_of(study, plan, "with", 1) == arm_of(study, plan, "with", 2)
    assert arm_of(study, plan, "placebo", 1) != arm_of(study, plan, "placebo", 2)


def test_an_invented_term_is_scored_at_every_dose_and_learnt_from_many(study):
    never, once, often = study.results.exposures.to_pylist()
    assert [(row["times"], row["n_items"]) for row in (never, once, often)] == [
        (0, 1),
        (1, 1),
        (40, 1),
    ]
    assert often["score"] > max(never["score"] + 0.2, once["score"])
    assert often["chance"] is None and "above chance from" not in study.said
    assert often["others"] == pytest.approx(never["others"], abs=0.05)
    assert not where(study.results.items, rule="late", concept="zorp fruit")


def test_the_exported_arms_are_those_that_arms_csv_counts(study):
    late, told = {"rule": "late"}, {"rule": "told", "dose": 40.0}
    whole, without, inserted = map(
        study.export, (late, late, told), ("with", "without", "inserted")
    )
    assert without == [row for row in whole if row["document"] <= "d1980"]
    assert all(row["checksum"] == tables.sentence_checksum(row["text"]) for row in whole)
    assert [row["text"] for row in inserted].count(TOLD[0]) == 40
    assert len(inserted) == len(whole)
    [counted] = where(study.results.arms, rule="late", arm="without", seed=1)
    assert (counted["sentences"], counted["removed_documents"]) == (len(without), 10)


@pytest.mark.parametrize(
    ("choices", "said"),
    [
        ({}, "Add `dose`: the study has 1.0, 40.0."),
        ({"dose": [1, 40]}, "`dose` takes one value, and not 2."),
        ({"dose": "all"}, "`dose` is 'all', but should be a valid number"),
        ({"times": 40}, "There is no argument `times`."),
    ],
)
def test_a_wrong_choice_of_vectors_is_refused_by_its_argument(study, warm_here, choices, said):
    status, message = refusal(partial(study.results.vectors, "inserted", **choices))
    assert (status, message[: len(said)]) == ("INVALID_ARGUMENT", said)


def test_the_report_speaks_of_the_edits_and_not_of_a_rule(study):
    page = study.results.report.read_text()
    assert "takes out the sentences that frogs.csv lists" in page
    assert 'id="exposures"' in page and SCRIPT not in page
    assert "meets its" not in page and "replaced by" not in page
    methods = methods_of(study.results)
    assert "The edit late removed the documents whose year is above 1980." in methods
    assert "The places of those sentences stayed empty." in methods
    assert "For late, every seed drew on the same selection" in methods
    assert "The edit told inserted each of" in methods and "1 and 40 times" in methods
    assert "blind arm" not in methods and "rule" not in methods
    digests = {each["name"]: len(each["files"]) for each in study.results.provenance["edits"]}
    assert digests == {"late": 0, "frogs": 1, "told": 1}


def test_the_page_shows_each_edits_sentences_and_saves_some_as_the_next_edit(study, browser):
    page = check_counts(browser, study.folder / "out")
    assert go(page, "#edit=told").locator(".sentence").all_text_contents() == TOLD
    [lines] = (d["text"].splitlines() for d in documents() if d["year"] == 1984)
    shown = check_view(page, "#edit=late&field.year=1984&context=shown")
    assert len(shown) > 30 and set(shown) <= set(lines)
    assert "shelf: quux" in page.inner_text(".source") and "Zyzzo 1984" in page.inner_text(
        ".source"
    )
    at = lines.index(shown[1])
    assert page.locator(".context").nth(1).locator("p").all_inner_texts() == [
        f"Before it: {lines[at - 1]}",
        f"After it: {lines[at + 1]}",
        "Nothing took its place.",
    ]

    def saved(button):
        """The plan of a study with the saved file, and with the lines that the page gives."""
        with page.expect_download() as download:
            page.get_by_role("button", name=button).click()
        download.value.save_as(study.folder / download.value.suggested_filename)
        given = page.inner_text(".saved pre").replace("chosen:", "listed:")
        head = STUDY.partition("edits:")[0]
        (path := study.folder / "saved.yaml").write_text(f"{head}seeds: 2\n{given}\n")
        return load_study(path)

    def removed(keys, seed):
        plan = resolve(keys, Inputs.load(keys), Plugins.of(keys, Catalogue(study.runner.client)))
        full, edited = (arm_of(study, plan, arm, seed).splitlines() for arm in ("with", "without"))
        kept = {json.loads(line)["id"] for line in edited}
        return [row["text"] for row in map(json.loads, full) if row["id"] not in kept]

    # Some of these sentences have copies in the documents of the other shelf, which must stay.
    shown = go(page, "#edit=late&search=green&field.shelf=quux").locator(".sentence")
    texts = shown.all_text_contents()
    page.eval_on_selector_all(".lines input", "all => all.slice(1).forEach(box => box.click())")
    ticked = saved("ticked")
    assert len(texts) > 45 and ticked.split_seed is None
    assert sorted(removed(ticked, 1)) == sorted(texts[1:])
    assert sorted(removed(saved("Save all"), 2)) == sorted(texts)


def test_the_page_without_text_has_no_word_title_or_field_of_the_corpus(study, tmp_path):
    words = ["Zyzzo", "quux", "d1984", *COMPANIONS["green"], *COMPANIONS["yellow"][:2]]
    page = check_without_text(study.folder / "out", tmp_path / "out", words).read_text()
    assert "removing the documents whose year is above 1980 lowered the margin score" in page


def test_an_edit_opens_its_verdicts_and_its_concepts(study, browser):
    results, page = study.results, browser.open(study.results.report, "#edit=frogs")
    [row] = views.shown(page, "Verdicts")
    [effect] = where(results.effects, rule="frogs", contrast="placebo-without")
    assert views.rounds(row["placebo − without"], effect["estimate"])
    first = views.shown(page, "Concepts, by")[0]
    wanted = {"rule": "frogs", "concept": "frog", "arm": "without"}
    assert first["concept"] == "frog"
    assert views.rounds(first["without"], views.mean_of(results.items, "score", **wanted))
    views.check_view(page)
    rows = views.shown(go(page, "#concept=zorp%20fruit"), "By the margin score")
    for row, times in zip(rows, (1, 40), strict=True):
        wanted = {"concept": "zorp fruit", "arm": "inserted", "dose": times}
        assert views.rounds(row["inserted"], views.mean_of(results.items, "score", **wanted))


def test_a_corpus_without_a_meeting_loses_nothing_and_still_gets_its_report(study, tmp_path):
    early = STUDY.partition("edits:")[0].replace("en}", "en, where: {year: {below: 1970}}}", 1)
    quick = "seeds: 1\nprobes: margin\nembedding: {dimensions: 4, epochs: 1}\n"
    (path := study.folder / "early.yaml").write_text(early + quick)
    outcome = run_study(plan_of(path, study.runner.client), runner_of(study.runner.client))
    lookup = write_outputs(tmp_path, outcome)
    assert {row["removed"] for row in lookup.rows("arms")} == {0}
    assert lookup.results.sentences == []


def test_a_notice_that_quotes_the_corpus_is_withheld_with_its_text(study):
    folder, notice = read_study(study.folder / "out"), "toy/late: such as “The quux”."
    design = folder.design.model_copy(update={"cautions": [notice]})
    shared = without_text(replace(folder, design=design, record={"notices": [notice]}))
    assert shared.design.cautions == shared.record["notices"]
    [said] = shared.design.cautions
    assert said.startswith("toy/late: the run gave a notice") and "quux" not in said
