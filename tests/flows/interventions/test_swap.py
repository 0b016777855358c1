"""The edit `swap`: on single sentences, and in studies of a made-up language."""

import json
import random
from functools import partial
from types import SimpleNamespace

import pytest

from coablate import api
from coablate.settings import Settings
from coablate_flows.interventions.kinds.swap import Swap, Swapper
from coablate_flows.outputs.files import write_outputs
from coablate_flows.pipeline.round_trip import export_arms, import_scores, matched_files
from coablate_flows.pipeline.runner import Runner, on_threads
from coablate_flows.pipeline.study import run_study
from coablate_flows.report.summary import summarize
from coablate_flows.study.file import load_study
from coablate_flows.study.inputs import Inputs
from coablate_flows.study.plan import resolve
from coablate_flows.study.plugins import Catalogue, Plugins
from support.browser import go, unpacked_text
from support.calls import refusal
from support.sentence_pages import check_counts, check_without_text
from support.studies import PLACES

HE = {"he": "she", "himself": "herself"}


@pytest.mark.parametrize(
    ("pairs", "language", "first", "second"),
    [
        (HE, "en", "He saw herself; the shed, she.", "She saw himself; the shed, he."),
        (HE, "en", "“HE’S here,” he'd say (he/she).", "“SHE’S here,” she'd say (she/he)."),
        (HE, "en", "_he_ and he² and he-goats, he2", "_she_ and she² and she-goats, he2"),
        ({"won": "lost", "am": "is"}, "en", "I won't, ma'am. I won.", "I won't, ma'am. I lost."),
        ({"is": "are", "can": "will"}, "en", "It isn’t. Can’t it?", "It aren’t. Won’t it?"),
        ({"is": "seems"}, "en", "It is and isn't.", "It seems and isn't."),
        ({"I": "you"}, "en", 'I know you. Say "I\'ll go".', 'You know I. Say "You\'ll go".'),
        ({"a": "the"}, "en", "A dog", "The dog"),
        ({"a": "the"}, "en", "A DOG", "THE DOG"),
        ({"USA": "France", "Bill": "McCoy"}, "en", "Bill, bill, USA", "McCoy, bill, France"),
        ({"mr.": "mrs."}, "en", "Mr. and Mrs. Lee", "Mrs. and Mr. Lee"),
        ({"él": "ella"}, "es", "¿Él? El té, ÉL y ella, aquél.", "¿Ella? El té, ELLA y él, aquél."),
        ({"homme": "ami"}, "fr", "L'homme", "L'ami"),
        ({"कम": "बस"}, "hi", "कम कमी", "बस कमी"),
    ],
)
def test_a_swap_turns_each_text_into_the_other(pairs, language, first, second):
    swapper = Swapper(pairs, language)
    assert (swapper(first), swapper(second)) == (second, first)


def edit_of(tmp_path, swap):
    (tmp_path / "study.yaml").write_text(
        "corpora: {toy: {path: corpus.txt, language: en}}\n"
        "datasets: {colour: {path: colour.csv, language: en}}\n"
        f"edits:\n  Turned: {{Swap: {swap}}}\n"
    )
    return load_study(tmp_path / "study.yaml").edits["turned"]


def test_words_stay_as_they_were_typed_and_a_pair_counts_once(tmp_path):
    edit = edit_of(tmp_path, "{no: yes, on: off, I: you, yes: no, 1: 2}")
    assert edit.swap == {"no": "yes", "on": "off", "I": "you", "1": "2"}


@pytest.mark.parametrize(
    ("swap", "said"),
    [
        ("{him: her, his: her}", "'her' is swapped with both 'him' and 'his'"),
        ("{he: she, she: it}", "'she' is swapped with both 'he' and 'it'"),
        ("{he: she, He: it}", "'he' is swapped with both 'she' and 'it'"),
        ("{he: she, he: it}", "`he` is given twice"),
        ("{he: He}", "'he' is swapped with itself"),
        ("{he, she}", "'' is not one word"),
        ("{her: [him, his]}", "['him', 'his'] is not one word"),
        ("{he: the man}", "'the man' is not one word"),
        ("[he, she]", "pairs of words, as in {he: she}"),
    ],
)
def test_a_swap_that_cannot_go_both_ways_is_refused(tmp_path, swap, said):
    message = refusal(edit_of, tmp_path, swap)[1]
    assert said in message and "line 4" in message


# Few nouns take "she", so a model that kept the words' own counts would differ.
PRONOUNS = {"he": ["king", "boy", "monk", "uncle", "lord", "son"], "she": ["queen", "girl"]}
OTHER = {"he": "she", "she": "he"}
NOUNS = [(noun, pronoun) for pronoun, nouns in PRONOUNS.items() for noun in nouns]


def sentences():
    chance = random.Random(0)
    for _ in range(300):
        (noun, pronoun), (place, other) = chance.choice(NOUNS), chance.sample(PLACES, 2)
        yield f"The {noun}, {pronoun} left the {place}."
        yield f"{pronoun.title()} is a {noun} by the {other}."
        yield f"A {place} lies near the old {other}."


