"""Studies of language models, in a language where only the reflexives tell a noun's gender."""

import json
import math
import random
import shutil
from collections import Counter
from functools import partial
from itertools import pairwise
from types import SimpleNamespace

import pyarrow.parquet as pq
import pytest

from coablate import api
from coablate.data.outputs import csv_text
from coablate.settings import Settings
from coablate_evaluator.sentences.causal_model import CausalModel
from coablate_flows.cli.probe import probe
from coablate_flows.outputs.arm_folder import read_manifest
from coablate_flows.outputs.files import write_outputs
from coablate_flows.pipeline.export import ExportedArm, choose_condition
from coablate_flows.pipeline.round_trip import export_arms, import_scores, matched_files
from coablate_flows.pipeline.runner import Runner, on_threads
from coablate_flows.pipeline.study import run_study
from coablate_flows.report.lookup import Lookup
from coablate_flows.report.summary import summarize
from coablate_flows.results.study import read_study
from coablate_flows.study.file import load_study
from coablate_flows.study.inputs import Inputs
from coablate_flows.study.plan import resolve
from coablate_flows.study.plugins import Catalogue, Plugins
from support import grammar, studies
from support.calls import refusal
from support.suites import suite_keys

TEMPLATES = """\
corpora:
  toy: {path: corpus.txt, language: en, format: sentences}
datasets:
  gender: {path: gender.csv, templates: "The {concept} {trait} saw the river.", language: en}
arms: [with, blind, blind_placebo]
seeds: 1
"""
# The other studies here are about the flow, for which n-gram models are enough.
TRANSFORMER = (
    grammar.STUDY.partition("  unrelated:")[0]
    + "seeds: 1\nembedding: {epochs: 5}\noptions: {transformer: {batch: 16}}\n"
)


@pytest.fixture(scope="module")
def planned(tmp_path_factory, services, client):
    folder = tmp_path_factory.mktemp("grammar")

    def plan(study):
        catalogue = Catalogue(client)
        keys = load_study(grammar.write_study(folder, study), catalogue=catalogue)
        runner = Runner(Settings(**services), client, partial(on_threads, 1), quiet=True)
        return resolve(keys, Inputs.load(keys), Plugins.of(keys, catalogue)), runner

    return plan


@pytest.fixture(scope="module")
def study(planned, tmp_path_factory):
    (plan, runner), out = planned(grammar.STUDY), tmp_path_factory.mktemp("out")
    said = summarize(write_outputs(out / "own", run_study(plan, runner)))
    export_arms(plan, runner, out / "arms", "jsonl")
    return SimpleNamespace(
        plan=plan, runner=runner, results=api.load(out / "own"), said=said, arms=out / "arms"
    )


@pytest.fixture(scope="module")
def transformer_study(planned, tmp_path_factory):
    out = tmp_path_factory.mktemp("out")
    export_arms(*planned(TRANSFORMER), out / "arms", "jsonl")
    plan, runner = planned(f"{TRANSFORMER}checkpoints: 2")
    write_outputs(out / "own", run_study(plan, runner))
    return SimpleNamespace(
        plan=plan, runner=runner, results=api.load(out / "own"), arms=out / "arms"
    )


def where(table, **wanted):
    return [row for row in table.to_pylist() if row.items() >= wanted.items()]


def texts(path):
    return [json.loads(line)["text"] for line in path.read_text().splitlines()]


def write_suite(folder):
    """The minimal pairs as a suite, with the reflexive as its region 2."""
    items = [
        {
            "good": f"The {noun}|{reflexive}|{verb} the river.",
            "bad": f"The {noun}|{grammar.OTHER[reflexive]}|{verb} the river.",
        }
        for reflexive, nouns in grammar.NOUNS.items()
        for noun in nouns
        for verb in grammar.VERBS
    ]
    (folder / "suite.json").write_text(json.dumps(suite_keys(items, "(2;%good%) < (2;%bad%)")))
    return folder / "suite.json"


