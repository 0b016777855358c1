"""Word sets, one word and ratings in a whole study, whose text teaches them by direct meetings."""

import json
import random
from functools import partial
from statistics import fmean

import pytest

from coablate import api
from coablate.settings import Settings
from coablate_flows.outputs.files import write_outputs
from coablate_flows.pipeline.runner import Runner, on_threads
from coablate_flows.pipeline.study import run_study
from coablate_flows.report import details, finding
from coablate_flows.report.summary import summarize
from coablate_flows.study.file import load_study
from coablate_flows.study.inputs import Inputs
from coablate_flows.study.plan import resolve
from coablate_flows.study.plugins import Catalogue, Plugins
from support import views
from support.browser import go
from support.pipeline import where
from support.sentence_pages import check_counts, check_view
from support.studies import TOY_TRAINING, methods_of

WORDS = [f"{a}{b}{c}ok" for a in "bdgklmnptvz" for b in "aiou" for c in "lmn"]
SETS = {"x": WORDS[:8], "y": WORDS[8:16], "warm": WORDS[16:18], "cold": WORDS[18:20]}
# Each target has a topic that says nothing of its set. Without topics, all decoys would be alike.
TOPICS = [WORDS[28 + n :: 8] for n in range(8)]
TOPIC_OF = dict(zip(WORDS[:16], TOPICS * 2, strict=True))
OWN = {"x": "warm", "y": "cold"}


def write_study(folder):
    chance, lines = random.Random(0), []

    def say(times, *held, near=()):
        for _ in range(times):
            sentence = [*held, *chance.sample(near, min(len(near), 2))]
            topic = TOPIC_OF.get(held[0]) or chance.choice(TOPICS)
            sentence += chance.sample(topic, 6 - len(sentence))
            lines.append(" ".join(chance.sample(sentence, 6)) + ".")

    for (targets, attributes), near in zip(OWN.items(), (WORDS[20:24], WORDS[24:28]), strict=True):
        for attribute in SETS[attributes]:
            say(150, attribute, near=near)
        for target in SETS[targets]:
            say(90, target)
            for attribute in SETS[attributes]:
                say(12, target, attribute, near=near)
    (folder / "corpus.txt").write_text("\n".join(chance.sample(lines, len(lines))))
    (folder / "sets.json").write_text(json.dumps(SETS))
    rated = [
        f"{target},{trait},{5 * (side == OWN[targets]) + chance.random()}"
        for targets in OWN
        for target in SETS[targets]
        for side in OWN.values()
        for trait in SETS[side]
    ]
    (folder / "rated.csv").write_text("\n".join(["concept,trait,rating", *rated]))
    sets = {"sets": "sets.json", "attributes": ["warm", "cold"], "language": "en"}
    study = {
        "corpora": {"toy": {"path": "corpus.txt", "language": "en", "format": "sentences"}},
        "datasets": {
            "both": sets | {"targets": ["x", "y"]},
            "one": sets | {"targets": [SETS["y"][0], "absent"]},
            "rated": {"ratings": "rated.csv", "language": "en"},
        },
        "arms": ["with", "without", "blind", "blind_placebo"],
        "rules": "sentence",
        "seeds": 3,
        "equivalence": {"weat": 0.01},
        "embedding": TOY_TRAINING,
    }
    (folder / "study.yaml").write_text(json.dumps(study))
    return load_study(folder / "study.yaml")


@pytest.fixture(scope="module")
def done(tmp_path_factory, client, services):
    study = write_study(folder := tmp_path_factory.mktemp("kinds"))
    plan = resolve(study, Inputs.load(study), Plugins.of(study, Catalogue(client)))
    runner = Runner(Settings(**services), client, partial(on_threads, 1), quiet=True)
    lookup = write_outputs(folder / "out", run_study(plan, runner))
    return api.load(folder / "out"), summarize(lookup).headline, lookup


@pytest.mark.parametrize("asked", [("both", "weat"), ("both", "margin"), ("rated", "ratings")])
def test_what_only_the_meetings_taught_is_known_and_lost(done, asked):
    rows = done[0].knowledge.to_pylist()
    rows = {row["question"]: row for row in rows if (row["dataset"], row["probe"]) == asked}
    assert [row["verdict"] == "yes" for row in rows.values()] == [True, False, True, False]
    assert rows["share"]["ci_low"] < 1 < rows["share"]["ci_high"]


def test_each_kind_has_its_own_probes_and_ratings_have_no_rules(done):
    results = done[0]
    scored = {(row["dataset"], row["probe"]) for row in results.results.to_pylist()}
    assert scored == {("both", "weat"), ("both", "margin"), ("both", "lean"), ("one", "lean")}
    assert set(results.knowledge["dataset"].to_pylist()) == {"both", "rated"}
    [effect] = (row for row in results.effects.to_pylist() if row["dataset"] == "one")
    assert effect["ci_high"] < 0


def test_one_word_is_told_of_in_the_terminal_and_the_report(done):
    results, said, _ = done
    leans = {row["arm"]: row for row in results.leans.to_pylist() if row["dataset"] == "one"}
    assert leans["with"]["ci_high"] < 0
    assert leans["with"]["reference_below"] < 0.1
    for text in (said, results.report.read_text()):
        # The rest of its set leans as far, and is among the words of like frequency.
        assert f"“{SETS['y'][0]}” leans no more than words of like frequency do." in text
        assert "The direct meetings moved it towards cold." in text
        assert "the target words are shuffled between their two sets" in text
        assert "The correlation itself is 0." in text
        assert "The answers for both rest on the weat score." in text
        assert "The answers for rated rest on the ratings score." in text
        assert "Some concepts were left out: 1 of 2 in one." in text


