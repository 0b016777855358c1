"""Each item's score under each treatment, by the probe on which that treatment's finding rests."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from coablate.data.arms import WITH, of_step
from coablate_flows.report.by_item.grouping import grouped, once_for_a_study
from coablate_flows.report.by_item.treatments import ShownTreatment, treatment_cell, treatments
from coablate_flows.report.lookup import Lookup
from coablate_flows.results.rows import ANY_TRAIT, CellKey, Relation, relation_of

# Between the two texts that name an item of a paradigm. Neither can hold it.
_BETWEEN = "\n"


@dataclass(frozen=True)
class ItemScores:
    probe: str
    # By an item's name, its column.
    columns: dict[str, int]
    # By arm, the scores by seed and item.
    by_arm: dict[str, NDArray[np.float64]]
    # By concept, its own traits.
    traits: dict[str, list[str]]

    def by_seed(self, item: str, arm: str) -> list[float]:
        scores: list[float] = self.by_arm[arm][:, self.columns[item]].tolist()
        return scores

    def mean(self, item: str, arm: str) -> float:
        scores = self.by_seed(item, arm)
        return sum(scores) / len(scores)

    def difference(self, item: str, arms: tuple[str, str]) -> float:
        return self.mean(item, arms[0]) - self.mean(item, arms[1])


def item_names(table: pa.Table, has_traits: bool) -> pa.ChunkedArray:
    """A concept's name is itself. That of a paradigm's item is its `concept` and its `trait`."""
    concepts = table["concept"].cast(pa.string())
    if has_traits:
        return concepts
    return pc.binary_join_element_wise(concepts, table["trait"].cast(pa.string()), _BETWEEN)


def item_name(concept: str, trait: str) -> str:
    return f"{concept}{_BETWEEN}{trait}"


def texts_of(item: str) -> list[str]:
    """A pair's good and bad sentence, or the number of a suite's item and its first sentence."""
    return item.split(_BETWEEN, 1)


@once_for_a_study
def item_scores(lookup: Lookup) -> dict[CellKey, ItemScores]:
    """By a treatment's cell. One that no probe could score is missing."""
    scores, lifts, plain = {}, _lift_rows(lookup), _score_rows(lookup)
    for relation, shown in treatments(lookup).items():
        has_traits = lookup.has_traits(relation)
        for treatment in shown:
            if treatment.is_blind and relation in lifts:
                probe, rows = lookup.knows[relation]["probe"], lifts[relation]
                # A paradigm's lift would only be its accuracy, less a half.
                column = "lift" if has_traits else "score"
            elif treatment.cell in plain:
                (probe, rows), column = plain[treatment.cell], "score"
            else:
                continue
            scores[treatment.cell] = _scores(probe, rows, column, treatment, has_traits)
    return scores


def _lift_rows(lookup: Lookup) -> dict[Relation, pa.Table]:
    table = lookup.results.columns("knowledge_items")
    return {
        relation_of(key): rows
        for key, rows in grouped(table, ["corpus", "dataset", "probe"])
        if key["probe"] == lookup.knows.get(relation_of(key), {}).get("probe")
    }


def _score_rows(lookup: Lookup) -> dict[CellKey, tuple[str, pa.Table]]:
    probes: dict[CellKey, set[str]] = defaultdict(set)
    for row in lookup.rows("results"):
        probes[treatment_cell(lookup, row)].add(row["probe"])
    leads = {cell: lookup.first_probe(cell.dataset, of_cell) for cell, of_cell in probes.items()}
    if not leads:
        return {}
    is_wanted = pc.field("probe").isin(list(set(leads.values()))) & pc.field("related")
    items = lookup.results.columns("items").filter(is_wanted)
    return {
        cell: (key["probe"], rows)
        for key, rows in grouped(items, [*CellKey._fields, "probe"])
        if key["probe"] == leads[cell := treatment_cell(lookup, key)]
    }


def _scores(
    probe: str, rows: pa.Table, column: str, treatment: ShownTreatment, has_traits: bool
) -> ItemScores:
    """A concept that has several items, as among triples, gets their mean."""
    names = item_names(rows, has_traits).combine_chunks().dictionary_encode()
    items, values = names.indices.to_numpy(), rows[column].to_numpy()
    seeds, seed_of = np.unique(rows["seed"].to_numpy(), return_inverse=True)
    shape = len(seeds), len(names.dictionary)
    places = np.ravel_multi_index((seed_of, items), shape)
    step = treatment.route if treatment.cell.rule != ANY_TRAIT else ""
    by_arm = {}
    for arm in treatment.arms:
        is_of_arm = pc.equal(rows["arm"], arm if arm == WITH else of_step(arm, step)).to_numpy()
        sums, counts = (
            np.bincount(places[is_of_arm], weights, shape[0] * shape[1])
            for weights in (values[is_of_arm], None)
        )
        by_arm[arm] = (sums / counts).reshape(shape)
    columns = {name: number for number, name in enumerate(names.dictionary.to_pylist())}
    return ItemScores(probe, columns, by_arm, _traits(rows) if has_traits else {})


def _traits(rows: pa.Table) -> dict[str, list[str]]:
    traits: dict[str, set[str]] = defaultdict(set)
    for pair in rows.group_by(["concept", "trait"], use_threads=False).aggregate([]).to_pylist():
        traits[pair["concept"]].update(filter(None, (pair["trait"] or "").split("|")))
    return {concept: sorted(of_concept) for concept, of_concept in traits.items()}


def scored_treatments(
    lookup: Lookup, relation: Relation
) -> list[tuple[ShownTreatment, ItemScores]]:
    scores = item_scores(lookup)
    return [(t, scores[t.cell]) for t in treatments(lookup)[relation] if t.cell in scores]


def shown_scores(
    lookup: Lookup, treatment: ShownTreatment, scores: ItemScores, item: str
) -> list[str]:
    """An item's figure in each arm. A lift has its sign, as in the report's other tables."""
    is_lift = treatment.is_blind and lookup.has_traits(treatment.cell[:2])
    return [shown_number(lookup, scores, scores.mean(item, a), is_lift) for a in treatment.arms]


def shown_number(lookup: Lookup, scores: ItemScores, value: float, signed: bool = True) -> str:
    return lookup.number(value, scores.probe, signed)
