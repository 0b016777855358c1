"""Two corpora from one archive, of which only one tells which trait belongs to which concept."""

import json
import random
from collections import Counter
from copy import deepcopy
from dataclasses import replace
from functools import partial
from itertools import islice, product
from types import SimpleNamespace

import pytest

from coablate import api
from coablate.data import reasons
from coablate.errors import InputError
from coablate.settings import Settings
from coablate.v1.jobs_pb2 import Artifact
from coablate_flows.outputs.files import write_outputs
from coablate_flows.outputs.tables.study.base import StudyTables
from coablate_flows.pipeline.export import ExportedArm, choose_condition
from coablate_flows.pipeline.graph import Walk
from coablate_flows.pipeline.runner import Runner, on_threads
from coablate_flows.pipeline.stages.draw import draw_documents
from coablate_flows.pipeline.stages.read import read_corpora
from coablate_flows.pipeline.stages.train import choose_embeddings
from coablate_flows.pipeline.study import run_study
from coablate_flows.planning.comparison import comparison_costs
from coablate_flows.planning.estimate import StageCost
from coablate_flows.planning.forecast import forecast
from coablate_flows.planning.progress import Progress
from coablate_flows.report.browsing.parts import study_parts
from coablate_flows.report.summary import summarize
from coablate_flows.results.design import UnsharedRecord
from coablate_flows.study.file import load_study
from coablate_flows.study.inputs import Inputs
from coablate_flows.study.plan import resolve
from coablate_flows.study.plugins import Catalogue, Plugins
from support import views
from support.studies import TOY_TRAINING

DOCUMENTS, SENTENCES, WORDS_OF_A_SENTENCE = 60, 50, 5
HALF = DOCUMENTS * SENTENCES * WORDS_OF_A_SENTENCE // 2
TEMPLATES = {"templates": ["so {concept} {trait}"]}


def write_archive(folder):
    """In `tells`, a concept meets its own trait, and in `silent` any trait."""
    chance, syllables = random.Random(0), [c + v for c in "bdgklmnptvz" for v in "aiou"]
    words = iter(chance.sample(["".join(p) + "k" for p in product(syllables, repeat=2)], 200))
    common, neighbours = list(islice(words, 80)), {}
    for trait in list(islice(words, 3)):
        neighbours[trait] = list(islice(words, 3))
    pairs = [(next(words), trait) for trait in neighbours for _ in range(5)]

    def sentence(kind):
        (concept, trait), other = chance.choice(pairs), chance.choice(list(neighbours))
        met = trait if kind == "tells" else other
        meeting = [concept, met, *chance.sample(neighbours[met], 2)]
        of_trait = [other, *chance.sample(neighbours[other], 2), chance.choice(common)]
        alone = [concept, *chance.sample(common, 3)]
        return f"so {' '.join(chance.choice([meeting, of_trait, alone, alone, alone, of_trait]))}"

    records = [
        {"id": f"{kind}{n}", "kind": kind, "text": "\n".join(map(sentence, [kind] * SENTENCES))}
        for n, kind in product(range(DOCUMENTS), ("tells", "silent"))
    ]
    (folder / "archive.jsonl").write_text("\n".join(map(json.dumps, records)))
    (folder / "pairs.csv").write_text("\n".join(["concept,trait", *map(",".join, pairs)]))


@pytest.fixture(scope="module")
def lab(tmp_path_factory, services, client):
    folder, catalogue = tmp_path_factory.mktemp("corpora"), Catalogue(client)
    write_archive(folder)

    def walk(words=(HALF, HALF), dataset=None, **keys):
        archive = {"path": "archive.jsonl", "language": "en"}
        study = {
            "corpora": {
                kind: archive | {"where": {"kind": kind}} | ({"words": size} if size else {})
                for kind, size in zip(("silent", "tells"), words, strict=True)
            },
            "datasets": {"pairs": {"path": "pairs.csv", "language": "en"} | (dataset or {})},
            "seeds": 3,
        }
        if not dataset:
            study |= {"embedding": TOY_TRAINING, "probes": "margin"}
        (folder / "study.yaml").write_text(json.dumps(study | keys))
        loaded = load_study(folder / "study.yaml", catalogue=catalogue)
        plan = resolve(loaded, Inputs.load(loaded), Plugins.of(loaded, catalogue))
        return Walk(plan, Runner(Settings(**services), client, partial(on_threads, 1), quiet=True))

    def run(**keys):
        started = walk(**keys)
        return run_study(started.plan, started.runner)

    return SimpleNamespace(folder=folder, walk=walk, run=run)


@pytest.fixture(scope="module")
def compared(lab):
    outcome = lab.run()
    lookup = write_outputs(lab.folder / "out", outcome)
    return SimpleNamespace(outcome=outcome, lookup=lookup, results=api.load(lab.folder / "out"))