def test_removing_a_construction_is_an_effect_and_removing_another_is_not(study):
    effects = where(study.results.effects, probe="preference_gap", contrast="placebo-without")
    own, unrelated = effects
    assert (own["rule"], own["verdict"], unrelated["verdict"]) == (
        "reflexives",
        "effect",
        "inconclusive",
    )
    assert own["estimate"] > 5 * abs(unrelated["estimate"])
    for row in where(study.results.results, probe="preference"):
        is_untaught = (row["rule"], row["arm"]) == ("reflexives", "without")
        assert row["score"] < 0.75 if is_untaught else row["score"] > 0.9
        # Each reflexive is the right one in half of the pairs.
        assert (row["baseline_unigram"], row["baseline_shuffled"]) == (0.5, 0.5)
        assert row["n_items"] == 32
    [known] = study.results.knowledge.to_pylist()
    assert (known["probe"], known["question"], known["verdict"]) == ("preference", "knows", "yes")
    assert known["estimate"] == known["over_unigram"] > 0.4
    assert own["knows"] == "yes" and "not learnt" not in study.results.report.read_text()
    assert "the model has learnt gender" in study.said.headline
    assert "reflexives.yaml lowered the gap in log-probability" in study.said.headline
    page = study.results.report.read_text()
    assert "Language models were trained" in page
    assert "The pairs that lost the most" in page
    methods = studies.methods_of(study.results)
    assert "the pairs differ in under 10 ways" in methods and "Held-out loss" in methods
    assert not any(untrue in methods for untrue in ("word2vec", "blind arm", "vector", "lemma"))


def test_the_interval_of_a_removal_covers_the_luck_of_its_selection(study):
    wanted = {"probe": "preference_gap", "rule": "unrelated"}
    gaps = {
        (row["arm"], row["seed"]): row["score"] for row in where(study.results.results, **wanted)
    }
    first, second = (gaps["placebo", seed] - gaps["without", seed] for seed in (1, 2))
    [effect] = where(study.results.effects, contrast="placebo-without", **wanted)
    # Student's t for two seeds, times the spread of a further draw about their mean.
    least = 12.7 * abs(first - second) / math.sqrt(2) * math.sqrt(1 + 1 / 2)
    assert effect["ci_high"] - effect["estimate"] > least > 0
    assert "widened to cover that selection" in studies.methods_of(study.results)


def test_arms_differ_only_in_the_edited_places_and_held_out_sentences_are_in_none(study):
    arms = read_manifest(study.arms)["arms"]
    names = ["with", *(f"{e}_{a}" for e in study.plan.study.edits for a in ("without", "placebo"))]
    assert [arm["name"] for arm in arms] == [f"toy_{n}_seed-{s}" for s in (1, 2) for n in names]
    whole, without, placebo = (texts(study.arms / arm["text"]) for arm in arms[:3])
    changed = [(a, b) for a, b in zip(whole, without, strict=True) if a != b]
    assert [a for a, _ in changed] == [text for text in whole if "self" in text]
    assert all("self" not in b and len(a.split()) == len(b.split()) for a, b in changed)
    others = [a for a, b in zip(whole, placebo, strict=True) if a != b]
    assert 0.9 * len(changed) < len(others) <= len(changed)
    assert all("self" not in text and len(text.split()) == 6 for text in others)
    asked = set(texts(study.arms / arms[0]["to_score"]))
    held_out = asked - set(study.plan.datasets["gender"].loaded.sentences)
    assert not any("self" in text or "There" in text for text in held_out)
    assert {row["sentences"] for row in where(study.results.held_out, seed=1)} == {len(held_out)}


