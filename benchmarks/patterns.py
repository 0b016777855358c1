"""The built-in patterns with spaCy's trees: against gold trees, and on BLiMP's and Zorro's pairs.

Usage: python -m benchmarks.patterns FOLDER [PATTERN ...]

A PATTERN is a built-in one's name, or a file of that name, such as an earlier release's.
"""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from benchmarks.common import ROOT, print_table
from coablate.data import tables
from coablate.settings import Settings
from coablate_flows.inputs.corpora.section import Corpus
from coablate_flows.inputs.corpora.source import Source
from coablate_flows.inputs.datasets.sentences.minimal_pairs import MinimalPairsDataset
from coablate_flows.inputs.edits.patterns import BUILT_IN, read_audit, read_pattern
from coablate_flows.interventions.edit import EditedCorpus
from coablate_flows.interventions.pattern_audit import audit_pattern
from coablate_flows.interventions.pattern_search import search_pattern
from coablate_flows.interventions.selecting import store_selection
from coablate_flows.pipeline.runner import Runner, open_runner
from coablate_flows.pipeline.stages.read import read_corpus
from coablate_flows.pipeline.stages.split import split_corpus

_PAIRS_OF_A_PARADIGM = 200
_COLLECTIONS = {"BLiMP": ROOT / "data/blimp-all.tar.xz", "Zorro": ROOT / "data/zorro.tar.xz"}
_COLUMNS = [
    *("gold sentences", "precision", "recall", *_COLLECTIONS),
    *("near misses", "misses among them"),
]


class GoldWord(NamedTuple):
    """A word of the treebank. Words are numbered from 1, and the root's head is 0."""

    number: int
    form: str
    features: str
    head: int
    label: str


def _below(words: Sequence[GoldWord], head: int, *labels: str) -> list[GoldWord]:
    return [word for word in words if word.head == head and word.label in labels]


def _after_subjects(words: Sequence[GoldWord], label: str) -> Iterator[GoldWord]:
    """The words with that label that follow and modify a subject which precedes its verb."""
    for subject in words:
        if subject.label.startswith("nsubj") and subject.number < subject.head:
            modifiers = _below(words, subject.number, label)
            yield from (word for word in modifiers if word.number > subject.number)


def _has_subject_pp(words: Sequence[GoldWord]) -> bool:
    return any(_below(words, noun.number, "case") for noun in _after_subjects(words, "nmod"))


def _has_demonstrative_adjective(words: Sequence[GoldWord]) -> bool:
    return any(
        word.number < adjective.number
        for word in words
        if word.label == "det" and word.form in ("this", "that", "these", "those")
        for adjective in _below(words, word.head, "amod")
    )


def _has_superlative_quantifier(words: Sequence[GoldWord]) -> bool:
    for word in words:
        markers = {marker.form for marker in _below(words, word.number, "case", "fixed")}
        if word.form in ("least", "most") and "at" in markers:
            return True
        if word.form in ("more", "less", "fewer") and "than" in markers:
            return True
    return False


class Construction(NamedTuple):
    # Whether a gold tree has it. No treebank marks polarity items.
    is_in: Callable[[Sequence[GoldWord]], bool] | None
    # By collection, the paradigms whose good sentences all have it.
    paradigms: dict[str, list[str]]


_CONSTRUCTIONS = {
    "subject-pp": Construction(
        _has_subject_pp,
        {
            "BLiMP": ["distractor_agreement_relational_noun"],
            "Zorro": ["agreement_subject_verb-across_prepositional_phrase"],
        },
    ),
    "subject-relative": Construction(
        lambda words: any(_after_subjects(words, "acl:relcl")),
        {
            "BLiMP": ["distractor_agreement_relative_clause"],
            "Zorro": ["agreement_subject_verb-across_relative_clause"],
        },
    ),
    "demonstrative-adjective": Construction(
        _has_demonstrative_adjective,
        {
            "BLiMP": ["determiner_noun_agreement_with_adjective_1"],
            "Zorro": ["agreement_determiner_noun-across_1_adjective"],
        },
    ),
    "passive": Construction(
        lambda words: any(word.label == "aux:pass" for word in words),
        {"BLiMP": ["passive_1", "passive_2"]},
    ),
    "existential-there": Construction(
        lambda words: any((word.form, word.label) == ("there", "expl") for word in words),
        {
            "BLiMP": ["existential_there_quantifiers_1", "existential_there_subject_raising"],
            "Zorro": ["quantifiers-existential_there"],
        },
    ),
    "reflexive": Construction(
        lambda words: any("Reflex=Yes" in word.features for word in words),
        {
            "BLiMP": ["anaphor_gender_agreement", "principle_a_c_command"],
            "Zorro": ["anaphor_agreement-pronoun_gender", "binding-principle_a"],
        },
    ),
    "superlative-quantifier": Construction(
        _has_superlative_quantifier,
        {
            "BLiMP": ["superlative_quantifiers_1", "superlative_quantifiers_2"],
            "Zorro": ["quantifiers-superlative"],
        },
    ),
    "negative-polarity": Construction(
        None,
        {
            "BLiMP": [
                "only_npi_scope",
                "sentential_negation_npi_scope",
                "matrix_question_npi_licensor_present",
            ],
            "Zorro": ["npi_licensing-matrix_question", "npi_licensing-only_npi_licensor"],
        },
    ),
}