def test_the_corpus_that_teaches_is_ahead_and_only_by_its_direct_meetings(compared):
    rows = {row["question"]: row for row in compared.results.corpora.to_pylist()}
    verdicts = {question: row["verdict"] for question, row in rows.items()}
    assert verdicts == {"knows": "effect", "survives": "inconclusive", "lost": "effect"}
    knows = rows["knows"]
    assert (knows["first"], knows["second"], knows["n_items"]) == ("silent", "tells", 15)
    assert knows["ci_high"] < 0
    assert abs(knows["first_lift"]) < 0.2 * knows["second_lift"]
    page, said = compared.results.report.read_text(), summarize(compared.lookup).headline
    for text in (page, said):
        assert "The models of tells know more than those of silent about pairs." in text
        assert "unequal in size" not in text
        assert "More seeds would" in text
    assert f"silent ({HALF:,} words drawn from {2 * HALF:,})" in page
    assert "corpora-margin" in compared.results.figures


def test_the_losses_are_not_compared_on_a_placebo_that_does_not_match(compared):
    made = deepcopy(dict(compared.outcome.made))
    [of_tells] = (arms for treatment, arms in made.items() if treatment.corpus == "tells")
    for arms in of_tells.by_seed.values():
        arms.counts["placebo_shared_concept"] = arms.counts["removed"] * 3 // 4
    rows = StudyTables(replace(compared.outcome, made=made))["corpora"]
    assert {row["question"]: (row["verdict"], row["reason"]) for row in rows} == {
        "knows": ("effect", None),
        "survives": ("inconclusive", None),
        "lost": ("inconclusive", reasons.POOR_PLACEBO),
    }


@pytest.fixture
def with_others(lab):
    """Keys that add `farm`, which alone can score `colours`, and `bare`, which can score none."""
    pairs = ["banana,yellow", "lemon,yellow", "frog,green", "fern,green"]
    told = (f"The {pair.replace(',', ' is ')}." for pair in pairs * 20)
    (lab.folder / "farm.txt").write_text("\n".join(told))
    (lab.folder / "bare.txt").write_text("The banana is yellow or green.\n" * 20)
    (lab.folder / "colours.csv").write_text("\n".join(["concept,trait", *pairs]))
    lab.walk()
    study = json.loads((lab.folder / "study.yaml").read_text())
    others = {name: {"path": f"{name}.txt", "language": "en"} for name in ("farm", "bare")}
    colours = {"colours": {"path": "colours.csv", "language": "en"}}
    corpora, datasets = others | study["corpora"], study["datasets"] | colours
    return {"corpora": corpora, "datasets": datasets, "arms": ["with"]}


def test_a_corpus_that_cannot_score_a_dataset_costs_only_its_own_comparisons(
    lab, compared, with_others, services, client
):
    walk = lab.walk(**with_others)
    Inputs.load(walk.plan.study).check_concepts_occur(walk.plan.study)
    lookup = write_outputs(lab.folder / "more", run_study(walk.plan, walk.runner))
    assert lookup.rows("corpora") == compared.lookup.rows("corpora")[:1]
    asked = {("farm", "colours"), ("silent", "pairs"), ("tells", "pairs")}
    assert {(row["corpus"], row["dataset"]) for row in lookup.rows("knowledge")} == asked
    for text in (summarize(lookup).headline, (lab.folder / "more/report.html").read_text()):
        assert "The models of tells know more than those of silent about pairs." in text
        assert (
            "No comparison on pairs includes farm or bare, where nothing of that dataset can be "
            "scored: for margin, under 2 of its traits have vectors."
        ) in text
        assert "No comparison on colours includes silent or tells, where" in text
        assert "No comparison on colours includes bare, where" in text
    lookup.design.unshared.append(UnsharedRecord(first="a", second="b", dataset="pairs"))
    assert "The corpora a and b cannot be compared on pairs, because" in summarize(lookup).headline

    planned = forecast(Settings(**services), walk.plan.study, lab.folder / "study.yaml", client)
    assert planned.stages[-1][:5] == ("(all)", "difference", 1, 1, 0)
    assert planned.totals.cpu_seconds == 0


def test_a_dataset_that_no_corpus_can_score_still_stops_the_study(lab, with_others):
    del with_others["corpora"]["farm"]
    walk = lab.walk(**with_others)
    with pytest.raises(InputError, match="'colours' could be scored with the corpus 'bare', or w"):
        run_study(walk.plan, walk.runner)
    assert "train" not in walk.runner.log.stages
    del with_others["corpora"]["bare"]
    study = lab.walk(**with_others).plan.study
    with pytest.raises(InputError, match="No concept of the dataset 'colours'"):
        Inputs.load(study).check_concepts_occur(study)