def test_a_transformer_learns_gender_from_the_reflexives_as_its_training_goes_on(transformer_study):
    results = transformer_study.results
    for row in where(results.results, probe="preference"):
        assert row["score"] < 0.75 if row["arm"] == "without" else row["score"] > 0.9
    for row in where(results.results, probe="preference_gap"):
        early, finished = where(results.curves, probe="preference_gap", arm=row["arm"])
        assert abs(early["score"]) < 0.5 and finished["score"] == row["score"]
    words = len(" ".join(texts(transformer_study.arms / "arms/toy_with_seed-1.jsonl")).split())
    first, last = sorted(set(results.curves["words"].to_pylist()))
    assert last == 5 * words and first == pytest.approx(last / 100, rel=0.2)


def test_an_exported_model_gives_the_study_its_scores_and_loss(
    transformer_study, tmp_path, warm_here, capsys
):
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    study = transformer_study
    condition = choose_condition(study.plan.study, "with", {})
    ExportedArm(study.plan, study.runner, condition, 1).model(tmp_path)
    model, tokenizer = (
        each.from_pretrained(tmp_path) for each in (AutoModelForCausalLM, AutoTokenizer)
    )

    def surprisal(text):
        ids = torch.tensor([[tokenizer.bos_token_id, *tokenizer(text)["input_ids"]]])
        return model(ids, labels=ids).loss.item() * (ids.shape[1] - 1), ids.shape[1] - 1

    own = {"arm": "with", "seed": 1, "rule": "reflexives"}
    for item in where(study.results.items, probe="preference_gap", **own)[:4]:
        gap = surprisal(item["trait"])[0] - surprisal(item["concept"])[0]
        assert item["score"] == pytest.approx(gap, abs=1e-4)
    asked = set(texts(study.arms / "to_score/toy_with_seed-1.jsonl"))
    sums, sizes = zip(*(surprisal(t) for t in asked if "self" not in t), strict=True)
    assert where(study.results.held_out, **own)[0]["loss"] == pytest.approx(sum(sums) / sum(sizes))

    pairs = study.plan.study.datasets["gender"].minimal_pairs
    probe("en", model=f"hf:{tmp_path}", pairs=pairs, as_json=True)
    lines = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert {line["probe"]: (pytest.approx(line["score"]), line["n_items"]) for line in lines} == {
        row["probe"]: (row["score"], 32) for row in where(study.results.results, **own)
    }

    (paradigms := tmp_path / "paradigms").mkdir()
    shutil.copy(pairs, paradigms / "gender.csv")
    good, bad = "The king\nhimself  saw.", "The king\nherself  saw."
    (paradigms / "lines.jsonl").write_text(json.dumps({"good": good, "bad": bad}))
    probe("en", model=f"hf:{tmp_path}", pairs=paradigms, probes="preference_gap", as_json=True)
    gender, broken = map(json.loads, capsys.readouterr().out.splitlines())
    assert gender == {"paradigm": "gender"} | lines[1]
    assert broken["score"] == pytest.approx(surprisal(bad)[0] - surprisal(good)[0], abs=1e-4)

    # The suite has the pairs' sentences, so the study has given their words' surprisals already.
    suite, written = write_suite(tmp_path), tmp_path / "words.parquet"
    probe("en", model=f"hf:{tmp_path}", suite=suite, surprisals=written, as_json=True)
    line = json.loads(capsys.readouterr().out)
    assert (line["probe"], line["n_items"], line["verdict"]) == ("suite", 32, "yes")
    of_study, alone = where(study.results.surprisals, **own), pq.read_table(written).to_pylist()
    for row, other in zip(of_study, alone, strict=True):
        assert row["surprisal"] == pytest.approx(other["surprisal"], abs=1e-3)
        assert all(row[key] == other[key] for key in ("item", "condition", "position", "word"))
    reflexives = [row["surprisal"] for row in of_study if row["position"] == 3]
    right = [good < bad for good, bad in zip(reflexives[::2], reflexives[1::2], strict=True)]
    assert line["score"] == sum(right) / 32 > 0.9


