"""Searches an ablated corpus afresh, trusting neither the stored hits nor the overlay."""

from collections.abc import Iterable, Sequence

import pyarrow as pa

from coablate.arms import Arm, in_reserve
from coablate.errors import CoablateError
from coablate.v1.filter_pb2 import RULE_KIND_WINDOW, Rule
from coablate.v1.text_pb2 import TermPair
from coablate_filter.rules import Trees, matches
from coablate_filter.scan import Scan


def audit(
    shards: Iterable[tuple[pa.Table, Trees]], arm: Arm, pairs: Sequence[TermPair], rule: Rule
) -> tuple[int, int]:
    """The number of sentences trained on, and how many of them are residual.

    Any that the rule itself matches is a fault. The window rule counts spaCy's tokens, but
    word2vec sees words between spaces: pairs that are near only in those are its residual.
    """
    main = trained = unremoved = near_in_words = 0
    for sentences, trees in shards:
        ids = sentences["id"].to_numpy()
        chosen, _ = arm.select(ids)
        main += int((~in_reserve(ids, arm.split)).sum())
        trained += int(chosen.sum())
        hits = Scan(sentences.filter(chosen), pairs).hits(pairs)
        unremoved += len(matches(hits, rule, trees))
        if rule.kind == RULE_KIND_WINDOW:
            near_in_words += len({hit.id for hit in hits if hit.words_apart <= rule.window})
    if unremoved or trained != main:
        raise CoablateError(
            f"the audit failed: {unremoved:,} sentences still match the rule, and {trained:,} "
            f"would be trained on in place of {main:,}. No model was trained on them."
        )
    return trained, near_in_words
