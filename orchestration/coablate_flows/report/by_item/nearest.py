"""A term's nearest traits and words, in lists that stand side by side, one for each arm."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

import pyarrow as pa
from markupsafe import Markup

from coablate.data.arms import PLACEBOS, WITH
from coablate.data.neighbours import IN_EVERY_ARM, LEAST_COUNT
from coablate_flows.report.browsing.parts import ViewPart
from coablate_flows.report.by_item.grouping import grouped, once_for_a_study
from coablate_flows.report.by_item.terms import DatasetTerms, dataset_terms
from coablate_flows.report.by_item.treatments import (
    ShownTreatment,
    arm_title,
    main_first,
    treatment_cell,
    treatments,
)
from coablate_flows.report.links import address_in
from coablate_flows.report.lookup import Lookup
from coablate_flows.report.prose import counted
from coablate_flows.report.rendering import fill
from coablate_flows.results.rows import CellKey, Relation, relation_of

# The page holds the lists of so many terms, where a term counts once for each treatment.
MOST_LISTS = 3000
# Of an axis or a set with more words, only neighbours.csv has the nearest words.
_MOST_WORDS = 2
_RATINGS_SHOWN = 10


class Placed(NamedTuple):
    """A trait or a word in a list."""

    word: str
    rank: int
    nearness: float
    # A concept's own trait.
    is_related: bool = False


# By arm and term.
Lists = dict[str, dict[str, list[Placed]]]


class Neighbourhood(NamedTuple):
    """The nearest words under one treatment, and the words among which they were sought."""

    lists: Lists
    candidates: int
    other_words: int
    occurrences: dict[str, int]


class ListCell(NamedTuple):
    word: str
    figure: str
    is_marked: bool = False
    # Given only where it is not the row's.
    rank: int | None = None


class SideBySide(NamedTuple):
    # `traits` or `words`.
    kind: str
    label: str
    titles: list[str]
    columns: list[list[ListCell]]
    notes: list[str]
    # A last row, with a cell for each column.
    sums: Sequence[str] = ()

    @property
    def rows(self) -> Iterator[tuple[int | str, Sequence[tuple[object, ...]]]]:
        """Each with its rank, unless all its cells have their own. A cell gains its address."""
        blank = ListCell("", "")
        for rank, cells in enumerate(zip_longest(*self.columns, fillvalue=blank), 1):
            has_rank = any(cell.word and not cell.rank for cell in cells)
            linked = [(cell.word, getattr(cell.word, "href", ""), *cell[1:]) for cell in cells]
            yield rank if has_rank else "", linked


def _lists(rows: pa.Table, *columns: str) -> Lists:
    lists: Lists = defaultdict(lambda: defaultdict(list))
    values = (rows[name].to_numpy().tolist() for name in ("arm", *columns))
    for arm, term, *placed in zip(*values, strict=True):
        lists[arm][term].append(Placed(*placed))
    return {arm: dict(by_term) for arm, by_term in lists.items()}


@once_for_a_study
def rankings(lookup: Lookup) -> dict[CellKey, Lists]:
    table = lookup.results.columns("rankings")
    return {
        treatment_cell(lookup, key): _lists(rows, "concept", "trait", "rank", "nearness", "related")
        for key, rows in grouped(table, CellKey._fields)
    }


@once_for_a_study
def _neighbourhoods(lookup: Lookup) -> dict[CellKey | Relation, Neighbourhood]:
    """By treatment. The search among all the full text's words is by corpus and dataset."""
    found: dict[CellKey | Relation, Neighbourhood] = {}
    keys = [*CellKey._fields, "among", "candidates", "other_words"]
    for key, rows in grouped(lookup.results.columns("neighbours"), keys):
        lists = _lists(rows, "term", "neighbour", "rank", "cosine")
        counts = dict(zip(rows["term"].to_pylist(), rows["occurrences"].to_pylist(), strict=True))
        place = treatment_cell(lookup, key) if key["among"] == IN_EVERY_ARM else relation_of(key)
        found[place] = Neighbourhood(lists, key["candidates"], key["other_words"], counts)
    return found


@once_for_a_study
def _held(lookup: Lookup) -> set[tuple[CellKey, str, str]]:
    """The treatments, kinds and terms whose lists the page has room for."""
    wishes = []
    for relation, terms in dataset_terms(lookup).items():
        for turn, treatment in enumerate(main_first(treatments(lookup)[relation])):
            for kind, names in {"concept": terms.concepts, "trait": terms.traits}.items():
                listed = (name for name in names if _has_lists(lookup, treatment.cell, kind, name))
                wishes += [(turn, n, treatment.cell, kind, name) for n, name in enumerate(listed)]
    wishes.sort(key=lambda wish: wish[:2])
    return {wish[2:] for wish in wishes[:MOST_LISTS]}


def _words_of(lookup: Lookup, relation: Relation, kind: str, term: str) -> list[str]:
    dataset = lookup.datasets[relation[1]]
    words = dataset.concept_words(term) if kind == "concept" else dataset.trait_words(term)
    return words if len(words) <= _MOST_WORDS else []


def _has_lists(lookup: Lookup, cell: CellKey, kind: str, term: str) -> bool:
    if kind == "concept" and term in rankings(lookup).get(cell, {}).get(WITH, ()):
        return True
    around = _neighbourhoods(lookup).get(cell)
    words = _words_of(lookup, cell[:2], kind, term)
    return bool(around and any(word in around.occurrences for word in words))