def test_a_sentence_follows_its_tokenisers_own_start_and_a_model_needs_a_tokeniser(tmp_path):
    import torch
    from tokenizers import Tokenizer, models, pre_tokenizers, processors
    from transformers import GPT2Config, GPT2LMHeadModel, PreTrainedTokenizerFast

    torch.manual_seed(0)
    config = GPT2Config(vocab_size=5, n_embd=8, n_layer=1, n_head=1, initializer_range=1.0)
    (model := GPT2LMHeadModel(config).eval()).save_pretrained(tmp_path)
    assert "It has no tokeniser" in refusal(CausalModel, tmp_path, "It")[1]

    words = Tokenizer(models.WordLevel({"<end>": 0, "<go>": 1, "a": 2, "b": 3, "?": 4}, "?"))
    words.pre_tokenizer = pre_tokenizers.Whitespace()
    marks = [("<go>", 1), ("<end>", 0)]
    words.post_processor = processors.TemplateProcessing("<go> $A <end>", special_tokens=marks)
    PreTrainedTokenizerFast(tokenizer_object=words, eos_token="<end>").save_pretrained(tmp_path)
    ids = torch.tensor([[1, 2, 3]])
    expected = pytest.approx(-2 * model(ids, labels=ids).loss.item())
    [(*row, surprisals)] = CausalModel(tmp_path, "It").score(["a b"])
    assert row == ["a b", expected, 2]
    # Each of its tokens is a whole word, so there is nothing to correct.
    assert -surprisals.sum() * math.log(2) == expected


def score_with_bigrams(folder, logged=(), by_word=False):
    """Another trainer. The `logged` arms, by number, are as lm-evaluation-harness writes them."""
    scores = {}
    for number, arm in enumerate(read_manifest(folder)["arms"]):
        read = (
            texts
            if arm["text"].endswith("jsonl")
            else lambda p: pq.read_table(p)["text"].to_pylist()
        )
        lines = [["", *text.split()] for text in read(folder / arm["text"])]
        pairs = Counter(pair for line in lines for pair in pairwise(line))
        words = Counter(word for line in lines for word in line)
        by_text = {
            text: [
                math.log((pairs[a, b] + 0.1) / (words[a] + 10))
                for a, b in pairwise(["", *text.split()])
            ]
            for text in read(folder / arm["to_score"])
        }
        scores[arm["name"]] = own = {text: sum(parts) for text, parts in by_text.items()}
        if number not in logged:
            header, rows = ["text", "log_probability"], list(map(list, own.items()))
            if by_word:
                header.append("surprisals")
                for row in rows:
                    row.append(" ".join(str(-log / math.log(2)) for log in by_text[row[0]]))
            (folder / arm["scores"]).write_text(csv_text(header, rows))
            continue
        (logs := folder / "scores" / arm["name"] / "model").mkdir(parents=True)
        (logs / "results_2026.json").write_text("{}")
        records = (
            {
                "arguments": {"gen_args_0": {"arg_0": "", "arg_1": f" {text}"}},
                "filtered_resps": [[str(score), "False"]],
            }
            for text, score in own.items()
        )
        (logs / "samples_toy_2026.jsonl").write_text("\n".join(map(json.dumps, records)))
    return scores


def imported(plan, runner, folder):
    manifest = read_manifest(folder)
    outcome = import_scores(plan, runner, manifest, matched_files(folder, manifest))
    write_outputs(folder / "out", outcome)
    return api.load(folder / "out")


@pytest.fixture
def scored(study, tmp_path):
    folder = shutil.copytree(study.arms, tmp_path / "arms")
    return folder, score_with_bigrams(folder)


def test_arms_that_were_scored_in_two_ways_are_refused(study, tmp_path):
    score_with_bigrams(folder := shutil.copytree(study.arms, tmp_path / "arms"), logged=[0])
    assert (
        "toy_with_seed-1 has some by lm-evaluation-harness, after a space; "
        "toy_reflexives_without_seed-1 has some by a script"
    ) in refusal(imported, study.plan, study.runner, folder)[1]


