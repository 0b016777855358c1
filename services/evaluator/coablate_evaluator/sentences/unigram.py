"""A model that knows only how frequent words are."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from functools import cache

import numpy as np
import pyarrow as pa

from coablate.data import tables
from coablate.plugins import SentenceModel

_WORD = re.compile(r"\w+(?:'\w+)*")


def unigram_words(text: str) -> list[str]:
    return _WORD.findall(text.lower().replace("’", "'"))


def unigram_model(vocabulary: pa.Table, sentences: Iterable[str]) -> SentenceModel:
    """The baseline that scores a sentence by its words' frequencies.

    It ignores capitals and punctuation, and counts each word once more than it occurs.
    """
    counts: Counter[str] = Counter()
    for written, count in tables.to_rows(vocabulary):
        for word in unigram_words(written):
            counts[word] += count
    total = counts.total() + len(counts) + 1

    @cache
    def logs(written: str) -> list[float]:
        return [math.log((counts[word] + 1) / total) for word in unigram_words(written)]

    @cache
    def surprisal(written: str) -> float:
        return -math.fsum(logs(written)) / math.log(2)

    by_text = {text: text.split() for text in sentences}
    # `fsum` gives two orders of the same words the very same score.
    return SentenceModel(
        {
            text: math.fsum(log for written in words for log in logs(written))
            for text, words in by_text.items()
        },
        surprisals={text: np.array(list(map(surprisal, words))) for text, words in by_text.items()},
    )
