"""Picks the sentences that have the words which a pattern needs."""

from collections.abc import Sequence, Set

import numpy as np
import pyarrow as pa

from coablate.data.arms import Mask
from coablate.data.columns import Column
from coablate.v1.parser_pb2 import WordTest
from coablate_parser.patterns.reading import straight


def passing(sentences: pa.Table, tests: Sequence[WordTest], whole_tokens: bool) -> Mask:
    """Which sentences pass any of the tests.

    Without `whole_tokens`, a word may stand anywhere in the text, as for another tokeniser.
    """
    tokens = Column(sentences["tokens"])

    def having(words: Set[str]) -> Mask:
        words = set(map(straight, words))
        if not whole_tokens:
            texts = (straight(text).lower() for text in sentences["text"].to_pylist())
            return np.array([any(word in text for word in words) for text in texts], bool)
        joined = {word.replace(" ", "_") for word in words}
        so_far = np.cumsum(tokens.where(lambda token: straight(token).lower() in joined))
        found: Mask = np.diff(np.concatenate([[0], so_far])[tokens.offsets]) > 0
        return found

    passed = np.zeros(len(sentences), bool)
    for test in tests:
        passed |= np.all([having(set(need.words)) for need in test.needs], axis=0)
    return passed
