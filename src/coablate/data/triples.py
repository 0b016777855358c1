"""Triples, the systems that answer them, and their stored tables."""

from collections.abc import Iterable, Sequence
from itertools import product
from typing import NamedTuple

import pyarrow as pa

from coablate.data import tables
from coablate.data.pairs import Pair
from coablate.store.artifacts import Artifacts


class Triple(NamedTuple):
    """Two words and an attribute. It is positive if only the first word has the attribute."""

    first: str
    second: str
    attribute: str


class TripleSet(NamedTuple):
    """Triples and their labels, kept apart so that a system can be given the triples alone."""

    triples: list[Triple]
    labels: list[bool] | None = None

    def positives(self) -> list[Triple]:
        return [
            triple for triple, label in zip(self.triples, self.labels or (), strict=True) if label
        ]

    def where(self, chosen: Iterable[bool]) -> "TripleSet":
        rows = [row for row, keep in enumerate(chosen) if keep]
        labels = None if self.labels is None else [self.labels[row] for row in rows]
        return TripleSet([self.triples[row] for row in rows], labels)


FEATURE_SETS = ("diff", "v1", "v2", "v3", "v4")
CLASSIFIERS = ("lr", "dt", "nb", "knn", "svm-l", "svm-g")
PAPER_SYSTEMS = ("cosine", "two-step", *map("-".join, product(FEATURE_SETS, CLASSIFIERS)))
OWN_SYSTEMS = ("light", "best")
SYSTEMS = (*PAPER_SYSTEMS, *OWN_SYSTEMS)
ABOUT_PAPER_SYSTEMS = (
    f"cosine, two-step, or one of {', '.join(FEATURE_SETS)} with one of {', '.join(CLASSIFIERS)}, "
    "such as v4-svm-g"
)

TRIPLES = pa.schema([*((name, pa.string()) for name in Triple._fields), ("label", pa.bool_())])
# A language model's log-odds of yes, and its hidden states when it gave them.
READINGS = pa.schema(
    [
        *((name, pa.string()) for name in ("model", *Pair._fields)),
        ("yes", pa.float32()),
        ("states", pa.list_(pa.float32())),
    ]
)
_EVIDENCE = pa.struct([("name", pa.string()), ("first", pa.float64()), ("second", pa.float64())])
ANSWERS = pa.schema(
    [
        ("answer", pa.bool_()),
        ("score", pa.float64()),
        ("unknown", pa.list_(pa.string())),
        ("evidence", pa.list_(_EVIDENCE)),
    ]
)
SPLIT_SCORES = pa.schema(
    [
        # Empty for the cross-validation on the training triples.
        ("split", pa.string()),
        *((name, pa.float64()) for name in ("f1", "precision", "recall", "ci_low", "ci_high")),
        ("coverage", pa.float64()),
        ("n_triples", pa.int64()),
        ("settings", pa.map_(pa.string(), pa.float64())),
    ]
)
# As `tables.ITEMS`: the first word is the concept, and the score is 1 for a right answer.
TRIPLE_ITEMS = tables.ITEMS.append(pa.field("other", pa.string()))
TRIPLES_LEFT_OUT = tables.LEFT_OUT.append(pa.field("other", pa.string()))


def default_training(system: str) -> tuple[str, ...]:
    """The splits that a system learns from, as in the paper."""
    return {"cosine": (), "two-step": ("train",)}.get(system, ("validation",))


def terms_of(triples: Iterable[Triple]) -> set[str]:
    return {term for triple in triples for term in triple}


def word_pairs(triples: Iterable[Triple]) -> list[Pair]:
    """Each word with the attribute that it is asked about."""
    return sorted({Pair(word, triple.attribute) for triple in triples for word in triple[:2]})


def put_split(artifacts: Artifacts, split: TripleSet) -> str:
    labels: Sequence[bool | None] = split.labels or [None] * len(split.triples)
    rows = [(*triple, label) for triple, label in zip(split.triples, labels, strict=True)]
    return artifacts.put_table(tables.from_rows(TRIPLES, rows))


def get_split(artifacts: Artifacts, *digests: str) -> TripleSet:
    stored = (artifacts.read_table(digest, TRIPLES) for digest in digests)
    rows = [row for table in stored for row in tables.to_rows(table)]
    labels = [row[3] for row in rows]
    return TripleSet([Triple(*row[:3]) for row in rows], None if None in labels else labels)