def nearest_parts(lookup: Lookup, terms: DatasetTerms, kind: str, term: str) -> Iterator[ViewPart]:
    """The lists of the main treatment are open, and those of the others are folded."""
    address = address_in(terms.relation, **{kind: term})
    shown = main_first(treatments(lookup)[terms.relation])
    listed = [treatment for treatment in shown if _has_lists(lookup, treatment.cell, kind, term)]
    held = [treatment for treatment in listed if (treatment.cell, kind, term) in _held(lookup)]
    blocks: list[str | Markup] = []
    if held:
        lists = [(t, list(_side_by_side(lookup, terms, t, kind, term))) for t in held]
        words = _words_of(lookup, terms.relation, kind, term)
        widest = _in_full_text(lookup, terms, held[0].cell, words)
        blocks.append(Markup(fill("views/nearest.html", lists=lists, widest=list(widest))))
    if len(held) < len(listed):
        blocks.append(
            f"This page has no room for {'the other' if held else 'these'} lists of {term}. It "
            f"holds {MOST_LISTS:,} sets of lists: those of the first removal first, from the "
            "concepts that lost the most sentences on. rankings.csv and neighbours.csv have all."
        )
    if blocks:
        yield ViewPart(address, "What is nearest to it", blocks, place=40, is_wide=True)


def _side_by_side(
    lookup: Lookup, terms: DatasetTerms, treatment: ShownTreatment, kind: str, term: str
) -> Iterator[SideBySide]:
    ranked = rankings(lookup).get(treatment.cell, {})
    if kind == "concept" and term in ranked.get(WITH, ()):
        yield _ranked_traits(lookup, terms, treatment, ranked, term)
    if around := _neighbourhoods(lookup).get(treatment.cell):
        for word in _words_of(lookup, terms.relation, kind, term):
            if word in around.occurrences:
                yield _nearest_words(terms, treatment, around, word)


def _ranked_traits(
    lookup: Lookup, terms: DatasetTerms, treatment: ShownTreatment, ranked: Lists, concept: str
) -> SideBySide:
    columns = [
        [
            ListCell(
                terms.link("trait", placed.word) if placed.word in terms.traits else placed.word,
                f"{placed.nearness:z.2f}",
                placed.is_related,
                placed.rank if placed.rank != row else None,
            )
            for row, placed in enumerate(ranked[arm][concept], 1)
        ]
        for arm in treatment.arms
    ]
    titles = list(map(arm_title, treatment.arms))
    dataset = lookup.datasets[terms.relation[1]]
    notes = [f"Nearness is {dataset.wording.nearness}, averaged over the seeds."]
    if dataset.sets:
        notes.append("For a set, it is the mean cosine with its words.")
    if concept in dataset.axes:
        notes.append("For an axis, it is the cosine with the second end minus that with the first.")
    if rated := lookup.results.ratings.get(terms.relation[1], {}).get(concept):
        highest = sorted(rated.items(), key=lambda item: -item[1])[:_RATINGS_SHOWN]
        is_own = terms.concepts[concept].__contains__
        titles.insert(0, "rating")
        columns.insert(
            0, [ListCell(terms.link("trait", t), f"{r:z.3g}", is_own(t)) for t, r in highest]
        )
        notes.append(
            "Of the traits with vectors, the one that is rated highest is marked. Some traits are "
            "near to everything, so the score first takes each trait's mean from its cosines and "
            "its ratings."
        )
    elif terms.concepts[concept]:
        notes.append("Its own trait is marked.")
    return SideBySide(
        "traits", f"The traits, from the nearest to {concept}", titles, columns, notes
    )


def _nearest_words(
    terms: DatasetTerms, treatment: ShownTreatment, around: Neighbourhood, word: str
) -> SideBySide:
    lists = [around.lists[arm][word] for arm in treatment.arms]
    before = {placed.word for placed in lists[0]}
    columns = [
        [
            ListCell(terms.any_link(p.word), f"{p.nearness:z.2f}", p.word not in before)
            for p in of_arm
        ]
        for of_arm in lists
    ]
    notes = [f"These are the nearest by cosine {_among(around)}."]
    sums = []
    if len(lists) > 1:
        sums = ["", *(f"{sum(cell.is_marked for cell in cells)} new" for cells in columns[1:])]
        compare = (
            "so read the last column against the placebo's"
            if set(treatment.arms).intersection(PLACEBOS)
            else "and there is no placebo here to show how much"
        )
        notes.append(
            "A marked word is not in the full text's list. Any change of the text moves such a "
            f"list a little, {compare}."
        )
    if (count := around.occurrences[word]) < LEAST_COUNT:
        notes.append(f"It occurs only {counted(count, 'time')}, so its lists owe much to luck.")
    titles = list(map(arm_title, treatment.arms))
    return SideBySide("words", f"The words nearest to {word}", titles, columns, notes, sums)


def _among(around: Neighbourhood) -> str:
    frequent = f"that occur at least {LEAST_COUNT} times"
    if not around.other_words:
        return f"among the {around.candidates:,} words of the dataset {frequent}"
    return (
        f"among {around.candidates:,} words {frequent}: the dataset's own, and the "
        f"{around.other_words:,} commonest others that were stored"
    )


def _in_full_text(
    lookup: Lookup, terms: DatasetTerms, cell: CellKey, words: Sequence[str]
) -> Iterator[tuple[str, list[str], str]]:
    """Each word with its nearest among more words than the arms share, and which those are."""
    widest, shared = (_neighbourhoods(lookup).get(key) for key in (terms.relation, cell))
    if not widest or (shared and shared.other_words >= widest.other_words):
        return
    for word in words:
        if nearest := widest.lists[WITH].get(word):
            yield word, [terms.any_link(placed.word) for placed in nearest], _among(widest)