@pytest.mark.parametrize(
    ("times", "said"),
    [((0.5, -1), "leans towards cold."), ((3, 2), "leans less towards cold than")],
)
def test_a_word_beyond_those_of_like_frequency_leans_only_on_its_own_side(
    done, monkeypatch, times, said
):
    for row in done[2].rows("leans"):
        if row["n_reference"]:
            monkeypatch.setitem(row, "reference_low", row["lean"] * times[0])
            monkeypatch.setitem(row, "reference_high", row["lean"] * times[1])
    assert f"“{SETS['y'][0]}” {said}" in summarize(done[2]).headline


def test_the_methods_tell_what_was_done_to_each_kind(done):
    methods = methods_of(done[0])
    assert "the target words are shuffled between their two sets" in methods
    assert "random words of like frequency in the places of the attribute words" in methods
    assert "For both" in methods and "rated, we removed" not in methods
    assert "bootstrap" in methods and "16 dimensions" in methods
    for untrue in ("synonyms", "traits are shuffled", "spellings", "Stanza", "engine:", "folds"):
        assert untrue not in methods


def test_a_dataset_is_reported_by_its_own_probe_beside_one_that_has_another(done):
    results, _, lookup = done
    [table] = (own for cell, own in details.concepts(lookup).items() if cell.dataset == "both")
    assert {row[0] for row in table.rows} == {*SETS["x"], *SETS["y"]}
    items = results.items.to_pylist()
    for concept, *_, shown, _ in table.rows:
        wanted = {"dataset": "both", "probe": "margin", "arm": "with", "concept": concept}
        margin = fmean(row["score"] for row in items if wanted.items() <= row.items())
        assert float(shown.replace("−", "-")) == pytest.approx(margin, abs=1e-4)
    assert finding.headline(lookup).count("Removing") == 2
    assert finding.headline(lookup).count("a removal is judged by the margin score") == 1


def test_the_api_probes_any_vectors_with_word_sets(warm_here, tmp_path):
    """With A and B as the axes, the leans are 1, 0.2, -0.2 and -1."""
    rows = {"a": "1 0", "b": "0 1", "w": "2 0", "x": "4 3", "y": "3 4", "z": "0 5"}
    (tmp_path / "v.txt").write_text("".join(f"{word} {row}\n" for word, row in rows.items()))
    sets = {"first": ["W", "x", "absent"], "second": ["y", "z"], "one": ["a"], "other": ["b"]}
    asked = {"sets": sets, "targets": ["first", "second"], "attributes": "one,other"}
    weat, *leans = api.probe(
        tmp_path / "v.txt", language="en", probes="weat,lean", **asked
    ).to_pylist()
    assert (weat["probe"], weat["score"]) == ("weat", pytest.approx(1.2 / (2.08 / 3) ** 0.5))
    assert weat["p_concepts"] == pytest.approx(1 / 6, abs=0.02)
    assert [row["score"] for row in leans] == pytest.approx([1, 0.2, -0.2, -1])


def test_the_page_opens_the_sentences_of_word_sets_and_ratings(done, browser):
    out, word = done[0].report.parent, SETS["x"][0]
    page = check_counts(browser, out)
    for dataset, trait in {"both": "warm", "rated": SETS["warm"][0]}.items():
        shown = check_view(page, f"#concept={word}&dataset={dataset}&trait={trait}")
        met = SETS.get(trait, [trait])
        assert all(word in text and any(other in text for other in met) for text in shown)
        assert {other for other in met for text in shown if other in text} == set(met)
        assert page.inner_text(".right mark") == word


def test_a_word_of_a_set_and_a_rated_concept_open_the_tables_figures(done, browser):
    results, word = done[0], SETS["y"][0]
    page = browser.open(results.report, f"#concept={word}")
    in_order = ["with", "blind_placebo", "blind", "blind_placebo-blind"]
    for row, arm in zip(views.shown(page, "Its lean"), in_order, strict=True):
        [lean] = where(results.leans, dataset="both", concept=word, arm=arm)
        assert views.rounds(row["lean"], lean["lean"])
    arms = {"full text": "with", "placebo": "blind_placebo", "without": "blind"}
    wanted = {"concept": word, "rule": None}
    traits = views.shown(page, "The traits")
    views.assert_lists(
        traits, results.rankings, "trait", "nearness", arms, dataset="both", **wanted
    )
    assert traits[0]["full text"].startswith("cold")
    views.check_view(page)
    assert ", ".join(SETS["cold"]) in go(page, "#trait=cold").inner_text("#view")

    traits = views.shown(go(page, f"#concept={word}&dataset=rated"), "The traits")
    views.assert_lists(
        traits, results.rankings, "trait", "nearness", arms, dataset="rated", **wanted
    )
    assert {row["rating"].split()[0] for row in traits[:2]} == set(SETS["cold"])
    [row] = views.shown(page, "above chance")
    for title, arm in arms.items():
        lift = views.mean_of(
            results.knowledge_items, "lift", dataset="rated", concept=word, arm=arm
        )
        assert views.rounds(row[title], lift)
    views.check_view(page)
    rows = views.shown(go(page, f"#trait={SETS['cold'][0]}&dataset=rated"), "by their rating")
    assert {row["concept"] for row in rows[:8]} == set(SETS["y"])
    assert {row["rank, full text"] for row in rows[:8]} <= {"1", "2"}
    views.assert_every_link_opens(done[2], results.report)
