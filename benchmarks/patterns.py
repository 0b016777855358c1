"""The built-in patterns with spaCy's trees: against gold trees, and on BLiMP's good sentences.

Usage: python -m benchmarks.patterns FOLDER
"""

import sys
from collections.abc import Iterable
from pathlib import Path

from benchmarks.common import ROOT, print_table
from coablate.data import tables
from coablate.settings import Settings
from coablate_flows.inputs.corpora.section import Corpus
from coablate_flows.inputs.corpora.source import Source
from coablate_flows.inputs.datasets.sentences.minimal_pairs import MinimalPairsDataset
from coablate_flows.inputs.edits.patterns import BUILT_IN, read_pattern
from coablate_flows.interventions.edit import EditedCorpus
from coablate_flows.interventions.pattern_search import search_pattern
from coablate_flows.pipeline.runner import Runner, open_runner
from coablate_flows.pipeline.stages.read import read_corpus
from coablate_flows.pipeline.stages.split import split_corpus

_PARADIGMS = {
    "subject-pp": "distractor_agreement_relational_noun",
    "demonstrative-adjective": "determiner_noun_agreement_with_adjective_1",
    "existential-there": "existential_there_quantifiers_1",
    "passive": "passive_1",
}


def _corpus(runner: Runner, path: Path, format: str) -> EditedCorpus:
    source = Source.find(Corpus(path=[path], language="en", format=format))
    read = read_corpus(runner, path.name, source)
    shards = split_corpus(runner, path.name, "en", read, tag_all=False).sentences
    return EditedCorpus(runner, path.name, source, shards, path.name, read, "spacy")


def _as_lines(runner: Runner, sentences: Iterable[str], path: Path) -> EditedCorpus:
    path.write_text("\n".join(sentences), "utf-8")
    return _corpus(runner, path, "sentences")


def _matches(runner: Runner, corpus: EditedCorpus, name: str) -> set[str]:
    found = search_pattern(corpus, read_pattern(name, "en"))
    return {text for table in found.tables(runner.artifacts) for text in table["text"].to_pylist()}


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    rows = []
    with open_runner(Settings(home=folder / "home"), "patterns") as runner:
        gold = _corpus(runner, ROOT / "data/ud/en_ewt-ud-dev.conllu", "conllu")
        texts = [text for table in gold.sentences("text") for (text,) in tables.to_rows(table)]
        plain = _as_lines(runner, texts, folder / "ewt.txt")
        for name in BUILT_IN:
            true, found = (_matches(runner, each, name) for each in (gold, plain))
            shares = [len(true & found) / len(each) for each in (found, true)]
            if paradigm := _PARADIGMS.get(name):
                pairs = MinimalPairsDataset.read(ROOT / f"data/blimp/{paradigm}.jsonl")
                good = sorted({pair.good for pair in pairs.minimal_pairs})
                corpus = _as_lines(runner, good, folder / f"{paradigm}.txt")
                shares.append(len(_matches(runner, corpus, name)) / len(good))
            rows.append([name, len(true), *(f"{share:.2f}" for share in shares), paradigm or ""])
    header = ["pattern", "gold sentences", "precision", "recall", "of the paradigm", "paradigm"]
    print_table(f"On {len(texts):,} sentences of EWT", header, rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute())