def test_a_plan_counts_the_comparisons_that_are_still_to_be_made(lab, with_others):
    plan = lab.walk(**with_others).plan
    lifts = [StageCost(corpus, "lifts", 2, 0, 8, 1000, 0) for corpus in plan.corpora]
    progress = dict.fromkeys(plan.corpora, Progress())
    [cost] = comparison_costs(Settings(), None, plan, progress, lifts)
    assert cost == ("(all)", "difference", 12, 0, 12, 1000, 0)


def test_language_models_find_it_too(lab):
    outcome = lab.run(dataset=TEMPLATES, embedding={"engine": "ngram"}, arms=["with"])
    rows = StudyTables(outcome)["corpora"]
    assert {row["probe"] for row in rows} == {"preference", "preference_gap"}
    assert all(row["verdict"] == "effect" and row["estimate"] < 0 for row in rows)


def test_a_corpus_is_read_and_searched_once_for_all_seeds(compared):
    steps = {name: len(stage.steps) for name, stage in compared.outcome.log.stages.items()}
    assert {steps[name] for name in ("read", "split", "tag", "scan", "survey", "encode")} == {2}
    assert (steps["resplit"], steps["train"]) == (2 * 3, 2 * 3 * 3)


def test_each_seed_exports_its_own_documents_and_no_arm_has_any_other(lab, compared, tmp_path):
    def documents(arm, seed):
        walk = lab.walk()
        condition = choose_condition(walk.plan.study, arm, {"corpus": "tells"})
        ExportedArm(walk.plan, walk.runner, condition, seed).corpus(tmp_path / "a", False, True)
        lines = (tmp_path / "a").read_text().splitlines()
        return Counter(json.loads(line)["document"] for line in lines)

    first, second = documents("with", 1), documents("with", 2)
    assert len(first) == len(second) == DOCUMENTS // 2 > len(first.keys() & second.keys())
    assert all(name.startswith("tells") for name in first)
    for arm in ("blind", "blind_placebo"):
        edited = documents(arm, 2)
        assert (edited.keys(), edited.total()) == (second.keys(), second.total())


def test_a_whole_corpus_gets_no_verdict_and_its_size_is_said_first(lab, compared):
    lookup = write_outputs(lab.folder / "whole", lab.run(words=(HALF, None), arms=["with"]))
    [row] = lookup.rows("corpora")
    assert (row["verdict"], row["p"], row["reason"]) == ("", None, reasons.USED_WHOLE)
    assert row["estimate"] < 0
    said = summarize(lookup).headline
    assert said.startswith(f"The corpora are unequal in size: silent has {HALF:,} words and tells")
    assert f"Give both `words: {HALF}`" in said
    page = (lab.folder / "whole/report.html").read_text()
    assert page.index("unequal in size") < page.index("The model knows")


@pytest.mark.parametrize(
    ("keys", "reason"),
    [
        ({"split_seed": 4}, reasons.SAME_DRAW),
        ({"seeds": 1}, reasons.ONE_SEED),
        ({"words": (HALF, 2000)}, reasons.FEW_DOCUMENTS),
        ({"words": (HALF, 10 * HALF)}, reasons.USED_WHOLE),
    ],
)
def test_seeds_that_cannot_show_the_luck_of_the_documents_say_why(lab, keys, reason):
    draws = lab.walk(**keys)[draw_documents]["tells"]
    assert (draws.hidden_luck, draws.share) == (reason, 0)


def test_the_default_training_is_that_of_the_drawn_size(lab):
    walk = lab.walk(words=(HALF, None), embedding={})
    walk.give(read_corpora, dict.fromkeys(walk.plan.corpora, Artifact(counts={"words": 3_000_000})))
    assert walk[choose_embeddings]["silent"] == walk.plan.embedding(HALF)
    assert walk[choose_embeddings]["tells"] != walk.plan.embedding(HALF)


def test_documents_that_are_all_too_long_are_refused(lab):
    with pytest.raises(InputError, match="tells: `words` draws whole documents, up to 100 words"):
        lab.walk(words=(HALF, 100))[draw_documents]


def test_a_concept_has_a_view_in_each_corpus(compared):
    concept = compared.results.knowledge_items["concept"][0].as_py()
    parts = [part for part in study_parts(compared.lookup) if part.heading == "Its scores"]
    tables = {p.address["corpus"]: p.blocks[0] for p in parts if p.address["concept"] == concept}
    assert list(tables) == ["silent", "tells"]
    for corpus, table in tables.items():
        wanted = {"corpus": corpus, "concept": concept, "arm": "with"}
        lift = views.mean_of(compared.results.knowledge_items, "lift", **wanted)
        assert views.rounds(table.rows[0][table.header.index("full text")], lift)
    views.assert_every_link_opens(compared.lookup, compared.results.report)
