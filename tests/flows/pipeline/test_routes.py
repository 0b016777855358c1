"""The ladder of routes, in a made-up text in which only the associates carry the traits."""

import json
import re
import runpy
from collections import Counter
from functools import partial
from types import SimpleNamespace

import pytest

from coablate import api
from coablate.data import reasons
from coablate.plugins import route
from coablate.plugins.routes import ROUTES, RouteTerms
from coablate.settings import Settings
from coablate_flows.interventions.route import Route
from coablate_flows.outputs.files import write_outputs
from coablate_flows.outputs.tables.study.base import StudyTables
from coablate_flows.pipeline.export import ExportedArm, choose_condition
from coablate_flows.pipeline.graph import Walk
from coablate_flows.pipeline.runner import Runner, on_threads
from coablate_flows.pipeline.stages.arms import make_arms
from coablate_flows.pipeline.study import run_study
from coablate_flows.report import routes as wording
from coablate_flows.report import seeds
from coablate_flows.report.browsing.parts import study_parts
from coablate_flows.report.lookup import Lookup
from coablate_flows.results.study import read_study
from coablate_flows.results.without_text import without_text
from coablate_flows.study.design import design_of
from coablate_flows.study.file import load_study
from coablate_flows.study.inputs import Inputs
from coablate_flows.study.plan import resolve
from coablate_flows.study.plugins import Catalogue, Plugins
from support import studies, views
from support.browser import go, settled
from support.calls import refusal
from support.pipeline import where
from support.planted import LADDER, write_ladder
from support.plugins import EXAMPLES
from support.sentence_pages import check_counts, check_view, check_without_text
from support.studies import TOY_TRAINING


def planned(client, file, **keys):
    changed = file.with_name("changed.yaml")
    changed.write_text(json.dumps(json.loads(file.read_text()) | keys))
    study = load_study(changed, catalogue=Catalogue(client))
    plan = resolve(study, Inputs.load(study), Plugins.of(study, Catalogue(client)))
    return plan, Runner(Settings(), client, partial(on_threads, 1), quiet=True)


@pytest.fixture(scope="module")
def ladder(client, tmp_path_factory):
    folder = tmp_path_factory.mktemp("ladder")
    keys = {"probes": "margin", "seeds": 2, "embedding": TOY_TRAINING | {"epochs": 5}}
    file = write_ladder(folder, ["associates"], concepts_per_trait=5, **keys)
    plain = run_study(*planned(client, file, routes="direct"))
    outcome = run_study(*planned(client, file))
    (folder / "out").mkdir()
    write_outputs(folder / "out", outcome)
    pairs = studies.rows(folder / "associates.csv")
    concepts, traits = ({row[role] for row in pairs} for role in ("concept", "trait"))
    results = api.load(folder / "out")
    return SimpleNamespace(**locals())


@pytest.fixture
def lab_routes(monkeypatch):
    monkeypatch.setattr(ROUTES, "_plugins", ROUTES.installed())
    runpy.run_path(str(EXAMPLES / "places_route.py"))


def answers(rows, question):
    return {row["route"]: row for row in rows if row["question"] == question}


def test_the_share_rises_at_the_step_that_carries_the_trait(ladder):
    rows = ladder.results.routes.to_pylist()
    shares = [answers(rows, "share")[name]["estimate"] for name in LADDER]
    assert shares == pytest.approx([0, 1, 1], abs=0.2)
    lost = [answers(rows, "lost")[name] for name in LADDER]
    assert sum(row["added"] for row in lost) == pytest.approx(lost[-1]["estimate"])
    # Paired with the step before, a small addition is known far better than the whole loss.
    assert -0.1 < lost[2]["added_low"] < lost[2]["added"] < lost[2]["added_high"] < 0.1
    assert [answers(rows, "survives")[name]["verdict"] == "yes" for name in LADDER[1:]] == [
        False
    ] * 2
    assert len({row["n_items"] for row in rows}) == 1


def test_the_step_direct_is_the_blind_arm_of_a_study_without_routes(ladder):
    before, after = StudyTables(ladder.plain), StudyTables(ladder.outcome)
    columns = ("question", "estimate", "ci_low", "ci_high", "p_concepts", "verdict")
    known, same, of_step = (
        [[row[column] for column in columns] for row in rows]
        for rows in (before["knowledge"], after["knowledge"], after["routes"][:3])
    )
    assert known == same
    assert known[1:] == of_step
    assert before["knowledge_concepts"] == after["knowledge_concepts"]
    assert [row["route"] for row in before["routes"]] == ["direct"] * 3


def test_a_route_costs_two_models_a_seed_and_no_reading_or_tagging(ladder):
    computed = {name: s["computed"] for name, s in ladder.results.provenance["stages"].items()}
    assert [computed[name] for name in ("read", "split", "tag", "index", "encode")] == [0] * 5
    assert computed["train"] == 2 * 2 * 2


