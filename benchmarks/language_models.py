"""Scores beside lm-evaluation-harness, and the noise between arms.

Usage: python -m benchmarks.language_models FOLDER peer [PAIRS]
       python -m benchmarks.language_models RESULTS noise [CONTROL ...]

The first needs the package lm-eval.
"""

import json
import subprocess
import sys
from collections import defaultdict
from itertools import combinations
from pathlib import Path

import numpy as np

from benchmarks.common import ROOT, print_table
from coablate import api
from coablate.data import tables
from coablate.data.arms import WITH
from coablate.nlp.language_models import language_model_folder
from coablate.settings import Settings
from coablate.v1.evaluator_pb2 import Model, ScoreSentencesRequest
from coablate_flows.families.language_models import put_texts
from coablate_flows.inputs.datasets.sentences.minimal_pairs import MinimalPairsDataset
from coablate_flows.inputs.install import install_language_model
from coablate_flows.pipeline.runner import open_runner

_MODEL = "distilbert/distilgpt2"


def _harness(folder: Path, pairs: Path) -> list[dict[str, object]]:
    """Its own BLiMP tasks put a space before each sentence, and this one does not."""
    task = {
        "task": "pairs",
        "dataset_path": "json",
        "dataset_kwargs": {"data_files": str(pairs)},
        "validation_split": "train",
        "output_type": "multiple_choice",
        "doc_to_text": "",
        "doc_to_target": 0,
        "doc_to_choice": "{{[sentence_good, sentence_bad]}}",
        "target_delimiter": "",
        "metric_list": [{"metric": "acc"}],
    }
    (folder / "pairs.yaml").write_text(json.dumps(task))
    model = f"pretrained={language_model_folder(_MODEL)},dtype=float32"
    flags = ["--model", "hf", "--model_args", model, "--device", "cpu", "--batch_size", "32"]
    flags += ["--tasks", str(folder / "pairs.yaml"), "--output_path", str(folder / "logs")]
    command = [sys.executable, "-m", "lm_eval", *flags, "--log_samples"]
    subprocess.run(command, check=True, stdout=sys.stderr)
    log = max((folder / "logs").rglob("samples_*.jsonl"))
    return list(map(json.loads, log.read_text().splitlines()))


def peer(folder: Path, count: str = "1000") -> None:
    install_language_model(_MODEL)
    files = sorted((ROOT / "data/blimp").glob("*.jsonl"))
    lines = [line for file in files for line in file.read_text().splitlines()[: int(count)]]
    (pairs := folder / "pairs.jsonl").write_text("\n".join(lines))
    loaded = MinimalPairsDataset.read(pairs)
    with open_runner(Settings(home=folder / "home"), "peer") as runner:
        store, task = runner.artifacts, loaded.as_task()
        asked = put_texts(store, loaded.sentences)
        scored = runner.client.run(ScoreSentencesRequest(installed=_MODEL, sentences=asked))
        task.plugins.add(name="preference_gap")
        request = loaded.evaluation(task, store)
        request.task.CopyFrom(task)
        request.models.append(Model(arm=WITH, sentences=scored.artifact.files["scores"]))
        items = store.read_table(runner.client.run(request).artifact.files["items"], tables.ITEMS)
    ours = {(row["concept"], row["trait"]): row["score"] for row in items.to_pylist()}
    by_paradigm = defaultdict(list)
    for sample in _harness(folder, pairs):
        doc, (good, bad) = sample["doc"], (float(each[0]) for each in sample["filtered_resps"])
        by_paradigm[doc["UID"]].append(
            (ours[doc["sentence_good"], doc["sentence_bad"]], good - bad)
        )
    rows = [
        [
            name,
            len(gaps),
            *(f"{share:.3f}" for share in (gaps > 0).mean(axis=0)),
            int(np.diff(gaps > 0).sum()),
            f"{np.abs(np.diff(gaps)).max():.0e}",
        ]
        for name, listed in by_paradigm.items()
        for gaps in [np.array(listed)]
    ]
    header = ["paradigm", "pairs", "accuracy", "the harness's", "disagree", "largest gap"]
    print_table(_MODEL, header, rows)


def noise(results: Path, *controls: str) -> None:
    """The placebo should change nothing, so its difference from the full text is noise.

    So is that of `without` on the control datasets, which serves a study without a placebo.
    """
    items, rows = api.load(results).frame("items").query("probe == 'preference_gap'"), []
    arm = "without" if controls else "placebo"
    if controls:
        items = items[items.dataset.str.contains("|".join(controls))]
    for rule, of_rule in items.groupby("rule"):
        pairs = of_rule.pivot_table("score", ["dataset", "concept", "trait"], ["arm", "seed"])
        row = [rule]
        for gaps in (pairs, pairs.groupby("dataset").mean()):
            apart = [gaps[WITH][a] - gaps[WITH][b] for a, b in combinations(gaps[WITH], 2)]
            within, between = (
                np.sqrt(np.mean(np.square(np.array(differences))))
                for differences in (gaps[WITH] - gaps[arm], apart)
            )
            row += [f"{within:.3f}", f"{between:.3f}", f"{within / between:.2f}"]
        rows.append(row)
    parts = ("between arms", "between seeds", "ratio")
    header = [f"{unit}: {part}" for unit in ("a pair", "a paradigm's mean") for part in parts]
    print_table("Root mean square differences in the gap", ["edit", *header], rows)


if __name__ == "__main__":
    (given := Path(sys.argv[1]).absolute()).mkdir(parents=True, exist_ok=True)
    {"peer": peer, "noise": noise}[sys.argv[2]](given, *sys.argv[3:])
