"""Gathers a study's tables from the store."""

from collections import Counter
from collections.abc import Iterator, Set
from dataclasses import dataclass, field, replace
from typing import Self

import pyarrow as pa
import pyarrow.compute as pc

from coablate.data import tables
from coablate.data.arms import PLACEBO, PLACEBOS, WITH
from coablate.store.artifacts import Artifacts
from coablate.v1.jobs_pb2 import Artifact
from coablate_flows.inputs.corpora.shards import titles_of
from coablate_flows.inputs.datasets.kinds import LoadedDataset
from coablate_flows.outputs.outcome import Outcome, Removal
from coablate_flows.outputs.tables.exposures import exposures
from coablate_flows.outputs.tables.knowledge import Knowledge, Row, collect_knowledge
from coablate_flows.study.cells import ANY_TRAIT, Cell, Group, arm_label

# By the end of its column's name, what a table calls each.
BASELINES = {
    "shuffled": "shuffled traits",
    "wrong_traits": "wrong traits",
    "concept_only": "concept only",
    "unigram": "word frequencies",
}
_COUNTS = ("corpus_sentences", "with_pair", "matched", "kept", "replaced_same_concept")


@dataclass(frozen=True)
class Results:
    """Each table is a list of rows, with the columns that `coablate.outputs` lists."""

    removals: list[Row]
    results: list[Row]
    effects: list[Row]
    items: list[Row]
    concepts: list[Row]
    left_out: list[Row]
    second_order: list[Row]
    near_misses: list[Row]
    # The sentences that each cell loses, as `tables.MATCHES`.
    removed: dict[Cell, pa.Table]
    arms: list[Row] = field(default_factory=list)
    knowledge: Knowledge = field(default_factory=Knowledge)
    # By corpus, the titles of the documents that lose a sentence.
    titles: dict[str, dict[str, str]] = field(default_factory=dict)
    # The notices that may bias a result.
    cautions: list[str] = field(default_factory=list)
    exposures: list[Row] = field(default_factory=list)
    # By corpus and edit, the sentences that it inserts.
    inserted: dict[tuple[str, str], list[str]] = field(default_factory=dict)
    held_out: list[Row] = field(default_factory=list)

    def without_insertions(self) -> Self:
        """The report shows an insertion only through `exposures`."""

        def kept(rows: list[Row]) -> list[Row]:
            return [row for row in rows if (row["corpus"], row["rule"]) not in self.inserted]

        return replace(
            self,
            removals=kept(self.removals),
            results=kept(self.results),
            effects=kept(self.effects),
            items=kept(self.items),
            arms=kept(self.arms),
        )

    def rows_of(self, file: str) -> list[Row]:
        """By a name in `coablate.data.outputs.SCHEMAS`."""
        known = self.knowledge.files()
        return known[file] if file in known else list(getattr(self, file))


def cell_of(row: Row) -> Cell:
    return Cell(*(row[name] for name in Cell._fields))


def collect(outcome: Outcome) -> Results:
    artifacts, published, scored = outcome.log.artifacts, outcome.plan.published, outcome.scored
    removals = {cell: removal.first for cell, removal in scored.removals.items()}
    has_placebo = PLACEBO in outcome.plan.study.arms
    knowledge = collect_knowledge(outcome)
    removed = {
        cell: artifacts.read_table(removal.files["removed"], tables.MATCHES)
        for cell, removal in removals.items()
    }
    near_misses = [
        row
        for cell, removal in (scored.removals | scored.blind_removals).items()
        if removal.by_seed
        for row in _near_misses(artifacts, cell, removal.first)
    ]
    documents = {
        name: {row["document"] for row in near_misses if row["corpus"] == name}
        for name in outcome.reads
    }
    for (corpus, *_), table in [*removed.items(), *knowledge.removed.items()]:
        documents[str(corpus)].update(table["document"].to_pylist())
    items = list(_by_arm(outcome, "items", tables.ITEMS))
    insertions = {
        cell.group: edit
        for cell in removals
        if (edit := outcome.edits.get(cell.corpus, {}).get(cell.rule)) and edit.added
    }
    results = [
        row
        | {f"baseline_{name}": dict(row["baselines"]).get(name) for name in BASELINES}
        | {"published": published.get((cell_of(row), row["probe"], row["arm"]))}
        for row in _by_arm(outcome, "scores", tables.SCORES)
    ]
    named = {
        group: _named(
            outcome.plan.datasets[group.dataset].loaded, edit.concepts[group.dataset], items
        )
        for group, edit in insertions.items()
    }
    return Results(
        removals=[_removal(cell, removal) for cell, removal in scored.removals.items()],
        results=results,
        effects=_effects(artifacts, outcome),
        items=items,
        concepts=[
            cell._asdict() | row | ({} if has_placebo else {"placebo_removed": None})
            for cell, removal in removals.items()
            if "concepts" in removal.files
            for row in artifacts.read_table(removal.files["concepts"], tables.CONCEPTS).to_pylist()
        ],
        left_out=[
            group._asdict() | row
            for group in scored.evaluations
            for row in _evaluated(outcome, group, "left_out", tables.LEFT_OUT).to_pylist()
        ],
        second_order=[
            {"corpus": name, "dataset": dataset, **associate._asdict()}
            for name, by_dataset in outcome.associates.items()
            for dataset, associates in by_dataset.items()
            for associate in associates
        ],
        near_misses=near_misses,
        removed=removed,
        arms=[
            row
            for cell, removal in (scored.removals | scored.blind_removals).items()
            for row in _arms(cell, removal, outcome.plan.study.split_seeds)
        ],
        knowledge=knowledge,
        titles={
            name: titles_of(artifacts, outcome.reads[name], ids) for name, ids in documents.items()
        },
        cautions=outcome.log.cautions,
        exposures=list(exposures(items, results, named)),
        held_out=[
            _label(each.cell)
            | each._asdict()
            | {"loss": each.tokens and each.surprisal / each.tokens}
            | {"loss_per_word": each.surprisal / each.words}
            for each in scored.held_out
        ],
        inserted={
            (group.corpus, group.rule): artifacts.read_table(edit.added, tables.INSERTED)[
                "text"
            ].to_pylist()
            for group, edit in insertions.items()
        },
    )