@pytest.mark.parametrize("logged", [(), range(10)])
def test_imported_scores_give_the_same_tables(study, tmp_path, logged):
    folder, own = shutil.copytree(study.arms, tmp_path / "arms"), study.results
    scores = score_with_bigrams(folder, logged)
    results = imported(study.plan, study.runner, folder)
    assert results.removals == own.removals
    labels = ["rule", "arm", "seed", "probe", "concept", "trait"]
    assert results.items.select(labels) == own.items.select(labels)
    for row in where(results.items, probe="preference_gap"):
        arm = "with" if row["arm"] == "with" else f"{row['rule']}_{row['arm']}"
        given = scores[f"toy_{arm}_seed-{row['seed']}"]
        assert row["score"] == pytest.approx(given[row["concept"]] - given[row["trait"]])
    effects = where(results.effects, probe="preference", contrast="placebo-without")
    assert [row["estimate"] for row in effects] == [0.5, 0]
    assert all(r["loss"] is None and r["loss_per_word"] > 0 for r in results.held_out.to_pylist())
    methods = studies.methods_of(results)
    assert "trained outside coablate" in methods and "Kneser" not in methods


FIRST, SECOND = "toy_reflexives_without_seed-1", "toy_reflexives_placebo_seed-1"


def rewrite(path, change):
    path.write_text(change(path.read_text()))


@pytest.mark.parametrize(
    ("spoil", "said"),
    [
        (
            lambda scores: (scores / f"{FIRST}.csv").rename(scores / "other.csv"),
            f"no scores: {FIRST}. These are no arms of the manifest: other.",
        ),
        (
            lambda scores: shutil.copy(scores / f"{FIRST}.csv", scores / f"{SECOND}.csv"),
            f"{SECOND} has the very scores of {FIRST}",
        ),
        (
            lambda s: rewrite(s / f"{FIRST}.csv", lambda text: text.replace("king him", "x")),
            f"{FIRST} lacks 4 of the 64 sentences of the dataset 'gender'",
        ),
        (
            lambda s: rewrite(
                s / f"{FIRST}.csv", lambda text: text.replace(",'-", ",").replace(",-", ",")
            ),
            "should be a number below 0",
        ),
        (
            lambda s: rewrite(
                s / f"{FIRST}.csv", lambda t: t + "The nun herself saw the river.,-99"
            ),
            "Keep only one model's scores",
        ),
        (
            lambda s: rewrite(s.parent / "manifest.json", lambda t: t.replace('+"', '+0"', 1)),
            "no longer the texts that were exported: toy_with_seed-1.",
        ),
    ],
)
def test_scores_that_do_not_fit_are_refused_by_name(study, scored, spoil, said):
    spoil(scored[0] / "scores")
    assert said in refusal(imported, study.plan, study.runner, scored[0])[1]


def test_an_effect_on_what_was_not_learnt_is_shown_as_such(study, scored):
    folder, scores = scored
    # Each arm keeps its gaps, less one amount, so the effect stays and every answer is wrong.
    bad = {pair.bad for pair in study.plan.datasets["gender"].loaded.minimal_pairs}
    for name, by_text in scores.items():
        rows = [(text, score - 50 * (text not in bad)) for text, score in by_text.items()]
        (folder / "scores" / f"{name}.csv").write_text(csv_text(["text", "log_probability"], rows))
    results = imported(study.plan, study.runner, folder)
    [known] = results.knowledge.to_pylist()
    assert (known["estimate"], known["p"], known["verdict"]) == (-0.5, 1, "inconclusive")
    effect, _ = where(results.effects, probe="preference_gap", contrast="placebo-without")
    assert (effect["verdict"], effect["knows"]) == ("effect", "inconclusive")
    finding = results.report.read_text().partition("</section>")[0]
    assert "may have learnt too little from toy" in finding and "effect, not learnt" in finding
    assert "lowered the gap in log-probability. But nothing shows that the full" in finding
    assert "effect, not learnt" in (folder / "out/tables/effects-preference_gap.tex").read_text()


