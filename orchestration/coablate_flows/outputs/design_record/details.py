"""A study's tables in details/."""

from collections.abc import Iterable, Iterator, Mapping, Set

import numpy as np
import pyarrow as pa

from coablate.data.arms import among
from coablate.data.tables import INSERTED, MATCHES, RANKINGS, from_rows
from coablate_flows.design.experiment import LIFTS, SCORES, Group
from coablate_flows.inputs.corpora.shards import titles_of
from coablate_flows.outputs.fields import shown_fields
from coablate_flows.outputs.tables.study.base import StudyTables
from coablate_flows.outputs.tables.study.exposures import insertions
from coablate_flows.results.details import STUDY_DETAILS
from coablate_flows.results.rows import Row

_ROUTE_SAMPLES = 5


def study_details(study: StudyTables, quoted: Mapping[str, Set[str]]) -> dict[str, pa.Table]:
    """By a name in `STUDY_DETAILS`. `quoted` has each corpus's documents that the results quote."""
    labelled = [
        table.add_column(0, "dataset", pa.repeat(group.dataset, len(table))).add_column(
            0, "corpus", pa.repeat(group.corpus, len(table))
        )
        for group, table in rankings(study).items()
    ]
    samples = pa.Table.from_pylist(list(_route_samples(study)), STUDY_DETAILS["route_samples"])
    return {
        "route_samples": samples,
        "removed": _joined("removed", study.removed(SCORES).values()),
        "knowledge_removed": _joined("knowledge_removed", study.removed(LIFTS).values()),
        "near_misses": pa.Table.from_pylist(study["near_misses"], STUDY_DETAILS["near_misses"]),
        "rankings": _joined("rankings", labelled),
        "ratings": from_rows(STUDY_DETAILS["ratings"], list(_ratings(study))),
        "titles": from_rows(STUDY_DETAILS["titles"], list(_titles(study, quoted))),
        "fields": from_rows(STUDY_DETAILS["fields"], list(_fields(study, quoted))),
        "inserted": from_rows(STUDY_DETAILS["inserted"], list(_inserted(study))),
    }


def rankings(study: StudyTables) -> dict[Group, pa.Table]:
    """Each concept's nearest traits."""
    return {
        group: study.artifacts.read_table(measured.files["rankings"], RANKINGS)
        for group, measured in study.outcome.measured[LIFTS].items()
    }


def _joined(name: str, tables: Iterable[pa.Table]) -> pa.Table:
    schema = STUDY_DETAILS[name]
    parts = (table.select(schema.names).cast(schema) for table in tables)
    return pa.concat_tables([schema.empty_table(), *parts])


def _ratings(study: StudyTables) -> Iterator[tuple[str, str, str, float]]:
    scored = dict.fromkeys((row["dataset"], row["concept"]) for row in study["knowledge_items"])
    for dataset, concept in scored:
        loaded = study.outcome.plan.datasets[dataset].loaded
        for trait, rating in loaded.ratings_of(concept).items():
            yield dataset, concept, trait, rating


def _route_samples(study: StudyTables) -> Iterator[Row]:
    """Drawn at random from the first seed's sentences that no earlier step removes."""
    if not study.outcome.plan.study.has_ladder:
        return
    for plain in study.outcome.design.questions:
        earlier = np.empty(0, np.int64)
        for step in study.outcome.design.ladder(plain.group):
            if not (made := study.outcome.made[step]).by_seed:
                continue
            removed = study.artifacts.read_table(made.first.files["removed"], MATCHES)
            added = removed.filter(~among(removed["id"].to_numpy(), earlier))
            earlier = removed["id"].to_numpy()
            drawn = np.random.default_rng(0).permutation(len(added))[:_ROUTE_SAMPLES]
            for row in added.take(drawn).to_pylist():
                yield step.columns | {"route": step.route} | row


def _titles(study: StudyTables, quoted: Mapping[str, Set[str]]) -> Iterator[tuple[str, str, str]]:
    for corpus, documents in quoted.items():
        titles = titles_of(study.artifacts, study.outcome.reads[corpus], documents)
        yield from ((corpus, *entry) for entry in sorted(titles.items()))


def _fields(study: StudyTables, quoted: Mapping[str, Set[str]]) -> Iterator[tuple[str, ...]]:
    for corpus, fields in study.outcome.fields.items():
        yield from ((corpus, *entry) for entry in shown_fields(fields, quoted[corpus]))


def _inserted(study: StudyTables) -> Iterator[tuple[str, str, str]]:
    digests = {(g.corpus, g.intervention): edit.added for g, edit in insertions(study).items()}
    for (corpus, edit), digest in digests.items():
        for text in study.artifacts.read_table(digest, INSERTED)["text"].to_pylist():
            yield corpus, edit, text