def _named(dataset: LoadedDataset, terms: Set[str], items: list[Row]) -> Set[str]:
    """The terms, with any scored concept that one of them is part of, such as an axis."""
    scored = {row["concept"] for row in items}
    return {*terms, *(c for c in scored if not terms.isdisjoint(dataset.concept_words(c)))}


def _label(cell: Cell) -> Row:
    """The blind arms belong to no rule."""
    return cell._asdict() | ({"rule": None} if cell.rule == ANY_TRAIT else {})


def _near_misses(artifacts: Artifacts, cell: Cell, removal: Artifact) -> Iterator[Row]:
    """A sample, in which each row also has the count of all `sentences` with its reason."""
    sample = artifacts.read_optional(removal.files.get("near_misses", ""), tables.NEAR_MISSES)
    for row in sample.to_pylist():
        yield _label(cell) | row | {"sentences": removal.counts[f"near_misses/{row['reason']}"]}


def _arms(cell: Cell, removal: Removal, split_seeds: dict[int, int]) -> Iterator[Row]:
    """What each arm but `with` loses under each seed."""
    for arm in (arm for arm in removal.arms if arm != WITH):
        for seed, made in removal.by_seed.items():
            counts, is_placebo = dict(made.counts), arm in PLACEBOS
            own = "placebo" if is_placebo else "removed"
            # Only a placebo of whole documents differs from its removal in its number of sentences.
            lost, replaced = (
                counts.get(f"placebo_{name}" if is_placebo else name, counts.get(name, 0))
                for name in ("removed", "replaced")
            )
            row: Row = {
                "sentences": counts["sentences"] - lost + replaced,
                "removed": lost,
                **{
                    n: None if is_placebo else counts.get(n, 0) for n in ("residual", "near_misses")
                },
                **{f"removed_{n}": counts.get(f"{own}_{n}") for n in ("documents", "words")},
                "shortfall": None,
            }
            if is_placebo and _matches_sentences(made):
                row["shortfall"] = Removal([arm], {seed: made}).shortfall
            yield _label(cell) | row | {"arm": arm, "seed": seed, "split_seed": split_seeds[seed]}


def _matches_sentences(removal: Artifact) -> bool:
    """Whether its placebo has a like sentence for each removed one, and not whole documents."""
    return "removed_documents" not in removal.counts


def _removal(cell: Cell, removal: Removal) -> Row:
    counts = Counter(dict(removal.first.counts))
    names = ("sentences", "removed", "replaced", "residual", "near_misses", *_COUNTS)
    row = cell._asdict() | {name: counts[name] for name in names}
    has_placebo = PLACEBO in removal.arms and _matches_sentences(removal.first)
    for name in ("placebo_same_concepts", "placebo_shared_concept", "placebo_length_gap"):
        row[name] = counts[name] / counts["removed"] if has_placebo and counts["removed"] else None
    return row


def _evaluated(outcome: Outcome, group: Group, file: str, schema: pa.Schema) -> pa.Table:
    """One of an evaluation's tables. Only a triple has a second word, in the column `other`."""
    with outcome.log.artifacts.open_table(
        outcome.scored.evaluations[group].files[file], schema
    ) as stored:
        table = stored.read(use_threads=False)
    has_other = "other" in table.column_names
    return table if has_other else table.append_column("other", pa.nulls(len(table)))


def _by_arm(outcome: Outcome, file: str, schema: pa.Schema) -> Iterator[Row]:
    """An evaluation's rows under their cells. Those of `with` are repeated for each cell."""
    for cell, removal in outcome.scored.removals.items():
        table = _evaluated(outcome, cell.group, file, schema)
        for arm in removal.arms:
            for row in table.filter(pc.field("arm") == arm_label(cell, arm)).to_pylist():
                yield cell._asdict() | row | {"arm": arm}


def _effects(artifacts: Artifacts, outcome: Outcome) -> list[Row]:
    if not outcome.effects:
        return []
    rows = artifacts.read_table(outcome.effects.files["effects"], tables.EFFECTS).to_pylist()
    cells, probes = list(outcome.scored.removals), outcome.plan.study.measures
    for row in rows:
        cell, row["contrast"], _ = outcome.plan.comparisons[row["comparison"]]
        row.update(cell._asdict())
        # Any text would move the score, and only a placebo shows how far.
        if outcome.plan.removals[cell].is_selection and row["contrast"] == "with-without":
            row.update(verdict=None, p=None, p_holm=None, detectable=None)
    rows.sort(key=lambda r: (cells.index(cell_of(r)), probes.index(r["probe"]), r["comparison"]))
    return list(rows)