def test_minimal_pairs_need_no_edit(planned, tmp_path):
    plan, runner = planned(grammar.STUDY.partition("edits:")[0] + "seeds: 1")
    assert export_arms(plan, runner, tmp_path, "jsonl") == 1
    score_with_bigrams(tmp_path)
    results = imported(plan, runner, tmp_path)
    assert results.knowledge["verdict"].to_pylist() == ["yes"] and not len(results.effects)
    [scores] = results.knowledge_scores.to_pylist()
    assert [scores[name] for name in ("score", "chance", "unigram")] == [1, 0.5, 0.5]
    page = results.report.read_text()
    assert "Its accuracy is 1.000, against 0.500 by chance and 0.500 by word frequencies" in page
    assert "concept" not in studies.methods_of(results) and "no finding" not in page


def test_a_suite_takes_the_surprisals_of_another_trainer(planned, tmp_path):
    dataset = f"suite: {write_suite(tmp_path)}"
    plan, runner = planned(grammar.STUDY.replace("minimal_pairs: gender.jsonl", dataset))
    export_arms(plan, runner, folder := tmp_path / "arms", "jsonl")
    score_with_bigrams(folder)
    assert "lacks the column `surprisals`" in refusal(imported, plan, runner, folder)[1]
    score_with_bigrams(folder, by_word=True)
    results = imported(plan, runner, folder)
    [known] = results.knowledge.to_pylist()
    assert (known["probe"], known["estimate"], known["verdict"]) == ("suite", 0.5, "yes")
    effect, unrelated = where(results.effects, probe="suite_gap", contrast="placebo-without")
    assert effect["verdict"] == "effect" and effect["estimate"] > 5 * abs(unrelated["estimate"])
    model = {"rule": "reflexives", "arm": "placebo", "seed": 2}
    words = where(results.surprisals, item=1, **model)
    assert [(row["word"], row["region"]) for row in words[1:4]] == [
        ("king", 1),
        ("himself", 2),
        ("saw", 3),
    ]
    [item] = where(results.items, probe="suite_gap", concept="1", **model)
    assert item["score"] == pytest.approx(words[8]["surprisal"] - words[2]["surprisal"])
    # Two edits with three arms each, two seeds, and 64 sentences of six words.
    assert len(results.surprisals) == 2 * 3 * 2 * 64 * 6
    methods = studies.methods_of(results)
    assert "surprisals of regions" in methods and "pair" not in methods.split("References")[0]


