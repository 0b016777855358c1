"""A study's tables in details/."""

from collections.abc import Iterable, Iterator

import pyarrow as pa

from coablate.data.tables import from_rows
from coablate_flows.outputs.tables.ablation import Results
from coablate_flows.outputs.tables.knowledge import Knowledge
from coablate_flows.results.details import STUDY_DETAILS


def study_details(results: Results) -> dict[str, pa.Table]:
    """By a name in `STUDY_DETAILS`."""
    known = results.knowledge
    rankings = [
        table.add_column(0, "dataset", pa.repeat(dataset, len(table))).add_column(
            0, "corpus", pa.repeat(corpus, len(table))
        )
        for (corpus, dataset), table in known.rankings.items()
    ]
    titles = [
        (corpus, document, title)
        for corpus, by_document in results.titles.items()
        for document, title in sorted(by_document.items())
    ]
    inserted = [(*key, text) for key, texts in results.inserted.items() for text in texts]
    return {
        "removed": _joined("removed", results.removed.values()),
        "knowledge_removed": _joined("knowledge_removed", known.removed.values()),
        "near_misses": pa.Table.from_pylist(results.near_misses, STUDY_DETAILS["near_misses"]),
        "rankings": _joined("rankings", rankings),
        "ratings": from_rows(STUDY_DETAILS["ratings"], list(_ratings(known))),
        "titles": from_rows(STUDY_DETAILS["titles"], titles),
        "inserted": from_rows(STUDY_DETAILS["inserted"], inserted),
    }


def _joined(name: str, tables: Iterable[pa.Table]) -> pa.Table:
    schema = STUDY_DETAILS[name]
    parts = (table.select(schema.names).cast(schema) for table in tables)
    return pa.concat_tables([schema.empty_table(), *parts])


def _ratings(known: Knowledge) -> Iterator[tuple[str, str, str, float]]:
    for dataset, concept in dict.fromkeys((row["dataset"], row["concept"]) for row in known.items):
        for trait, rating in known.datasets[dataset].ratings_of(concept).items():
            yield dataset, concept, trait, rating
