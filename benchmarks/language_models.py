"""Scores beside lm-evaluation-harness, speed beside transformers' Trainer, and noise between arms.

Usage: python -m benchmarks.language_models FOLDER peer [PAIRS]
       python -m benchmarks.language_models FOLDER speed
       python -m benchmarks.language_models RESULTS noise

The first needs the package lm-eval, and the second accelerate.
"""

import json
import subprocess
import sys
import time
from collections import Counter, defaultdict
from functools import partial
from itertools import combinations
from pathlib import Path

import numpy as np

from benchmarks.common import ROOT, WIKIPEDIA, print_table
from coablate import api
from coablate.data import tables
from coablate.data.arms import WITH
from coablate.nlp.language_models import language_model_folder
from coablate.plugins import Training
from coablate.settings import Settings
from coablate.v1 import trainer_pb2 as trainer
from coablate.v1.evaluator_pb2 import Model, ScoreSentencesRequest
from coablate.v1.text_pb2 import VIEW_RAW, Split
from coablate_flows.families.language_models import put_texts
from coablate_flows.inputs.corpora.section import Corpus
from coablate_flows.inputs.corpora.source import Source
from coablate_flows.inputs.datasets.sentences.minimal_pairs import MinimalPairsDataset
from coablate_flows.inputs.install import install_language_model
from coablate_flows.pipeline.runner import open_runner
from coablate_flows.pipeline.stages.read import read_corpus
from coablate_flows.pipeline.stages.split import split_corpus
from coablate_trainer.checkpoint import Checkpoint
from coablate_trainer.steps import open_arm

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


def speed(folder: Path) -> None:
    """coablate's time includes training the tokeniser, and the Trainer's does not."""
    import torch
    import transformers

    from coablate_trainer.engines.transformer.sizes import CONTEXT, TransformerOptions
    from coablate_trainer.engines.transformer.training import new_model, train

    options, counts = TransformerOptions(epochs=1), Counter[str]()
    source = Source.find(Corpus(path=[min((WIKIPEDIA / "AA").iterdir())], language="en"))
    with open_runner(Settings(home=folder / "home"), "speed") as runner:
        split = split_corpus(runner, "a", "en", read_corpus(runner, "a", source), tag_all=False)
        request = trainer.EncodeRequest(
            shards=[trainer.TrainingShard(sentences=each) for each in split.sentences],
            split=Split(reserve=0.6),
            view=VIEW_RAW,
        )
        encoded = trainer.EncodedCorpus(**runner.client.run(request).artifact.files)
    (saved := folder / f"model-{time.time_ns()}").mkdir()
    # transformers imports its parts on first use, which is no trainer's time.
    warm = new_model(options.resolved, 300, 0, 1)
    transformers.Trainer(warm, transformers.TrainingArguments(str(saved))).create_optimizer()
    with open_arm(runner.artifacts, encoded, "") as text:
        job, started = (
            Training(text, 1, 1, lambda _: None, saved, "", counts, []),
            time.process_time(),
        )
        train(job, options, Checkpoint(saved / "never", 1e9))
        seconds = {"coablate": time.process_time() - started}
        text.write(folder / "text.txt")
    tokenizer, size = transformers.AutoTokenizer.from_pretrained(saved), options.resolved
    ids = tokenizer((folder / "text.txt").read_text().splitlines())["input_ids"]
    examples = [{"input_ids": [0, *each, 0][:CONTEXT]} for each in ids]

    def collate(batch: list[dict[str, list[int]]]) -> dict[str, object]:
        rows = [torch.tensor(each["input_ids"]) for each in batch]
        pad = partial(torch.nn.utils.rnn.pad_sequence, rows, batch_first=True)
        return {"input_ids": pad(), "labels": pad(padding_value=-100)}

    for name, order in {"Trainer": "random", "Trainer, by length": "group_by_length"}.items():
        settings = transformers.TrainingArguments(
            str(saved),
            per_device_train_batch_size=size.batch,
            num_train_epochs=1,
            learning_rate=size.learning_rate,
            train_sampling_strategy=order,
            save_strategy="no",
            disable_tqdm=True,
        )
        model, started = new_model(size, len(tokenizer), 0, 1), time.process_time()
        transformers.Trainer(model, settings, collate, examples).train()
        seconds[name] = time.process_time() - started
    rows = [
        [name, f"{counts['tokens'] / own:,.0f}", f"{own / seconds['coablate']:.2f}"]
        for name, own in seconds.items()
    ]
    header = ["trainer", "tokens a CPU second", "time, as a multiple"]
    print_table(f"The size tiny, on {counts['tokens']:,} tokens", header, rows)


def noise(results: Path) -> None:
    """The placebo should change nothing, so its difference from the full text is noise."""
    items = api.load(results).frame("items").query("probe == 'preference_gap'")
    rows = []
    for (dataset, rule), own in items.groupby(["dataset", "rule"]):
        gaps = own.pivot_table("score", ["concept", "trait"], ["arm", "seed"])
        paired = (gaps[WITH] - gaps["placebo"]).to_numpy().T
        apart = np.array([gaps[WITH][a] - gaps[WITH][b] for a, b in combinations(gaps[WITH], 2)])
        row = [dataset, rule]
        for summarize in (lambda each: each, lambda each: each.mean(axis=1)):
            within, between = (np.sqrt((summarize(each) ** 2).mean()) for each in (paired, apart))
            row += [f"{within:.3f}", f"{between:.3f}", f"{within / between:.2f}"]
        rows.append(row)
    parts = ("between arms", "between seeds", "ratio")
    header = [f"{unit}: {part}" for unit in ("a pair", "the mean") for part in parts]
    print_table("Root mean square differences in the gap", ["dataset", "edit", *header], rows)


if __name__ == "__main__":
    (given := Path(sys.argv[1]).absolute()).mkdir(parents=True, exist_ok=True)
    {"peer": peer, "speed": speed, "noise": noise}[sys.argv[2]](given, *sys.argv[3:])