def test_each_step_loses_the_sentences_of_its_routes_and_its_placebo_none(ladder, client, tmp_path):
    words = ladder.results.route_words.to_pylist()
    associates = {row["word"] for row in words if row["route"] == "associates"}
    assert len(associates) == 12
    plan, runner = planned(client, ladder.file)

    def text(arm, name):
        condition = choose_condition(plan.study, arm, {"route": name})
        ExportedArm(plan, runner, condition, seed=1).corpus(tmp_path / "arm.txt", False, False)
        lines = (tmp_path / "arm.txt").read_text().splitlines()
        return [set(re.findall("[a-z]+", line)) for line in lines]

    def meetings(sentences):
        about = [words for words in sentences if words & ladder.concepts]
        return [
            sum(bool(words & ladder.traits) for words in about),
            sum(bool(words & associates) for words in about),
            sum(len(words & ladder.concepts) > 1 for words in about),
        ]

    whole, middle = text("with", None), text("blind", "associates")
    blind, placebo = text("blind", "peers"), text("blind_placebo", "peers")
    assert len(whole) == len(middle) == len(blind) == len(placebo)
    assert meetings(middle)[:2] == [0, 0]
    assert meetings(middle)[2] >= meetings(whole)[2] > 0
    assert (meetings(blind), meetings(placebo)) == ([0, 0, 0], meetings(whole))


def test_no_step_depends_on_whose_trait_is_whose(ladder, client):
    rows = studies.rows(ladder.folder / "associates.csv")
    traits = [row["trait"] for row in rows]
    lines = [f"{row['concept']},{traits[n * 7 % len(rows)]}" for n, row in enumerate(rows)]
    (ladder.folder / "other.csv").write_text("\n".join(["concept,trait", *reversed(lines)]))
    datasets = {"associates": {"path": "other.csv", "language": "en"}}
    assert Walk(*planned(client, ladder.file, datasets=datasets))[make_arms] == ladder.outcome.made


def test_the_report_shows_the_ladder_from_its_folder_alone(ladder):
    lookup = Lookup(read_study(ladder.folder / "out"))
    section = ladder.results.report.read_text().partition('<section id="ladder">')[2]
    section = section.partition("</section>")[0]
    assert "routes" in ladder.results.figures
    assert wording.ORDER_MATTERS in section
    assert "The routes direct, associates and peers together account for" in section
    for row in ladder.results.route_words.to_pylist():
        assert row["route"] != "associates" or row["word"] in section
    for sample in wording.samples(lookup, ("toy", "associates"), "peers"):
        marked = {text for text, is_marked in sample.pieces if is_marked}
        assert len(marked & ladder.concepts) == len(marked) == 2
    assert section.count("<li>") == 15
    assert "each step holding all before it" in studies.methods_of(ladder.results)


def test_only_a_study_with_routes_forecasts_their_intervals(ladder, tmp_path):
    def forecasts(lookup):
        return Counter(interval.kind for interval in seeds.intervals(lookup))

    plain = {"what is known": 1, "what survives": 1, "what is lost": 1}
    assert forecasts(write_outputs(tmp_path, ladder.plain)) == plain
    assert forecasts(Lookup(read_study(ladder.folder / "out"))) == plain | {"the routes": 6}


def test_no_number_of_seeds_is_said_to_leave_no_interval(ladder, monkeypatch):
    row = {"ci_low": 0, "ci_high": 2, "half_width_doubled": 0.6, "half_width_limit": 0}
    interval = seeds.Interval("what is known", "toy", row | {"limited_by": "seeds"})
    monkeypatch.setattr(seeds, "intervals", lambda lookup: [interval])
    [said] = seeds.advice(Lookup(read_study(ladder.folder / "out")))
    assert re.search(r"by about 40% with \d+ seeds, and by over 90% with very many", said)


def test_a_labs_routes_that_find_nothing_or_too_much(ladder, client, lab_routes, tmp_path):
    common = Counter(re.findall("[a-z]+", (ladder.folder / "corpus.txt").read_text()))
    fillers = [word for word in common if word not in ladder.concepts | ladder.traits]
    route("nothing", description="None.")(lambda terms: [])
    route("all", description="All.")(lambda terms: fillers)
    keys = {"routes": ["nothing", "places", "all"], "seeds": 1, "reserve": 0.45}
    outcome = run_study(
        *planned(client, ladder.file, options={"places": {"words": fillers[:32]}}, **keys)
    )
    lookup = write_outputs(tmp_path, outcome)
    shares = answers(lookup.rows("routes"), "share")
    assert {name: (row["estimate"], row["reason"]) for name, row in shares.items()} == {
        "nothing": (None, reasons.NOTHING_REMOVED),
        "places": (None, reasons.POOR_PLACEBO),
        "all": (None, reasons.RESERVE_RUNS_OUT),
    }
    assert "There is no share for places" in (tmp_path / "report.html").read_text()
    # The three questions rest on the direct meetings, whatever the ladder has.
    assert lookup.answer(("toy", "associates"), "share")["estimate"] < 0.5