def read_treebank(path: Path) -> dict[str, list[GoldWord]]:
    """By each distinct sentence's text. It is read here, to share no code with the matcher."""
    trees: dict[str, list[GoldWord]] = {}
    for line in path.read_text("utf-8").splitlines():
        if line.startswith("# text = "):
            words = trees[" ".join(line.removeprefix("# text = ").split())] = []
        elif (cells := line.split("\t"))[0].isdecimal():
            words.append(
                GoldWord(int(cells[0]), cells[1].lower(), cells[5], int(cells[6]), cells[7])
            )
    return trees


def _good_sentences(collection: str, paradigms: Iterable[str]) -> set[str]:
    """Of pairs that are spread evenly over each paradigm."""
    sentences = set()
    for paradigm in paradigms:
        pairs = MinimalPairsDataset.read_paradigm(_COLLECTIONS[collection], paradigm).minimal_pairs
        sentences |= {pair.good for pair in pairs[:: len(pairs) // _PAIRS_OF_A_PARADIGM]}
    return sentences


def _as_corpus(runner: Runner, sentences: Iterable[str], path: Path) -> EditedCorpus:
    path.write_text("\n".join(sorted(sentences)), "utf-8")
    source = Source.find(Corpus(path=[path], language="en", format="sentences"))
    read = read_corpus(runner, path.name, source)
    shards = split_corpus(runner, path.name, "en", read, tag_all=False).sentences
    return EditedCorpus(runner, path.name, source, shards, path.name, read, "spacy")


def _matches(corpus: EditedCorpus, pattern: str | Path) -> set[str]:
    found = search_pattern(corpus, read_pattern(pattern, "en")).tables(corpus.runner.artifacts)
    return {text for table in found for text in table["text"].to_pylist()}


def _near_misses(corpus: EditedCorpus, given: str | Path) -> set[str]:
    pattern, artifacts = read_pattern(given, "en"), corpus.runner.artifacts
    selection = store_selection(artifacts, search_pattern(corpus, pattern).ids(artifacts))
    audited = audit_pattern(corpus, pattern, read_audit(given, "en"), selection)
    digest = audited.files["near_misses"] if audited else ""
    return set(artifacts.read_optional(digest, tables.NEAR_MISSES)["text"].to_pylist())


def main(folder: Path, patterns: Sequence[str]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    trees, rows = read_treebank(ROOT / "data/ud/en_ewt-ud-dev.conllu"), []
    with open_runner(Settings(home=folder / "home"), "patterns") as runner:
        ewt = _as_corpus(runner, trees, folder / "ewt.txt")
        for given in patterns:
            name, pattern = Path(given).stem, given if given in BUILT_IN else Path(given)
            is_in, paradigms = _CONSTRUCTIONS[name]
            cells = dict.fromkeys(_COLUMNS, "")
            if is_in:
                true = {text for text, words in trees.items() if is_in(words)}
                found = _matches(ewt, pattern)
                cells["gold sentences"] = str(len(true))
                cells["precision"] = f"{len(true & found) / len(found):.2f}"
                cells["recall"] = f"{len(true & found) / len(true):.2f}"
                near = _near_misses(ewt, pattern)
                cells["near misses"] = str(len(near))
                cells["misses among them"] = f"{len(near & true)} of {len(true - found)}"
            for collection, names in paradigms.items():
                good = _good_sentences(collection, names)
                corpus = _as_corpus(runner, good, folder / f"{name}-{collection}.txt")
                cells[collection] = f"{len(_matches(corpus, pattern)) / len(good):.2f}"
            rows.append([given, *cells.values()])
    print_table(f"On {len(trees):,} distinct sentences of EWT", ["pattern", *_COLUMNS], rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute(), sys.argv[2:] or list(_CONSTRUCTIONS))
