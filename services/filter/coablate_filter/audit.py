"""Checks each arm by scanning its text again, without the stored hits."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from coablate.data.arms import Arm, Ids, in_main_part
from coablate.data.pair_index import PairIndex
from coablate.data.views import Joins
from coablate.errors import CoablateError
from coablate.plugins.rules import Trees
from coablate.v1.filter_pb2 import Rule
from coablate.v1.text_pb2 import View
from coablate_filter.matching import matching_hits
from coablate_filter.targets.scan import Parts, Scan


class AuditedShard(NamedTuple):
    sentences: pa.Table
    trees: Trees
    joins: Joins
    parts: Parts | None = None


class FreshScan(NamedTuple):
    """The sentences that a fresh scan matches, and those that only the rule's `residual` does."""

    matching: Ids
    near: Ids


def scan_afresh(
    shard: AuditedShard, pairs: PairIndex, rule: Rule, view: View.ValueType
) -> FreshScan:
    hits = Scan(shard.sentences, pairs, parts=shard.parts).hits(shard.joins, view)
    matching, near = (
        {hit.id for hit in matching_hits(hits, rule, shard.trees, shard.sentences, residual)}
        for residual in (False, True)
    )
    return FreshScan(*(np.array(sorted(ids), np.int64) for ids in (matching, near - matching)))


def audit(shard_ids: Iterable[Ids], arms: Sequence[tuple[Arm, Ids]], fresh: FreshScan) -> int:
    """Check each arm's size, and that it matches in exactly the sentences listed beside it.

    Returns the first arm's residual: the sentences that the rule spares, although its `residual`
    function says that a model may still learn a pair from them.
    """
    # A place that is meant to stay empty is not missing.
    missing = np.array([arm.filled - len(arm.removed) for arm, _ in arms])
    for ids in shard_ids:
        main = (in_main_part(ids, arms[0][0].split)).sum()
        missing += [main - arm.has(ids).sum() for arm, _ in arms]
    for (arm, expected), shortfall in zip(arms, missing, strict=True):
        left = np.sort(fresh.matching[arm.has(fresh.matching)])
        if shortfall or not np.array_equal(left, np.sort(expected)):
            raise CoablateError(
                f"the audit failed: {len(left):,} sentences still match the rule where "
                f"{len(expected):,} should, and the arm is {shortfall:,} sentences short. "
                "No model was trained on it."
            )
    return int(arms[0][0].has(fresh.near).sum())