@pytest.mark.parametrize("given", ["garden", None, ["?"], [3]])
def test_a_route_that_gives_no_words_is_named(lab_routes, given):
    route("faulty", description="Faulty.")(lambda terms: given)
    terms = RouteTerms(["frog"], ["green"], "en", {})
    assert (
        "The route faulty failed. TypeError"
        in refusal(Route.named("faulty", {}).partners, terms)[1]
    )


@pytest.mark.parametrize(
    ("routes", "steps"),
    [
        (["syntactic", "window", "direct", "peers"], "syntactic window+1 - peers+3"),
        (["peers", "direct"], "- peers direct+1"),
        (["sentence"], "-"),
    ],
)
def test_the_plain_blind_removal_is_a_step_or_stands_beside_them(ladder, client, routes, steps):
    design = design_of(planned(client, ladder.file, routes=routes)[0].study)
    names = [
        f"{t.label}+{len(t.holds)}".removesuffix("+0") if t.label else "-"
        for t in design.treatments
    ]
    assert names == steps.split()
    assert [step.route for step in design.ladder(design.treatments[0].group)] == routes


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"routes": ["direct", "window"]}, "window would add no sentence after direct"),
        ({"routes": ["peer"]}, "should be one of associates, direct, peers, sentence, syntactic"),
        ({"arms": ["with", "without"]}, "`routes` needs the blind arms"),
        ({"options": {"associates": {"words": 0}}}, "options.associates.words should be greater"),
        (
            {
                "datasets": {"bare": {"minimal_pairs": "bare.csv", "language": "en"}},
                "embedding": {},
            },
            "The route associates has no meaning for the dataset 'bare'",
        ),
    ],
)
def test_a_ladder_without_meaning_is_refused(ladder, client, keys, said):
    (ladder.folder / "bare.csv").write_text("good,bad\nA cat sits.,A cat sit.\nWe go.,We goes.")
    assert said in refusal(partial(planned, client, ladder.file, **keys))[1]


def test_the_page_opens_each_routes_sentences(ladder, browser, tmp_path):
    page = check_counts(browser, ladder.folder / "out")
    shown = check_view(page, "#route=peers&added_by=peers")
    words = [set(text.rstrip(".").split()) for text in shown]
    assert words and all(len(w & ladder.concepts) > 1 and not w & ladder.traits for w in words)
    associates = set(ladder.results.route_words["word"].to_pylist())
    others = associates.union(*words) - ladder.concepts - ladder.traits
    check_without_text(ladder.folder / "out", tmp_path / "out", others)


def test_the_version_without_text_counts_what_each_concept_loses_to_a_route(ladder):
    folder = read_study(ladder.folder / "out")
    full, shared = (
        [
            part.blocks[0]
            for part in study_parts(Lookup(version))
            if "route" in part.address and part.heading == "Its concepts"
        ]
        for version in (folder, without_text(folder))
    )
    assert shared == full and "sentences lost" in full[-1].header


def test_a_route_opens_its_answers_its_concepts_and_its_words(ladder, browser):
    results, page = ladder.results, browser.open(ladder.results.report)
    page.locator("#ladder table").locator("a[href^='#route=associates']").first.click()
    rows = {row["question"]: row for row in views.shown(settled(page), "By the margin")}
    for answer in where(results.routes, route="associates"):
        row = rows[answer["question"]]
        if answer["question"] == "share":
            assert row["estimate"] == f"{answer['estimate']:.0%}"
        else:
            assert views.rounds(row["estimate"], answer["estimate"])
            assert row["verdict"] == answer["verdict"]
    concepts = views.shown(page, "Concepts, by")
    assert {row["concept"] for row in concepts} == ladder.concepts
    mean = sum(float(row["placebo − without"]) for row in concepts) / len(concepts)
    assert mean == pytest.approx(float(rows["lost"]["estimate"]), abs=2e-4)
    words = [(row["word"], row["of the trait"]) for row in views.shown(page, "one of these words")]
    assert words == [
        (r["word"], r["trait"]) for r in where(results.route_words, route="associates")
    ]
    views.check_view(page)

    concept = concepts[0]["concept"]
    steps = views.shown(go(page, f"#concept={concept}"), "above chance")
    for row, arm in zip(steps, ["blind", "blind/associates", "blind/peers"], strict=True):
        lift = views.mean_of(results.knowledge_items, "lift", concept=concept, arm=arm)
        assert views.rounds(row["without"], lift)
    wanted = {"concept": concept, "rule": "up to peers"}
    traits = views.shown(page, "The traits", -1)
    views.assert_lists(
        traits, results.rankings, "trait", "nearness", {"without": "blind"}, **wanted
    )
