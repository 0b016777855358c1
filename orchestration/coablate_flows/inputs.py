"""Checks a study's inputs, each as early as it can be."""

from collections import Counter
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from coablate import tables
from coablate.artifacts import Artifacts, file_digest
from coablate.datasets import Pair
from coablate.errors import InputError
from coablate.languages import get_language
from coablate.models import library_versions
from coablate.v1.jobs_pb2 import Artifact
from coablate.wordnet import wordnet_versions
from coablate_flows.corpora.shards import Source, text_shards
from coablate_flows.pairs import read_classes
from coablate_flows.study import Study
from coablate_flows.text_stages import check_installed


@dataclass(frozen=True)
class Inputs:
    sources: dict[str, Source]
    pairs: dict[str, list[Pair]]
    dataset_digests: dict[str, str]

    @classmethod
    def load(cls, study: Study) -> "Inputs":
        return cls(
            {name: Source.find(each.path, each.format) for name, each in study.corpora.items()},
            {name: read_classes(each.path) for name, each in study.datasets.items()},
            {name: file_digest(each.path) for name, each in study.datasets.items()},
        )


def check_all_installed(study: Study) -> None:
    library_versions("prefect", "gensim", "scikit-learn")
    for corpus in study.corpora.values():
        check_installed(corpus.language, study.parser_in_use)
        if "binary" in study.probes:
            wordnet_versions(get_language(corpus.language))


def check_some_concept_occurs(
    artifacts: Artifacts, corpus: str, read: Artifact, dataset: str, pairs: list[Pair], times: int
) -> None:
    """Refuse a hopeless study before any tagging. Most corpora pass on their first shard."""
    # The count of a term's first word is an upper bound on its own.
    first_words = pa.array({pair.concept.partition(" ")[0] for pair in pairs})
    counts: Counter[str] = Counter()
    for shard in text_shards(read):
        text = artifacts.read_table(shard, tables.TEXT, "text")["text"]
        words = pc.list_flatten(pc.split_pattern(text, " "))
        counts.update(words.filter(pc.is_in(words, first_words)).to_pylist())
        if max(counts.values(), default=0) >= times:
            return
    raise InputError(
        f"No concept of the dataset {dataset!r} (such as {pairs[0].concept!r}) would be in the "
        f"vocabulary: none occurs {times} times, in lower case, in the corpus {corpus!r}. Check "
        "the language, use a larger corpus, or lower `embedding.min_count`."
    )