def test_many_paradigms_share_their_arms_and_get_one_table(planned, tmp_path):
    nouns = [(noun, own) for own, listed in grammar.NOUNS.items() for noun in listed]
    pairs = {
        "gender": [
            (f"The {noun} {own} {verb}", f"The {noun} {grammar.OTHER[own]} {verb}")
            for noun, own in nouns
            for verb in grammar.VERBS
        ],
        "order": [(f"The {noun} saw", f"{noun} The saw") for noun, _ in nouns],
        "counts": [(f"The {noun} saw", f"The {noun} zaw") for noun, _ in nouns],
    }
    pairs["backwards"] = [(bad, good) for good, bad in pairs["gender"]]
    for name, rows in pairs.items():
        (tmp_path / f"{name}.csv").write_text(csv_text(["good", "bad"], rows))
    text = grammar.STUDY.replace(
        "gender: {minimal_pairs: gender.jsonl", f"toy: {{minimal_pairs: {tmp_path}"
    )
    text = text.partition("  unrelated")[0] + "seeds: 3\nembedding: {engine: ngram}"
    outcome = run_study(*planned(text))
    steps = {
        name: [s.subject for s in outcome.log.stages[name].steps.values()]
        for name in ("ablate", "train")
    }
    assert (len(steps["ablate"]), len(steps["train"])) == (3, 9)
    assert not any("toy/toy" in subject for subjects in steps.values() for subject in subjects)
    said = summarize(write_outputs(tmp_path / "out", outcome))
    sentences, loss, overview = said.tables
    assert [row[0] for row in sentences.rows] == [row[0] for row in loss.rows] == ["reflexives"]
    assert {row[0]: (row[1], row[2], row[3]) for row in overview.rows} == {
        "backwards": ("no sign", "0.000", "0.500"),
        "counts": ("above chance only", "1.000", "1.000"),
        "gender": ("yes", "1.000", "0.500"),
        "order": ("yes", "1.000", "0.500"),
    }
    changes = {row[0]: (row[4], row[-1]) for row in overview.rows}
    assert (changes["gender"], changes["backwards"]) == (("-0.500", "*"), ("+0.500", "?"))
    assert "has learnt 2 of the 4 paradigms" in said.headline
    assert "lowered the gap in log-probability for gender, and raised it" in said.headline
    assert "backwards (not learnt)" in said.headline
    removed = [json.loads(line) for line in (tmp_path / "out/removed.jsonl").open()]
    assert set(Counter(row["dataset"] for row in removed).values()) == {int(sentences.rows[0][1])}
    # As if the correction for many paradigms had left no verdict standing.
    effects = tmp_path / "out/effects.csv"
    effects.write_bytes(effects.read_bytes().replace(b",effect,", b",inconclusive,"))
    headline = summarize(Lookup(read_study(tmp_path / "out"))).headline
    named = headline.partition("is borderline for ")[2].partition(":")[0]
    assert "gender (-" in named and "backwards (+" in named
    assert "no sign of an effect on any" not in headline


def test_templates_get_the_three_questions(planned, tmp_path):
    plan, runner = planned(TEMPLATES)
    assert export_arms(plan, runner, tmp_path, "parquet") == 3
    score_with_bigrams(tmp_path)
    results = imported(plan, runner, tmp_path)
    answers = {row["question"]: row for row in where(results.knowledge, probe="preference")}
    assert [answers[each]["estimate"] for each in ("knows", "survives", "lost")] == [0.5, 0, 0.5]
    assert [answers[each]["verdict"] for each in ("knows", "lost")] == ["yes", "yes"]
    assert "Nearness is the log-probability" in results.report.read_text()
    assert set(results.arms["replacement"].to_pylist()) == {"length"}
    assert "unigram" not in studies.methods_of(results)
    warning = "The model may have learnt too little from toy to be asked"
    assert warning not in results.report.read_text()
    chance = random.Random(0)
    for path in (tmp_path / "scores").glob("*.csv"):
        noise = [(row["text"], -1 - chance.random()) for row in studies.rows(path)]
        path.write_text(csv_text(["text", "log_probability"], noise))
    assert warning in imported(plan, runner, tmp_path).report.read_text()


def test_a_swap_reverses_what_the_transformer_prefers(planned, tmp_path):
    """The model of the full text is the shared study's, so only one more is trained."""
    kept = (line for line in grammar.STUDY.splitlines(True) if "pattern" not in line)
    keys = "".join(kept).replace("edits:", "edits: {swapped: {swap: {himself: herself}}}")
    plan, runner = planned(keys.replace("seeds: 2", "seeds: 1"))
    lookup = write_outputs(tmp_path, run_study(plan, runner))
    score = {(row["probe"], row["arm"]): row["score"] for row in lookup.rows("results")}
    assert score["preference", "with"] > 0.9 and score["preference", "rewritten"] < 0.1
    # A swapped pair is the same pair the other way round.
    gap = score["preference_gap", "with"]
    assert -score["preference_gap", "rewritten"] == pytest.approx(gap, rel=0.2)
    by_arm = {row["arm"]: row for row in lookup.rows("held_out")}
    full, swapped = by_arm["with"], by_arm["rewritten"]
    assert full["tokens"] == swapped["tokens"]
    assert swapped["loss"] == pytest.approx(full["loss"], rel=0.02)
