"""Chooses an ablation's removed sentences, their replacements and the placebo's sentences."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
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
_NO_IDS = np.empty(0, np.int64)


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
        replacements = self._replacements(self._originals, len(self.removed), replacement, _NO_IDS)
        if replacement != REPLACEMENT_NONE:
            self.counts["replaced_same_concept"] = sum(
                not set(held).isdisjoint(original.paired)
                for original, (_, held) in self._beside_originals(replacements)
            )
        return Arm(self._split, self.removed, replacements)

    def _replacements(
        self,
        originals: Sequence[Original],
        count: int,
        replacement: Replacement.ValueType,
        taken: Ids,
    ) -> Ids:
        """For the first `count` originals. The others have theirs kept, so doses are nested."""
        if replacement == REPLACEMENT_NONE:
            return np.full(count, EMPTY)
        alike: list[int | None] = [None] * len(originals)
        reserve = partial(self._pool, reserve=True, taken=taken)
        if replacement == REPLACEMENT_CONCEPT:
            alike = find_lookalikes(originals, reserve, self._split, False)
        elif replacement == REPLACEMENT_LENGTH:
            lengths = [Original(original.length, (), ()) for original in originals]
            alike = find_lookalikes(lengths, reserve, self._split, True)
        chosen = (id_ for id_ in alike if id_ is not None)
        barred = np.array([*self._matched, *taken, *chosen], np.int64)
        alike = alike[:count]
        ids = (table["id"].to_numpy() for table in self._mentions())
        drawn = iter(draw_replacements(ids, barred, alike.count(None), self._split))
        return np.array([next(drawn) if id_ is None else id_ for id_ in alike], np.int64)

    def placebo(self, without: Arm, spare: int) -> Arm:
        """An arm that loses similar sentences, but spares some of each concept's if it can."""
        pool = partial(self._pool, reserve=False)
        others = self._unmatched_sentences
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

    def with_mentions_matched(
        self, placebo: Arm, spare: int, replacement: Replacement.ValueType
    ) -> Arm:
        """The placebo with further losses, for each concept that the removal takes more often."""
        allowances = {
            concept: count - self._lost_by_placebo[concept] - max(spare, 1)
            for concept, count in self._unmatched_sentences.items()
        }
        owed = (self._lost - self._lost_by_placebo) & Counter(allowances)
        wanted = []
        for original in self._originals[: len(self.removed)]:
            for concept in (concept for concept in original.concepts if owed[concept]):
                owed[concept] -= 1
                wanted.append(Original(original.length, (concept,), (concept,)))
        pool = partial(self._pool, reserve=False, taken=placebo.removed)
        alike = find_sparing_lookalikes(wanted, pool, self._draws, allowances)
        found = {
            id_: mention for id_, mention in zip(alike, wanted, strict=True) if id_ is not None
        }
        further = {}
        for id_, (_, held) in self._describe(np.array(list(found), np.int64)).items():
            if found[id_].concepts[0] in held:
                further[id_] = found[id_]
                self._lost_by_placebo.update(held)
        originals, taken = list(further.values()), placebo.replacements
        replacements = self._replacements(originals, len(originals), replacement, taken)
        removed = np.array([*placebo.removed, *further], np.int64)
        arm = Arm(self._split, removed, np.concatenate([taken, replacements]))
        self.counts.update(placebo_removed=len(removed), placebo_replaced=arm.filled)
        return arm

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

    @cached_property
    def _unmatched_sentences(self) -> Counter[str]:
        """The matches are left out: they may hold the concept only in a form that is not probed."""
        matched = Counter(c for original in self._originals for c in original.concepts)
        return self._sentences - matched

    def _pool(self, reserve: bool, taken: Ids = _NO_IDS) -> Iterator[pa.Table]:
        """The sentences with no pair at all, since a pair that a rule spares still co-occurs."""
        in_part = in_reserve if reserve else in_main_part
        for table in self._mentions():
            ids = table["id"].to_numpy()
            is_free = ~among(ids, self._with_hits) & ~among(ids, taken)
            yield table.filter(in_part(ids, self._split) & is_free)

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
