"""Stores a treebank's own parts of speech. Few studies need them, so the step `read` does not."""

from collections import Counter
from itertools import islice

from coablate.data import tables
from coablate.errors import require
from coablate.store.artifacts import Recipe
from coablate.store.steps import Work
from coablate.v1.jobs_pb2 import Artifact
from coablate_flows.inputs.corpora.reading import CorpusReader
from coablate_flows.inputs.corpora.shards import own_layer
from coablate_flows.inputs.corpora.source import Source

_STEP_VERSION = 1


def parts_recipe(read: Artifact) -> Recipe:
    return Recipe("parts", _STEP_VERSION, {"read": read.key}, {})


def write_parts(source: Source, read: Artifact, work: Work) -> None:
    documents = CorpusReader(source, Counter()).documents()
    sentences = (each.annotation for document in documents for each in document.paragraphs)
    shards = own_layer(read, "sentences")
    for number, shard in enumerate(shards):
        ids = work.artifacts.read_table(shard, tables.SENTENCES, "id")["id"].to_pylist()
        rows = [
            (id_, own.parts)
            for id_, own in zip(ids, islice(sentences, len(ids)), strict=False)
            if own.parts and not tables.PARTS_OF_SPEECH.keys().isdisjoint(own.parts)
        ]
        work.save(f"parts/{number}", tables.from_rows(tables.PARTS, rows))
        work.counts.update(sentences=len(ids), tagged=len(rows))
        work.report_progress((number + 1) / len(shards))
    source.check_unchanged()
    # A sentence of nothing but punctuation has no tag that a term could be held to.
    require(
        2 * work.counts["tagged"] > work.counts["sentences"],
        "A term is held to a part of speech, but the corpus has no tags of Universal Dependencies "
        f"(the column UPOS of CoNLL-U) in {work.counts['sentences'] - work.counts['tagged']:,} of "
        f"its {work.counts['sentences']:,} sentences. Give the plain text, which `coablate corpus "
        "cat` prints, and it will be tagged.",
    )
