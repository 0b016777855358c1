"""The transformer's speed, loss and memory, beside the release's engine and transformers' Trainer.

Usage: python -m benchmarks.transformer FOLDER [wikipedia] [childes]

Each trains its model of the size `tiny` for one epoch on the same text, on one core, in a process
of its own. The release's engine comes from git, and the Trainer needs the package accelerate.
"""

import importlib
import multiprocessing
import os
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Mapping
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from benchmarks.common import ROOT, WIKIPEDIA, print_table
from coablate.data import tables
from coablate.plugins import Training
from coablate.settings import Settings
from coablate.store.artifacts import Artifacts
from coablate.store.steps import peak_memory_bytes
from coablate.v1 import trainer_pb2 as trainer
from coablate.v1.text_pb2 import VIEW_RAW, Split
from coablate_evaluator.sentences.causal_model import CausalModel
from coablate_flows.inputs.corpora.section import Corpus
from coablate_flows.inputs.corpora.source import Source
from coablate_flows.pipeline.runner import open_runner
from coablate_flows.pipeline.stages.read import read_corpus
from coablate_flows.pipeline.stages.split import split_corpus
from coablate_trainer.checkpoint import Checkpoint
from coablate_trainer.mapped import MappedBatches
from coablate_trainer.steps import open_arm

_RELEASE, _ENGINE = "e384172", "coablate_trainer.engines.transformer"
_RELEASED = "released_transformer"
# The release's, so that the models are of one size.
_VOCABULARY = 2048
_CORPORA: dict[str, dict[str, Any]] = {
    "wikipedia": {"path": str(WIKIPEDIA / "AA/wiki_0[0-5].bz2")},
    "childes": {
        "path": str(ROOT / "data/childes"),
        "speakers": "adults",
        "where": {"age_months": {"below": 30}},
    },
}
_HELD_OUT_SENTENCES = 2000
# The Trainer is timed on so many tokens, in batches as large as coablate's.
_TRAINER_TOKENS, _BATCH_TOKENS = 300_000, 2048


class Timed(NamedTuple):
    tokens: int
    cpu_seconds: float
    peak_bytes: int
    # The seconds in some of today's functions.
    parts: Mapping[str, float] = {}


def _unpack_release(folder: Path) -> None:
    (package := folder / _RELEASED).mkdir(exist_ok=True)
    for name in ("batches", "sizes", "tokens", "training"):
        place = f"{_RELEASE}:services/trainer/{_ENGINE.replace('.', '/')}/{name}.py"
        code = subprocess.check_output(["git", "show", place], cwd=ROOT, text=True)
        (package / f"{name}.py").write_text(code.replace(_ENGINE, _RELEASED))


def _encode(settings: Settings, corpus: str) -> trainer.EncodedCorpus:
    source = Source.find(Corpus.model_validate(_CORPORA[corpus] | {"language": "en"}))
    with open_runner(settings, "speed") as runner:
        split = split_corpus(runner, "a", "en", read_corpus(runner, "a", source), tag_all=False)
        request = trainer.EncodeRequest(
            shards=[trainer.TrainingShard(sentences=shard) for shard in split.sentences],
            split=Split(reserve=0.2),
            view=VIEW_RAW,
        )
        return trainer.EncodedCorpus(**runner.client.run(request).artifact.files)


def _held_out(artifacts: Artifacts, corpus: trainer.EncodedCorpus) -> list[str]:
    words = artifacts.read_table(corpus.vocabulary, tables.VOCABULARY)["word"].to_pylist()
    with artifacts.open(corpus.reserve) as file:
        ids = pa.Table.from_batches(list(MappedBatches(file, "reserve")))["words"].to_pylist()
    sentences = (" ".join(words[id_] for id_ in sentence) for sentence in ids if len(sentence) < 80)
    return list(islice(sentences, _HELD_OUT_SENTENCES))


def _engine(package: str, folder: Path, corpus: trainer.EncodedCorpus) -> Timed:
    """The time includes the tokeniser's training and any compiling, but no import."""
    import transformers

    sys.path.append(str(folder))
    training, sizes = (importlib.import_module(f"{package}.{n}") for n in ("training", "sizes"))
    # transformers imports its parts on first use.
    _ = transformers.GPT2LMHeadModel, transformers.NanoChatConfig
    parts = _time_parts() if package == _ENGINE else {}
    (saved := folder / f"model-{package}").mkdir()
    artifacts, counts = Artifacts.from_settings(Settings(home=folder / "home")), Counter[str]()
    with open_arm(artifacts, corpus, "") as text:
        text.write(folder / "text.txt")
        job, started = Training(text, 1, 1, lambda _: None, saved, "", counts, []), _cpu_seconds()
        options = sizes.TransformerOptions(epochs=1, vocabulary=_VOCABULARY)
        training.train(job, options, Checkpoint(saved / "never", 1e9))
        return Timed(counts["tokens"], _cpu_seconds() - started, peak_memory_bytes(), parts)


