"""Refuses a study in which no concept would get a vector. Most pass on their first shard."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from coablate import tables
from coablate.arms import in_reserve
from coablate.artifacts import Artifacts
from coablate.datasets import Pair
from coablate.errors import InputError
from coablate.text import vocabulary_word
from coablate.v1.text_pb2 import Split
from coablate.v1.trainer_pb2 import TrainingShard
from coablate.views import raw_view


@dataclass(frozen=True)
class VocabularyCheck:
    artifacts: Artifacts
    corpus: str
    dataset: str
    pairs: Sequence[Pair]
    min_count: int

    def before_tagging(self, text_shards: Iterable[str]) -> None:
        """By an upper bound: each concept's first word, in the whole corpus."""
        texts = (self.artifacts.read_table(each, tables.TEXT)["text"] for each in text_shards)
        first_words = {pair.concept.partition(" ")[0] for pair in self.pairs}
        self._require_one_of(first_words | self._words(), texts)

    def before_training(self, shards: Iterable[TrainingShard], split: Split) -> None:
        """Exactly, in the text of the `with` arm."""

        def texts() -> Iterator[pa.Array]:
            for shard in shards:
                table = self.artifacts.read_table(shard.sentences, tables.SENTENCES, "id", "text")
                main = table.filter(~in_reserve(table["id"].to_numpy(), split))
                joins = self.artifacts.read_optional(shard.joins, tables.JOINS)
                yield pa.array(raw_view(main, joins), pa.string())

        self._require_one_of(self._words(), texts())

    def _words(self) -> set[str]:
        return {vocabulary_word(pair.concept) for pair in self.pairs}

    def _require_one_of(self, wanted: Set[str], texts: Iterable[pa.Array]) -> None:
        counts: Counter[str] = Counter()
        for text in texts:
            words = pc.list_flatten(pc.split_pattern(text, " "))
            counts.update(words.filter(pc.is_in(words, pa.array(wanted))).to_pylist())
            if max(counts.values(), default=0) >= self.min_count:
                return
        raise InputError(
            f"No concept of the dataset {self.dataset!r} (such as {self.pairs[0].concept!r}) "
            f"would be in the vocabulary: none occurs {self.min_count} times, in lower case, in "
            f"the main part of the corpus {self.corpus!r}. Check the language, use a larger "
            "corpus, or lower `embedding.min_count`."
        )
