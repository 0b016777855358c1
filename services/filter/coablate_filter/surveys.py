"""A survey's tables, and the union of several surveys of the same sentences."""

from collections.abc import Sequence
from functools import reduce
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from coablate.data import tables
from coablate.data.arms import among
from coablate.errors import require
from coablate_filter.near_misses import REASONS

# By the fields of `Surveyed`.
SCHEMAS = {
    "sentences": tables.SURVEYED,
    "mentions": tables.MENTIONS,
    "matches": tables.MATCHES,
    "near_misses": tables.NEAR_MISSES,
}
Survey = dict[str, pa.Table]


def union(surveys: Sequence[Survey]) -> Survey:
    """The survey in which a sentence matches if it does in any. The mentions are the first's."""
    first, *others = surveys
    if not others:
        return first
    ids = first["sentences"]["id"]
    require(
        all(other["sentences"]["id"].equals(ids) for other in others),
        "further must have surveys of the same shards as surveyed, in the same batches.",
    )
    has_hit, matches, is_near = (
        reduce(pc.or_, (survey["sentences"][flag] for survey in surveys))
        for flag in tables.SURVEYED.names[1:]
    )
    flags = [ids, has_hit, matches, pc.and_not(is_near, matches)]
    matched = _all_matches([survey["matches"] for survey in surveys])
    missed = pa.concat_tables(survey["near_misses"] for survey in surveys)
    missed = missed.filter(~among(missed["id"].to_numpy(), matched["id"].to_numpy()))
    return {
        "sentences": pa.table(flags, schema=tables.SURVEYED),
        "mentions": first["mentions"],
        "matches": matched,
        "near_misses": _one_for_a_sentence(missed),
    }


def _all_matches(matches: Sequence[pa.Table]) -> pa.Table:
    """A row for each sentence, with its pairs and spans from every table."""
    found: dict[int, tuple[str, str, set[Any], set[Any]]] = {}
    for id_, document, text, pairs, spans in tables.to_rows(pa.concat_tables(matches)):
        *_, all_pairs, all_spans = found.setdefault(id_, (document, text, set(), set()))
        all_pairs.update(map(tuple, pairs))
        all_spans.update(map(tuple, spans))
    rows = (
        (id_, document, text, sorted(pairs), sorted(spans))
        for id_, (document, text, pairs, spans) in sorted(found.items())
    )
    return tables.from_rows(tables.MATCHES, rows)


def _one_for_a_sentence(near_misses: pa.Table) -> pa.Table:
    """As in a single survey, a sentence is counted under the earliest of its reasons."""
    places: dict[int, int] = {}
    rows = tables.to_rows(near_misses.select(["id", "reason"]))
    for place in sorted(range(len(rows)), key=lambda n: (rows[n][0], REASONS.index(rows[n][1]))):
        places.setdefault(rows[place][0], place)
    return near_misses.take(pa.array(list(places.values()), pa.int64()))
