"""Chooses an ablation's removed sentences, their replacements and the placebo's sentences."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property, partial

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
from coablate.v1.filter_pb2 import (
    REPLACEMENT_CONCEPT,
    REPLACEMENT_LENGTH,
    REPLACEMENT_NONE,
    Replacement,
)
from coablate.v1.text_pb2 import Split
from coablate_filter.interventions.lookalikes import (
    Original,
    concept_sets,
    find_lookalikes,
    find_sparing_lookalikes,
)
from coablate_filter.interventions.replacement import TooFewSentencesError, draw_replacements

_NAMED = 10


def check_removal(dose: float, replacement: Replacement.ValueType, spare: int) -> None:
    require(0 < dose <= 1, "dose must be above 0 and at most 1.")
    require(spare >= 0, "spare must not be negative.")
    require(
        replacement in Replacement.values()[1:],
        f"replacement must be one of {', '.join(Replacement.keys()[1:])}.",
    )


def paired_concepts(matches: Iterable[pa.Table]) -> dict[int, tuple[str, ...]]:
    """By sentence, the concepts that meet a trait in it, from tables of `tables.MATCHES`."""
    found: dict[int, tuple[str, ...]] = {}
    distinct: dict[tuple[str, ...], tuple[str, ...]] = {}
    for table in matches:
        for id_, pairs in tables.to_rows(table.select(["id", "pairs"])):
            concepts = tuple(concept for concept, _ in pairs)
            found[id_] = distinct.setdefault(concepts, concepts)
    return found


class SentenceRemoval:
    """The removal of matched sentences. It takes them in one seeded order, so doses are nested."""

    def __init__(
        self,
        mentions: Callable[[], Iterable[pa.Table]],
        matched: Mapping[int, tuple[str, ...]],
        with_hits: Ids,
        split: Split,
        dose: float,
        draws: Split | None = None,
    ) -> None:
        """Choose the sentences to remove.

        `mentions` reads the corpus's tables anew, and `matched` is as `paired_concepts`.

        `draws` seeds the dose and the placebo, if the split should not.
        """
        self._draws = draws or split
        self._mentions = mentions
        self._with_hits = with_hits
        self._split = split
        self._matched = np.array(sorted(matched), np.int64)
        main = self._matched[in_main_part(self._matched, split)]
        self.in_main: Ids = main[np.argsort(random_ranks(main, self._draws, Purpose.DOSE))]
        size = int(dose * len(main) + 0.5)
        self.removed, self.kept = self.in_main[:size], self.in_main[size:]
        self._originals = []
        distinct: dict[Original, Original] = {}
        for id_, (length, held) in self._describe(self.in_main).items():
            # A sentence that an edit selects may hold no pair.
            paired = set(matched[id_]) or set(held)
            original = Original(length, tuple(sorted(paired | set(held))), tuple(sorted(paired)))
            self._originals.append(distinct.setdefault(original, original))
        self.counts: Counter[str] = Counter()
        self.notices: list[str] = []
        self._lost = Counter(c for original in self._originals[:size] for c in original.concepts)
        self._lost_by_placebo: Counter[str] = Counter()

    def without(self, replacement: Replacement.ValueType) -> Arm:
        if replacement == REPLACEMENT_NONE:
            return Arm(self._split, self.removed, np.full(len(self.removed), EMPTY))
        alike: list[int | None] = [None] * len(self.in_main)
        reserve = partial(self._pool, reserve=True)
        if replacement == REPLACEMENT_CONCEPT:
            alike = find_lookalikes(self._originals, reserve, self._split, False)
        elif replacement == REPLACEMENT_LENGTH:
            lengths = [Original(original.length, (), ()) for original in self._originals]
            alike = find_lookalikes(lengths, reserve, self._split, True)
        barred = np.array([*self._matched, *(id_ for id_ in alike if id_ is not None)], np.int64)
        alike = alike[: len(self.removed)]
        ids = (table["id"].to_numpy() for table in self._mentions())
        drawn = iter(draw_replacements(ids, barred, alike.count(None), self._split))
        replacements = np.array([next(drawn) if id_ is None else id_ for id_ in alike], np.int64)
        self.counts["replaced_same_concept"] = sum(
            not set(held).isdisjoint(original.paired)
            for original, (_, held) in self._beside_originals(replacements)
        )
        return Arm(self._split, self.removed, replacements)

    def placebo(self, without: Arm, spare: int) -> Arm:
        """An arm that loses similar sentences, but spares some of each concept's if it can."""
        pool = partial(self._pool, reserve=False)
        # The matches are not counted: they may hold the concept only in a form that is not probed.
        others = self._sentences - Counter(
            c for original in self._originals for c in original.concepts
        )
        if spare:
            allowances = {concept: count - spare for concept, count in others.items()}
            alike = find_sparing_lookalikes(self._originals, pool, self._draws, allowances)
        else:
            alike = find_lookalikes(self._originals, pool, self._draws, True)
        alike = alike[: len(self.removed)]
        if None in alike:
            raise TooFewSentencesError(
                f"the placebo needs {len(alike):,} sentences without a pair, and the main part has "
                f"{len(alike) - alike.count(None):,}. Add text without the pairs, or leave "
                "the placebo out of `arms` in the study file."
            )
        removed = np.array(alike, np.int64)
        for original, (length, held) in self._beside_originals(removed):
            self._lost_by_placebo.update(held)
            self.counts.update(
                placebo_same_concepts=int(tuple(held) == original.concepts),
                placebo_shared_concept=int(
                    not original.paired or not set(held).isdisjoint(original.paired)
                ),
                placebo_length_gap=abs(length - original.length),
                placebo_tokens=length,
                removed_tokens=original.length,
            )
        lost = self._lost_by_placebo
        if short := sorted(c for c in lost if others[c] - lost[c] < max(spare, 1)):
            names = ", ".join(short[:_NAMED])
            if len(short) > _NAMED:
                names += f" and {len(short) - _NAMED:,} more"
            self.notices.append(
                f"the placebo leaves {f'fewer than {spare:,}' if spare > 1 else 'none'} of the "
                f"other sentences about {names}. Such a concept may become too rare to be scored "
                "in any arm. Add text without the pairs"
            )
        return Arm(self._split, removed, without.replacements)

    def concepts(self, names: Iterable[str]) -> pa.Table:
        columns = (self._sentences, self._lost, self._lost_by_placebo)
        rows = [(name, *(column[name] for column in columns)) for name in sorted(names)]
        return tables.from_rows(tables.CONCEPTS, rows)

    @cached_property
    def _sentences(self) -> Counter[str]:
        """How many sentences of the main part hold each concept."""
        sentences: Counter[str] = Counter()
        for table in self._mentions():
            main = table.filter(in_main_part(table["id"].to_numpy(), self._split))
            # A match may hold its concept in a form that only the tagger knows.
            others = main.filter(~among(main["id"].to_numpy(), self.in_main))
            counted = pc.value_counts(pc.list_flatten(others["concepts"])).flatten()
            sentences.update(dict(zip(*(column.to_pylist() for column in counted), strict=True)))
            self.counts.update(corpus_sentences=len(table), sentences=len(main))
        sentences.update(concept for original in self._originals for concept in original.concepts)
        return sentences

    def _pool(self, reserve: bool) -> Iterator[pa.Table]:
        """The sentences with no pair at all, since a pair that a rule spares still co-occurs."""
        in_part = in_reserve if reserve else in_main_part
        for table in self._mentions():
            ids = table["id"].to_numpy()
            yield table.filter(in_part(ids, self._split) & ~among(ids, self._with_hits))

    def _describe(self, ids: Ids) -> dict[int, tuple[int, tuple[str, ...]]]:
        found: dict[int, tuple[int, tuple[str, ...]]] = {}
        for table in self._mentions():
            wanted = table.filter(among(table["id"].to_numpy(), ids))
            described = zip(wanted["length"].to_pylist(), concept_sets(wanted), strict=True)
            found.update(zip(wanted["id"].to_pylist(), described, strict=True))
        require(len(found) == len(ids), "mentions belongs to another shard.")
        return {id_: found[id_] for id_ in ids.tolist()}

    def _beside_originals(self, ids: Ids) -> Iterable[tuple[Original, tuple[int, tuple[str, ...]]]]:
        return zip(self._originals, self._describe(ids).values(), strict=False)
