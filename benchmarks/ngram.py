"""The engine ngram: its cost, and its probabilities beside KenLM's.

Usage: python -m benchmarks.ngram FOLDER [LMPLZ]

LMPLZ is KenLM's program of that name. The comparison needs it, and KenLM's package `kenlm`.
"""

import math
import re
import subprocess
import sys
import time
import tracemalloc
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import numpy as np

from benchmarks.common import ROOT, WIKIPEDIA, print_table
from coablate.data.arpa import write_arpa
from coablate.data.ngrams import NgramModel, tokens_of
from coablate.plugins import Training
from coablate.plugins.engines import SentenceBatch
from coablate_evaluator.sentences.ngram_model import NgramScorer
from coablate_flows.inputs.corpora.reading import CorpusReader
from coablate_flows.inputs.corpora.section import Corpus
from coablate_flows.inputs.corpora.source import Source
from coablate_flows.inputs.datasets.sentences.paradigms import paradigm_files
from coablate_trainer.engines.ngram import NgramOptions, ngram

_WORDS, _WORDS_FOR_PEER, _HELD_OUT = 3_000_000, 500_000, 2000


class Text:
    """As much of a `TrainingText` as the engine reads. As in a study, the reserve has words too."""

    def __init__(self, sentences: list[list[str]], reserve: list[list[str]]) -> None:
        self._words = sorted(set(chain.from_iterable([*sentences, *reserve])))
        ids = {word: number for number, word in enumerate(self._words)}
        self._ids = np.array([ids[word] for words in sentences for word in words], np.int32)
        self._offsets = np.cumsum([0, *map(len, sentences)])
        self.shared_size = len(self._ids)

    def vocabulary(self) -> list[str]:
        return self._words

    def batches(self) -> Iterator[SentenceBatch]:
        for start in range(0, len(self._offsets) - 1, 2000):
            yield SentenceBatch(start, self._ids, self._offsets[start : start + 2001])


def _wikipedia(words: int) -> list[list[str]]:
    """Its first sentences, divided roughly."""
    source = Source.find(Corpus(path=[WIKIPEDIA / "AA"], language="en"))
    sentences = []
    for document in CorpusReader(source, Counter()).documents():
        for paragraph in document.paragraphs:
            sentences += map(str.split, re.split(r"(?<=[a-z][.?!]) ", paragraph.text))
            words -= paragraph.text.count(" ") + 1
            if words <= 0:
                return sentences
    return sentences


def _train(text: Text, order: int, folder: Path) -> Path:
    folder.mkdir(exist_ok=True)
    ngram(
        Training(text, 1, 1, lambda _: None, folder, "", Counter(), []), NgramOptions(order=order)
    )
    return folder


def _scores(model: Path, sentences: list[str]) -> np.ndarray:
    return np.array([row[1] for row in NgramScorer(model, "").score(sentences)])


def cost(folder: Path, zorro: list[str]) -> None:
    sentences, rows = _wikipedia(_WORDS), []
    step = len(sentences) // _HELD_OUT
    held_out = sentences[::step]
    del sentences[::step]
    text = Text(sentences, held_out)
    for order in (3, 5):
        started = time.process_time()
        model = _train(text, order, folder / "model")
        trained = time.process_time()
        _scores(model, zorro)
        scored = time.process_time()
        tracemalloc.start()
        _train(text, order, model)
        memory = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        loss = -_scores(model, list(map(" ".join, held_out))).sum() / sum(map(len, held_out))
        disk = sum(file.stat().st_size for file in model.iterdir())
        seconds = [f"{trained - started:.1f}", f"{scored - trained:.1f}"]
        rows.append([order, *seconds, f"{memory / 1e6:.0f}", f"{disk / 1e6:.0f}", f"{loss:.3f}"])
    header = ["order", "CPU s to train", "to score Zorro", "memory, MB", "disk, MB", "loss a word"]
    print_table(f"{text.shared_size:,} words of Wikipedia", header, rows)


def _divided(words: list[str]) -> str:
    return " ".join(token for word in words for token in tokens_of(word, False))


def peer(folder: Path, zorro: list[str], lmplz: str) -> None:
    import kenlm

    sentences, rows = _wikipedia(_WORDS_FOR_PEER), []
    training, reserve = sentences[:-_HELD_OUT], sentences[-_HELD_OUT:]
    lines = filter(None, map(_divided, training))
    (folder / "text.txt").write_text("".join(f"{line}\n" for line in lines), "utf-8")
    asked = [*map(" ".join, reserve), *zorro]
    divided = [_divided(sentence.split()) for sentence in asked]
    for order in (3, 5):
        model = _train(Text(training, reserve), order, folder / "model")
        with (folder / "ours.arpa").open("wb") as file:
            write_arpa(model, file)
        # Every token but the start of a sentence can be predicted.
        size = len(NgramModel.load(model).tokens) - 1
        flags = ["--order", order, "--vocab_pad", size, "--memory", "200M", "--temp_prefix", folder]
        flags += ["--text", folder / "text.txt", "--arpa", folder / "theirs.arpa"]
        subprocess.run([lmplz, *map(str, flags)], check=True)
        ours, row = _scores(model, asked), [order]
        for name in ("theirs.arpa", "ours.arpa"):
            loaded = kenlm.Model(str(folder / name))
            theirs = [sum(log for log, *_ in loaded.full_scores(s, eos=False)) for s in divided]
            row.append(f"{np.abs(ours - np.array(theirs) * math.log(10)).max():.0e}")
        rows.append(row)
    title = f"The largest difference in the log-probability of {len(asked):,} sentences"
    print_table(title, ["order", "KenLM's own model", "KenLM reading our ARPA file"], rows)


if __name__ == "__main__":
    (given := Path(sys.argv[1]).absolute()).mkdir(parents=True, exist_ok=True)
    files = paradigm_files(ROOT / "data/zorro.tar.xz").values()
    texts = [line for _, content in files for line in content.decode().splitlines()]
    if len(sys.argv) > 2:
        peer(given, texts, sys.argv[2])
    else:
        cost(given, texts)