def _time_parts() -> dict[str, float]:
    from coablate_trainer.engines.transformer import new_model

    seconds: dict[str, float] = Counter()

    def timed(name: str, function: Callable[..., Any], *arguments: Any) -> Any:
        started, found = _cpu_seconds(), function(*arguments)
        seconds[name] += _cpu_seconds() - started
        return found

    for name in ("_compiled_kernels", "slope", "pack", "_through_head", "stepped"):
        setattr(new_model, name, partial(timed, name, getattr(new_model, name)))
    return seconds


def _print_parts(run: Timed) -> None:
    """Compiling ends with one pass, which is counted twice."""
    parts = run.parts
    shown = {
        "the layers": parts["slope"] - parts["_through_head"] - parts["pack"],
        "the head": parts["_through_head"],
        "the optimiser": parts["stepped"],
        "packing": parts["pack"],
        "compiling": parts["_compiled_kernels"],
    }
    shown["the tokeniser and the rest"] = run.cpu_seconds - sum(shown.values())
    rows = [[name, f"{seconds / run.cpu_seconds:.0%}"] for name, seconds in shown.items()]
    print_table("Where coablate's time goes", ["part", "share"], rows)


def _cpu_seconds() -> float:
    """With the compiler's, which is another program."""
    return time.process_time() + sum(os.times()[2:4])


def _trainer(folder: Path, share: float) -> Timed:
    """Today's architecture, at the Trainer's fastest: in batches of sentences of like length."""
    import torch
    import transformers

    torch.set_num_threads(1)
    saved = folder / f"model-{_ENGINE}"
    lines = (folder / "text.txt").read_text().splitlines()
    lines = lines[: round(share * len(lines))]
    ids = transformers.AutoTokenizer.from_pretrained(saved)(lines)["input_ids"]
    examples = [{"input_ids": [0, *sentence, 0][:512]} for sentence in ids]

    def collate(batch: list[dict[str, list[int]]]) -> dict[str, Any]:
        rows = [torch.tensor(example["input_ids"]) for example in batch]
        pad = partial(torch.nn.utils.rnn.pad_sequence, rows, batch_first=True)
        return {"input_ids": pad(), "labels": pad(padding_value=-100)}

    settings = transformers.TrainingArguments(
        str(folder / "trainer"),
        per_device_train_batch_size=round(
            _BATCH_TOKENS * len(ids) / sum(len(row) + 1 for row in ids)
        ),
        num_train_epochs=1,
        train_sampling_strategy="group_by_length",
        save_strategy="no",
        disable_tqdm=True,
    )
    config = transformers.AutoConfig.from_pretrained(saved)
    model = transformers.AutoModelForCausalLM.from_config(config)
    made, started = transformers.Trainer(model, settings, collate, examples), _cpu_seconds()
    made.train()
    return Timed(sum(map(len, ids)), _cpu_seconds() - started, peak_memory_bytes())


def _apart(function: Callable[..., Timed], *arguments: Any) -> Timed:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def main(folder: Path, name_of_corpus: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    _unpack_release(folder)
    settings = Settings(home=folder / "home")
    corpus = _encode(settings, name_of_corpus)
    packages = {"coablate": _ENGINE, f"the release {_RELEASE}": _RELEASED}
    timed = {name: _apart(_engine, package, folder, corpus) for name, package in packages.items()}
    timed["the Trainer"] = _apart(_trainer, folder, _TRAINER_TOKENS / timed["coablate"].tokens)
    held_out, losses = _held_out(Artifacts.from_settings(settings), corpus), {}
    words = sum(sentence.count(" ") + 1 for sentence in held_out)
    for name, package in packages.items():
        scores = CausalModel(folder / f"model-{package}", name).score(held_out)
        losses[name] = f"{-sum(score[1] for score in scores) / words:.3f}"
    speeds = {name: run.tokens / run.cpu_seconds for name, run in timed.items()}
    rows = [
        [
            name,
            f"{speeds[name]:,.0f}",
            f"{speeds['coablate'] / speeds[name]:.2f}",
            losses.get(name, ""),
            f"{run.peak_bytes / 1e6:,.0f}",
        ]
        for name, run in timed.items()
    ]
    header = ["trainer", "tokens a CPU second", "time, as a multiple", "held-out loss a word", "MB"]
    print_table(f"{timed['coablate'].tokens:,} tokens of {name_of_corpus}", header, rows)
    _print_parts(timed["coablate"])


if __name__ == "__main__":
    for named in sys.argv[2:] or _CORPORA:
        main(Path(sys.argv[1]).absolute() / named, named)
