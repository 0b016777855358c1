"""Applies a rule to the scan's hits."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache

import numpy as np
import pyarrow as pa

import coablate_filter.rules  # noqa: F401 (registers the built-in rules)
from coablate.data import tables
from coablate.errors import SetupError, require
from coablate.plugins.registry import Chosen
from coablate.plugins.rules import RULES, Hit, HitContext, RulePlugin, Trees
from coablate.v1.filter_pb2 import Rule

_NO_SENTENCES = tables.SENTENCES.empty_table()


def choose_rule(rule: Rule) -> Chosen[RulePlugin]:
    chosen = RULES.requested(rule, "kind", "rule")
    require(rule.window >= 0, "rule.window must not be negative.")
    return chosen


def matching_hits(
    hits: Sequence[Hit],
    rule: Rule,
    trees: Trees,
    sentences: pa.Table,
    residual: bool = False,
) -> list[Hit]:
    """The hits that the rule counts or, with `residual`, that its function of that name does."""
    chosen = choose_rule(rule)
    function = chosen.plugin.residual if residual else chosen.plugin.function
    if function is None:
        return []

    # The hits will point to this function. If it pointed to them, the cycle would keep every
    # shard's sentences in memory until Python next looked for cycles.
    ids = sorted({hit.id for hit in hits})

    # Most rules never ask for a sentence's text or tokens.
    @cache
    def by_id() -> dict[int, tuple[str, Sequence[str]]]:
        table = sentences.select(["id", "text", "tokens"])
        table = table.filter(np.isin(table["id"].to_numpy(), ids))
        require(len(table) == len(ids), "hits belongs to another shard.")
        return {id_: (text, tuple(tokens)) for id_, text, tokens in tables.to_rows(table)}

    context = HitContext(chosen.plugin, trees, lambda id_: by_id()[id_])

    def counts(hit: Hit) -> bool:
        hit.context = context
        answer = chosen.call(function, hit)
        # A function that lacks its `return` would otherwise match nothing, silently.
        if not isinstance(answer, bool | np.bool_):
            raise SetupError(
                f"The rule {chosen.plugin.name} must return True or False, and it returned "
                f"{answer!r:.80}."
            )
        return bool(answer)

    return list(filter(counts, hits))


def matches(
    hits: Sequence[Hit],
    rule: Rule,
    trees: Trees,
    sentences: pa.Table = _NO_SENTENCES,
) -> dict[int, list[tuple[str, str]]]:
    """The pairs that meet under the rule, by sentence id."""
    found = defaultdict(set)
    for hit in matching_hits(hits, rule, trees, sentences):
        found[hit.id].add((hit.concept, hit.trait))
    return {id_: sorted(pairs) for id_, pairs in found.items()}
