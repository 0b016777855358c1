"""A model that knows only how frequent words are."""

import math
import re
from collections import Counter
from collections.abc import Iterable

import pyarrow as pa

from coablate.data import tables
from coablate.plugins import SentenceModel

_WORD = re.compile(r"\w+(?:'\w+)*")


def _words(text: str) -> list[str]:
    return _WORD.findall(text.lower().replace("’", "'"))


def unigram_model(vocabulary: pa.Table, sentences: Iterable[str]) -> SentenceModel:
    """The baseline that scores a sentence by its words' frequencies.

    It ignores capitals and punctuation, and counts each word once more than it occurs.
    """
    counts: Counter[str] = Counter()
    for written, count in tables.to_rows(vocabulary):
        for word in _words(written):
            counts[word] += count
    total = counts.total() + len(counts) + 1
    # `fsum` gives two orders of the same words the very same score.
    return SentenceModel(
        {
            text: math.fsum(math.log((counts[word] + 1) / total) for word in _words(text))
            for text in sentences
        }
    )
