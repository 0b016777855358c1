"""Stores a treebank's own tags and trees. Few studies need them, so the step `read` does not."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice

from coablate.data import tables
from coablate.data.analyses import analyses_table
from coablate.errors import require
from coablate.plugins import Annotation
from coablate.store.artifacts import Recipe
from coablate.store.steps import Work
from coablate.v1.jobs_pb2 import Artifact
from coablate_flows.inputs.corpora.reading import CorpusReader
from coablate_flows.inputs.corpora.shards import own_layer
from coablate_flows.inputs.corpora.source import Source

_STEP_VERSION = 1


def layer_recipe(layer: str, read: Artifact) -> Recipe:
    return Recipe(layer, _STEP_VERSION, {"read": read.key}, {})


def _by_shard(source: Source, read: Artifact, work: Work) -> Iterator[list[tuple[int, Annotation]]]:
    documents = CorpusReader(source, Counter()).documents()
    sentences = (sentence.annotation for document in documents for sentence in document.paragraphs)
    shards = own_layer(read, "sentences")
    for done, shard in enumerate(shards, 1):
        ids = work.artifacts.read_table(shard, tables.SENTENCES, "id")["id"].to_pylist()
        work.counts.update(sentences=len(ids))
        yield list(zip(ids, islice(sentences, len(ids)), strict=False))
        work.report_progress(done / len(shards))
    source.check_unchanged()


def write_analyses(source: Source, read: Artifact, work: Work) -> None:
    for number, sentences in enumerate(_by_shard(source, read, work)):
        words = [(id_, annotation.words or []) for id_, annotation in sentences]
        require(
            all(annotation.words is not None for _, annotation in sentences),
            "The corpus's format does not give its words' tags, so a pattern can read only their "
            "forms. Give the corpus as CoNLL-U, or as plain text.",
        )
        work.save(f"analyses/{number}", analyses_table(words))


def write_parts(source: Source, read: Artifact, work: Work) -> None:
    for number, sentences in enumerate(_by_shard(source, read, work)):
        rows = [
            (id_, annotation.parts)
            for id_, annotation in sentences
            if annotation.parts and not tables.PARTS_OF_SPEECH.keys().isdisjoint(annotation.parts)
        ]
        work.save(f"parts/{number}", tables.from_rows(tables.PARTS, rows))
        work.counts.update(tagged=len(rows))
    # A sentence of nothing but punctuation has no tag that a term could be held to.
    require(
        2 * work.counts["tagged"] > work.counts["sentences"],
        "A term is held to a part of speech, but the corpus has no tags of Universal Dependencies "
        f"(the column UPOS of CoNLL-U) in {work.counts['sentences'] - work.counts['tagged']:,} of "
        f"its {work.counts['sentences']:,} sentences. Give the plain text, which `coablate corpus "
        "cat` prints, and it will be tagged.",
    )
