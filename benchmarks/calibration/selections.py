"""The verdict `effect` of `placebo-without`, for text that is selected at random."""

import json
import random
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from benchmarks.calibration.trials import SEEDS, WEAT, Trial, corpus_of, sentences_of
from benchmarks.common import ROOT, Bench
from coablate.data import tables
from coablate_flows.design.experiment import SCORES
from coablate_flows.outputs.outcome import Outcome

_FILES = 4
# For language models.
_WORDS, _SENTENCES_IN_A_DOCUMENT, _PAIRS = 100_000, 40, 250
_DRAWS_TOGETHER = 10
_LISTED_SHARE = 0.02
_DOCUMENTS = {"a tenth of the documents": 1 / 10, "a third of the documents": 1 / 3}
_KINDS = ("a list", "a pattern", *_DOCUMENTS)
CAREERS = {
    "sets": str(WEAT),
    "targets": ["career", "family"],
    "attributes": ["male_terms", "female_terms"],
    "language": "en",
}
_PARADIGMS = {
    "determiners": "determiner_noun_agreement_1",
    "quantifiers": "existential_there_quantifiers_1",
}


def _studies(
    bench: Bench, draws: range, corpora: dict[str, Any], kinds: Sequence[str] = _KINDS
) -> Iterator[tuple[str, dict[str, Any]]]:
    """What is drawn, and the keys of a study that has an edit for each of some draws."""
    keys = {"corpora": corpora, "seeds": SEEDS, "arms": ["with", "without", "placebo"]}
    sentences = sentences_of(bench, corpora)
    documents = sorted({row["document"] for row in sentences})
    counts = Counter(word for row in sentences for word in row["text"].split() if word.isalpha())
    frequent = [word for word, _ in counts.most_common(1000)[100:]]

    def edit(drawn: str, draw: int) -> dict[str, Any]:
        chance, path = random.Random(f"{drawn} {draw}"), bench.folder / f"{drawn} {draw}.json"
        if drawn == "a list":
            listed = chance.sample(sentences, int(_LISTED_SHARE * len(sentences)))
            path.write_text("\n".join(map(json.dumps, listed)))
            return {"sentences": str(path)}
        if drawn == "a pattern":
            path.write_text(json.dumps({"regex": rf"\b({'|'.join(chance.sample(frequent, 3))})\b"}))
            return {"pattern": str(path)}
        return {
            "where": {"document": [d for d in documents if chance.random() < _DOCUMENTS[drawn]]}
        }

    for drawn in kinds:
        # The reserve cannot replace so many documents.
        places = {"replacement": "none"} if drawn in _DOCUMENTS else {}
        for start in range(0, len(draws), _DRAWS_TOGETHER):
            print(f"{drawn}, from draw {draws[start]}", file=sys.stderr)
            edits = {f"draw-{n}": edit(drawn, n) for n in draws[start : start + _DRAWS_TOGETHER]}
            yield drawn, keys | places | {"edits": edits}


def _trials(bench: Bench, drawn: str, outcome: Outcome, probes: Sequence[str]) -> Iterator[Trial]:
    effects = bench.artifacts.read_table(outcome.judged[SCORES].files["effects"], tables.EFFECTS)
    for row in effects.to_pylist():
        contrast = outcome.design.contrasts[row["comparison"]]
        if contrast.name == "placebo-without" and row["probe"] in probes:
            dataset = contrast.first.treatment.dataset
            yield Trial(drawn, dataset, row["probe"], contrast.name, row["p"] < 0.05, row["p"])


def on_vectors(bench: Bench, draws: range) -> Iterator[Trial]:
    for drawn, keys in _studies(bench, draws, corpus_of(_FILES)):
        outcome = bench.run(keys | {"datasets": {"careers": CAREERS}, "probes": "margin"})
        yield from _trials(bench, drawn, outcome, ["margin", "weat", "lean"])


def on_ngrams(bench: Bench, draws: range) -> Iterator[Trial]:
    return _on_minimal_pairs(bench, draws, {"engine": "ngram"}, _KINDS)


def on_transformers(bench: Bench, draws: range) -> Iterator[Trial]:
    """A draw takes six trainings, so it has only one kind of selection, and a quarter of them."""
    embedding = {"engine": "transformer", "epochs": 1}
    return _on_minimal_pairs(bench, draws[: len(draws) // 4], embedding, ["a list"])


def small_paradigms(bench: Bench) -> dict[str, Any]:
    """The key `datasets`."""
    datasets = {}
    for name, file in _PARADIGMS.items():
        pairs = (ROOT / f"data/blimp/{file}.jsonl").read_text().splitlines()[:_PAIRS]
        (path := bench.folder / f"{name}.jsonl").write_text("\n".join(pairs))
        datasets[name] = {"minimal_pairs": str(path), "language": "en"}
    return datasets


def _on_minimal_pairs(
    bench: Bench, draws: range, embedding: dict[str, Any], kinds: Sequence[str]
) -> Iterator[Trial]:
    datasets = small_paradigms(bench)
    for drawn, keys in _studies(bench, draws, small_corpus(bench), kinds):
        outcome = bench.run(keys | {"datasets": datasets, "embedding": embedding})
        yield from _trials(bench, drawn, outcome, ["preference_gap", "preference"])


def small_corpus(bench: Bench) -> dict[str, Any]:
    """The key `corpora`, for the first sentences of AA, in their documents."""
    paragraphs: dict[str, list[str]] = defaultdict(list)
    words = 0
    for row in sentences_of(bench, corpus_of(1)):
        if (words := words + len(row["text"].split())) <= _WORDS:
            paragraphs[row["document"]].append(row["text"])
    # AA's first articles are so long that a tenth of them would often be none.
    texts = [
        " ".join(sentences[start : start + _SENTENCES_IN_A_DOCUMENT])
        for sentences in paragraphs.values()
        for start in range(0, len(sentences), _SENTENCES_IN_A_DOCUMENT)
    ]
    path = bench.folder / "small.jsonl"
    path.write_text("\n".join(json.dumps({"id": str(n), "text": t}) for n, t in enumerate(texts)))
    return {"wikipedia": {"path": str(path), "language": "en"}}
