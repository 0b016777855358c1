"""A study of transformers, and the model that it exports."""

import json
import shutil
from types import SimpleNamespace

import pyarrow.parquet as pq
import pytest

from coablate import api
from coablate_flows.cli.probe import probe
from coablate_flows.outputs.files import write_outputs
from coablate_flows.pipeline.export import ExportedArm, choose_condition
from coablate_flows.pipeline.round_trip import export_arms
from coablate_flows.pipeline.study import run_study
from support import grammar
from support.pipeline import texts, where

# The other studies here are about the flow, for which n-gram models are enough.
TRANSFORMER = (
    grammar.STUDY.partition("  unrelated:")[0]
    + "seeds: 1\nembedding: {epochs: 5}\noptions: {transformer: {batch: 16}}\n"
)
WITH_CURVES = f"{TRANSFORMER}checkpoints: 2"


@pytest.fixture(scope="module")
def transformer_study(planned, tmp_path_factory):
    out = tmp_path_factory.mktemp("out")
    export_arms(*planned(TRANSFORMER), out / "arms", "jsonl")
    plan, runner = planned(WITH_CURVES)
    write_outputs(out / "own", run_study(plan, runner))
    return SimpleNamespace(
        plan=plan, runner=runner, results=api.load(out / "own"), arms=out / "arms"
    )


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
    suite, written = grammar.write_suite(tmp_path), tmp_path / "words.parquet"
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


def test_a_swap_reverses_what_the_transformer_prefers(planned, tmp_path):
    """The model of the full text is the shared study's, so only one more is trained."""
    swap = "swapped: {swap: {himself: herself}}"
    plan, runner = planned(WITH_CURVES.replace("reflexives: {pattern: reflexives.yaml}", swap))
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
