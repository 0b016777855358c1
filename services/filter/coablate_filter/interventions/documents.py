"""Chooses the documents that a removal and its placebo lose, and their replacements."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coablate.data import tables
from coablate.data.arms import (
    EMPTY,
    Arm,
    Ids,
    Purpose,
    among,
    in_main_part,
    in_reserve,
    random_ranks,
)
from coablate.errors import require
from coablate.v1.text_pb2 import Split
from coablate_filter.interventions.replacement import TooFewSentencesError, draw_replacements

# A placebo whose words are further from the removal's gives a notice.
_TOLERANCE = 0.05


class _Document(NamedTuple):
    name: str
    # Its first sentence's id, which stands for it in every draw.
    first: int
    # In the main part.
    words: int


class DocumentRemoval:
    """The removal of whole documents. It takes them in one seeded order, so doses are nested."""

    def __init__(
        self,
        sentences: Callable[..., Iterable[pa.Table]],
        selected: Ids,
        split: Split,
        dose: float,
        draws: Split,
    ) -> None:
        """Choose the documents to remove.

        `sentences` reads the named columns of the corpus's shards anew. `draws` seeds the dose and
        the placebo.
        """
        self._sentences, self._split, self._draws = sentences, split, draws
        self.counts: Counter[str] = Counter()
        self.notices: list[str] = []
        documents, chosen = self._survey(selected)
        selection = [document for document in documents if document.name in chosen]
        shuffled = self._shuffled(selection, Purpose.DOSE)
        self._others = [document for document in documents if document.name not in chosen]
        self._lost = shuffled[: int(dose * len(shuffled) + 0.5)]
        # Of the whole corpus, and then of the main part.
        self.matched = self._ids_in(chosen)
        self.in_main = self.matched[in_main_part(self.matched, split)]
        self.removed = self.in_main[among(self.in_main, self._ids_in(d.name for d in self._lost))]
        self.kept = np.setdiff1d(self.in_main, self.removed)
        self._count("removed", self._lost)
        self._count("selected", shuffled)
        self._count("other", self._others)

    def arms(self, replace: bool, placebo: bool) -> list[Arm]:
        """The arm `without` and, if it is asked for, its placebo."""
        losses, barred = [self.removed], self.matched
        if placebo:
            others = self._ids_in(document.name for document in self._placebo())
            losses.append(others[in_main_part(others, self._split)])
            barred = np.concatenate([barred, others])
        needed = max(map(len, losses))
        drawn = self._draw(barred, needed) if replace else np.full(needed, EMPTY)
        return [Arm(self._split, lost, drawn[: len(lost)]) for lost in losses]

    def _placebo(self) -> list[_Document]:
        wanted, available = self.counts["removed_words"], self.counts["other_words"]
        require(
            available >= wanted,
            f"the selection is too large for a placebo. Its documents have {wanted:,} words in the "
            f"main part, and all the others only {available:,}. Select the other documents "
            "instead, lower `dose`, or leave the placebo out of `arms` in the study file.",
        )
        taken: list[_Document] = []
        passed: list[_Document] = []
        left = wanted
        for document in self._shuffled(self._others, Purpose.LOOKALIKE):
            fits = document.words <= left
            (taken if fits else passed).append(document)
            if fits:
                left -= document.words
        shortest = min(passed, key=lambda document: document.words, default=None)
        if shortest and left and (shortest.words < 2 * left or not taken):
            taken.append(shortest)
        self._count("placebo", taken)
        if abs((words := self.counts["placebo_words"]) - wanted) > _TOLERANCE * wanted:
            self.notices.append(
                f"the placebo loses {words:,} words and the removal {wanted:,}, because the other "
                "documents are too long to match it more closely. Divide the corpus into shorter "
                "documents"
            )
        return taken

    def _draw(self, barred: Ids, needed: int) -> Ids:
        ids = (table["id"].to_numpy() for table in self._sentences("id"))
        try:
            return draw_replacements(ids, barred, needed, self._split)
        except TooFewSentencesError:
            shards = (table["id"].to_numpy() for table in self._sentences("id"))
            held_back = sum(int(in_reserve(ids, self._split).sum()) for ids in shards)
            free = held_back - int(in_reserve(barred, self._split).sum())
            raise reserve_too_small(needed, free, self._split) from None

    def _survey(self, selected: Ids) -> tuple[list[_Document], set[str]]:
        """The documents that have a sentence in the main part, and the selected ones' names."""
        first: dict[str, int] = {}
        words: Counter[str] = Counter()
        chosen: set[str] = set()
        for table in self._sentences("id", "document", "text"):
            ids = table["id"].to_numpy()
            in_main = in_main_part(ids, self._split)
            sizes = (pc.count_substring(table["text"], " ").to_numpy() + 1) * in_main
            groups = table.append_column("words", [sizes]).group_by("document", use_threads=False)
            sums = groups.aggregate([("id", "min"), ("words", "sum")])
            for name, id_, size in tables.to_rows(sums.select(["document", "id_min", "words_sum"])):
                first[name] = min(id_, first.get(name, id_))
                words[name] += size
            chosen.update(table["document"].filter(among(ids, selected)).unique().to_pylist())
            self.counts.update(corpus_sentences=len(ids), sentences=int(in_main.sum()))
        return [_Document(name, first[name], size) for name, size in words.items() if size], chosen

    def _shuffled(self, documents: Sequence[_Document], purpose: Purpose) -> list[_Document]:
        ranks = random_ranks(np.array([d.first for d in documents], np.int64), self._draws, purpose)
        return [documents[number] for number in np.argsort(ranks)]

    def _ids_in(self, documents: Iterable[str]) -> Ids:
        names = pa.array(documents, pa.string())
        found = [
            table["id"].filter(pc.is_in(table["document"], names)).to_numpy()
            for table in self._sentences("id", "document")
        ]
        return np.sort(np.concatenate(found))

    def _count(self, arm: str, lost: Sequence[_Document]) -> None:
        self.counts[f"{arm}_documents"] = len(lost)
        self.counts[f"{arm}_words"] = sum(document.words for document in lost)


def reserve_too_small(needed: int, free: int, split: Split) -> TooFewSentencesError:
    return TooFewSentencesError(
        f"the selection is too large for the reserve. {needed:,} sentences must be replaced, and "
        f"it has {free:,} that may stand in for them. Set `replacement: none` in the study file to "
        f"leave their places empty, select fewer, or raise `reserve` above {split.reserve:g}."
    )


def count_concepts(
    mentions: Iterable[pa.Table], arms: Sequence[Arm], names: Iterable[str]
) -> pa.Table:
    """Each concept's counts in `without` and any placebo, as `tables.CONCEPTS`."""
    columns: list[Counter[str]] = [Counter(), Counter(), Counter()]
    for table in mentions:
        ids = table["id"].to_numpy()
        parts = [in_main_part(ids, arms[0].split), *(among(ids, arm.removed) for arm in arms)]
        for column, part in zip(columns, parts, strict=False):
            column.update(pc.list_flatten(table["concepts"].filter(part)).to_pylist())
    rows = [(name, *(column[name] for column in columns)) for name in sorted(names)]
    return tables.from_rows(tables.CONCEPTS, rows)
