"""A corpus's key `words`: which documents each seed draws."""

from collections.abc import Mapping
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from coablate.data.arms import Ids, Mask, Purpose, random_ranks
from coablate.data.reasons import FEW_DOCUMENTS, ONE_SEED, SAME_DRAW, USED_WHOLE
from coablate.v1.text_pb2 import Split

# With fewer documents to a seed, two seeds' draws are too often alike.
_LEAST_DOCUMENTS = 10


class DocumentSizes(NamedTuple):
    """A corpus as stretches of passages, each of one document, which may have several."""

    # By stretch, its first passage, with the end of the last stretch after them all.
    bounds: Ids
    # By stretch, the number of its document.
    owners: Ids
    # By document, its words, and its first passage, which stands for it in every draw.
    words: Ids
    firsts: Ids

    @classmethod
    def of(cls, stretches: pa.Table) -> "DocumentSizes":
        """From each stretch's `document`, and its numbers of `passages` and of `words`."""
        bounds = np.concatenate([[0], np.cumsum(stretches["passages"].to_numpy())])
        owners = stretches["document"].combine_chunks().dictionary_encode().indices.to_numpy()
        words = np.bincount(owners, stretches["words"].to_numpy()).astype(np.int64)
        return cls(bounds, owners, words, bounds[np.unique(owners, return_index=True)[1]])

    def draw(self, most_words: int, split: Split) -> Mask:
        """By document: whether it still fits when its turn comes, in the split's random order."""
        waiting = np.argsort(random_ranks(self.firsts, split, Purpose.DOCUMENTS))
        is_drawn, room = np.zeros(len(waiting), bool), most_words
        while len(waiting := waiting[self.words[waiting] <= room]):
            fitting = np.cumsum(self.words[waiting]).searchsorted(room, "right")
            is_drawn[waiting[:fitting]] = True
            room -= int(self.words[waiting[:fitting]].sum())
            waiting = waiting[fitting:]
        return is_drawn

    def passages(self, is_drawn: Mask) -> list[int]:
        """Some documents, as a split's `drawn` names them."""
        changes = np.diff(is_drawn[self.owners], prepend=False, append=False)
        numbers: list[int] = self.bounds[changes].tolist()
        return numbers


@dataclass(frozen=True)
class Draws:
    """The part of one corpus that each seed uses. Without `words`, that is all of it."""

    # By seed: its split, which names the documents, and their words.
    splits: Mapping[int, Split]
    words: Mapping[int, int]
    # The words of the documents that could be drawn.
    available: int
    # By seed. It is empty if the corpus is used whole.
    documents: Mapping[int, int]

    @property
    def is_whole(self) -> bool:
        return not self.documents

    @property
    def size(self) -> int:
        """A seed's words, on average."""
        return round(fmean(self.words.values()))

    @property
    def hidden_luck(self) -> str:
        """Why the seeds do not show the luck of the corpus's documents, or "" if they do."""
        first, *others = self.splits.values()
        if self.is_whole or self.size >= self.available:
            return USED_WHOLE
        if not others:
            return ONE_SEED
        if fmean(self.documents.values()) < _LEAST_DOCUMENTS:
            return FEW_DOCUMENTS
        return SAME_DRAW if all(other.drawn == first.drawn for other in others) else ""

    @property
    def share(self) -> float:
        """The share that each seed draws anew. It is 0 if the seeds do not show any luck."""
        return 0 if self.hidden_luck else self.size / self.available
