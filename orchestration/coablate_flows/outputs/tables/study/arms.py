"""The tables of what the interventions did to the text."""

from collections import Counter
from collections.abc import Iterator

from coablate.data import tables
from coablate.data.arms import PLACEBOS, WITH
from coablate_flows.design.experiment import LIFTS, SCORES
from coablate_flows.design.texts import MadeArms
from coablate_flows.outputs.tables.study.base import StudyTables, table
from coablate_flows.results.rows import Row

_COUNTS = (
    *("sentences", "removed", "replaced", "corpus_sentences"),
    *("with_pair", "matched", "kept", "replaced_same_concept"),
)
# Where the filter made no such check, its cell is empty, since a 0 would pass for a result.
_CHECKS = ("residual", "near_misses")
_PLACEBO_SHARES = ("placebo_same_concepts", "placebo_shared_concept", "placebo_length_gap")


@table("removals")
def removals(study: StudyTables) -> Iterator[Row]:
    for treatment, made in study.edited(SCORES):
        counts = Counter(dict(made.first.counts))
        row = treatment.columns | {name: counts[name] for name in _COUNTS}
        row |= {name: counts.get(name) for name in _CHECKS}
        if treatment.target is None:
            # Its text was searched for no pairs.
            row["with_pair"] = None
        has_shares = made.has_placebo and not made.loses_documents and counts["removed"]
        for name in _PLACEBO_SHARES:
            row[name] = counts[name] / counts["removed"] if has_shares else None
        yield row


@table("arms")
def arms(study: StudyTables) -> Iterator[Row]:
    """What each arm but `with` loses under each seed."""
    split_seeds = study.outcome.plan.study.split_seeds
    for treatment, made in study.edited():
        for arm in (arm for arm in made.arms if arm != WITH):
            for seed in made.by_seed:
                named = {"arm": arm, "seed": seed, "split_seed": split_seeds[seed]}
                yield treatment.columns | named | _losses(made, arm, seed)


def _losses(made: MadeArms, arm: str, seed: int) -> Row:
    counts, is_placebo = dict(made.by_seed[seed].counts), arm in PLACEBOS
    prefix = "placebo" if is_placebo else "removed"
    # Only a placebo of whole documents differs from its removal in its number of sentences.
    lost, replaced = (
        counts.get(f"placebo_{name}" if is_placebo else name, counts.get(name, 0))
        for name in ("removed", "replaced")
    )
    row: Row = {
        "sentences": counts["sentences"] - lost + replaced,
        "removed": lost,
        **{name: None if is_placebo else counts.get(name) for name in _CHECKS},
        **{f"removed_{name}": counts.get(f"{prefix}_{name}") for name in ("documents", "words")},
        "shortfall": None,
    }
    if is_placebo and not made.loses_documents:
        row["shortfall"] = MadeArms([arm], {seed: made.by_seed[seed]}).shortfall
    return row


@table("concepts")
def concepts(study: StudyTables) -> Iterator[Row]:
    return _concepts(study, SCORES)


@table("knowledge_concepts")
def knowledge_concepts(study: StudyTables) -> Iterator[Row]:
    return _concepts(study, LIFTS)


def _concepts(study: StudyTables, kind: str) -> Iterator[Row]:
    for treatment, made in study.edited(kind):
        blank = {} if made.has_placebo else {"placebo_removed": None}
        for row in study.read(made.first, "concepts", tables.CONCEPTS):
            yield treatment.columns | row | blank


@table("near_misses")
def near_misses(study: StudyTables) -> Iterator[Row]:
    """A sample, in which each row also has the count of all `sentences` with its reason."""
    for treatment, made in study.edited():
        for row in study.read(made.first, "near_misses", tables.NEAR_MISSES):
            count = made.first.counts[f"near_misses/{row['reason']}"]
            yield treatment.columns | row | {"sentences": count}


@table("second_order")
def second_order(study: StudyTables) -> Iterator[Row]:
    for corpus, by_dataset in study.outcome.associates.items():
        for dataset, associates in by_dataset.items():
            for associate in associates:
                yield {"corpus": corpus, "dataset": dataset, **associate._asdict()}