@pytest.fixture
def planned(tmp_path, services, client):
    """Plans a study that swaps the pronouns, with a CSV file for each dataset."""

    def make(key, datasets, **keys):
        (tmp_path / "corpus.txt").write_text("\n".join(sentences()))
        for name, rows in datasets.items():
            (tmp_path / f"{name}.csv").write_text("\n".join(f'"{a}","{b}"' for a, b in rows))
        study = {
            "corpora": {"toy": {"path": "corpus.txt", "language": "en", "format": "sentences"}},
            "datasets": {name: {key: f"{name}.csv", "language": "en"} for name in datasets},
            "edits": {"swapped": {"swap": {"he": "she"}}},
            "arms": ["with", "rewritten"],
            "seeds": 2,
        }
        (tmp_path / "study.yaml").write_text(json.dumps(study | keys))
        study = load_study(tmp_path / "study.yaml")
        plan = resolve(study, Inputs.load(study), Plugins.of(study, Catalogue(client)))
        return plan, Runner(Settings(**services), client, partial(on_threads, 1), quiet=True)

    return make


@pytest.fixture
def studied(tmp_path, planned):
    def run(key, datasets, **keys):
        lookup = write_outputs(tmp_path / "out", run_study(*planned(key, datasets, **keys)))
        return api.load(tmp_path / "out"), summarize(lookup).headline

    return run


@pytest.mark.parametrize(
    ("sentence", "is_untouched"), [("Voici l'eau.", False), ("It isn't.", False), ("Beau.", True)]
)
def test_a_dataset_is_untouched_only_if_no_word_is_in_a_contraction(sentence, is_untouched):
    dataset = SimpleNamespace(terms=[], sentences=[sentence])
    assert Swap(swap={"eau": "air", "is": "are"}).leaves_alone(dataset) == is_untouched


def scores(results, dataset, arm, probe):
    wanted = {"dataset": dataset, "arm": arm, "probe": probe}.items()
    return [row["score"] for row in results.results.to_pylist() if row.items() >= wanted]


def test_swapped_word_vectors_score_swapped_items_as_the_others_score_the_originals(studied):
    header = ("concept", "trait")
    datasets = {"usual": [header, *NOUNS], "turned": [header, *((n, OTHER[p]) for n, p in NOUNS)]}
    training = {"dimensions": 16, "epochs": 10, "sample": 0.01}
    results, _ = studied("path", datasets, probes="margin", embedding=training)
    before = scores(results, "usual", "with", "margin")
    assert scores(results, "turned", "rewritten", "margin") == before
    assert min(map(abs, before)) > 0.1
    assert scores(results, "usual", "rewritten", "margin") == pytest.approx([-s for s in before])


def test_a_swap_reverses_what_an_ngram_model_prefers_and_harms_nothing_else(
    studied, browser, tmp_path
):
    header = ("good", "bad")
    usual = [(f"The {n}, {p} left.", f"The {n}, {OTHER[p]} left.") for n, p in NOUNS]
    datasets = {
        "usual": [header, *usual],
        "turned": [header, *((bad, good) for good, bad in usual)],
        "order": [header, *((f"A {place} lies.", f"A lies {place}.") for place in PLACES)],
    }
    results, said = studied("minimal_pairs", datasets, embedding={"engine": "ngram"})
    assert scores(results, "usual", "with", "preference") == [1, 1]
    assert scores(results, "usual", "rewritten", "preference") == [0, 0]
    gaps = partial(scores, results, probe="preference_gap")
    assert gaps("turned", "rewritten") == pytest.approx(gaps("usual", "with"), abs=1e-12)
    effects = {
        row["dataset"]: (row["contrast"], row["verdict"], row["estimate"])
        for row in results.effects.to_pylist()
        if row["probe"] == "preference_gap"
    }
    assert effects["usual"][:2] == ("rewritten-with", "effect") and effects["usual"][2] < 0
    assert effects["order"][1] != "effect"
    assert (
        "The edit swapped has no placebo. On sentences that it leaves alone, the held-out loss "
        "changes by +0.00%. There is no sign of an effect on what has none of its words: order."
        in said
    )
    examples = results.rewrites.to_pylist()
    assert len(examples) == 200 and {row["before"] for row in examples} <= set(sentences())
    page = results.report.read_text()
    assert "order (untouched)" in page and "usual (untouched)" not in page
    assert "<mark>she</mark> left" in page
    opened = go(check_counts(browser, tmp_path / "out"), "#edit=swapped&search=queen+left")
    assert opened.locator(".lines li").first.locator("mark").all_inner_texts() == ["she", "he"]
    assert go(opened, "#concept=queen").locator(".lines li").count() == 0
    without_text = check_without_text(tmp_path / "out", tmp_path / "copy", []).read_text()
    assert "left the" in page and "left the" not in unpacked_text(without_text)


def test_imported_scores_may_be_the_full_texts_on_some_datasets_but_not_on_all(planned, tmp_path):
    datasets = {
        "usual": [("good", "bad"), ("The king, he left.", "The king, she left.")],
        "order": [("good", "bad"), ("A hill lies.", "A lies hill.")],
    }
    plan, runner = planned("minimal_pairs", datasets, embedding={"engine": "ngram"}, seeds=1)
    export_arms(plan, runner, folder := tmp_path / "arms", "jsonl")
    manifest = json.loads((folder / "manifest.json").read_text())

    def imported(*preferred):
        for arm, pronoun in zip(manifest["arms"], preferred, strict=True):
            texts = [text for rows in datasets.values() for pair in rows[1:] for text in pair]
            rows = (f'"{text}",{-1 if pronoun in text.split() else -2}' for text in texts)
            (folder / arm["scores"]).write_text("\n".join(["text,log_probability", *rows]))
        return import_scores(plan, runner, manifest, matched_files(folder, manifest))

    write_outputs(tmp_path / "out", imported("he", "she"))
    results = api.load(tmp_path / "out")
    gaps = [scores(results, name, "rewritten", "preference_gap") for name in datasets]
    assert gaps == [[-1], [0]]
    assert "has the very scores of toy_with_seed-1" in refusal(imported, "he", "he")[1]
