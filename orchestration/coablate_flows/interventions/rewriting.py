"""The edits that give sentences a new text, each in its own place."""

import json
import tempfile
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import ClassVar

import pyarrow as pa

from coablate.data import tables
from coablate.data.arms import REWRITTEN, WITH
from coablate.errors import require
from coablate.v1.filter_pb2 import RewriteRequest
from coablate_flows.design.experiment import Contrast, Group, Treatment, Variant
from coablate_flows.inputs.corpora.section import Corpus
from coablate_flows.inputs.corpora.source import Source
from coablate_flows.interventions.base import FilterWork, Grid, Setup, Telling
from coablate_flows.interventions.edit import Edit, EditedCorpus, Pipeline, PreparedEdit
from coablate_flows.interventions.removal import contrast_of


class RewritingEdit(Edit):
    """An edit that rewrites sentences. A subclass says how, in `rewrite`."""

    verb: ClassVar[str] = "rewrites"
    report_kind: ClassVar[str] = "rewriting"
    own_arms: ClassVar[tuple[str, ...]] = (WITH, REWRITTEN)

    @property
    def caution(self) -> str:
        return (
            "A rewriting has no placebo. An effect shows that rewriting these sentences matters, "
            "and not that it matters more than doing the same to any others."
        )

    @abstractmethod
    def rewrite(self, corpus: EditedCorpus) -> Mapping[int, str]:
        """By id, the new text of each sentence that changes, those of the reserve included."""

    def check(self, source: Source) -> None:
        require(
            not source.is_annotated,
            "An edit cannot rewrite a corpus that brings its own tokens and lemmas, since the new "
            "texts would get spaCy's, and the arms would differ in that too. Give the plain text, "
            "which `coablate corpus cat` prints.",
        )

    def treatments(self, group: Group, grid: Grid) -> list[Treatment]:
        variant = Variant(group.intervention, replacement=REWRITTEN)
        return [Treatment(group, (), self.own_arms, variant)]

    def contrasts(self, treatment: Treatment) -> list[Contrast]:
        return [contrast_of(treatment, WITH, REWRITTEN)]

    def work(self, treatment: Treatment, setup: Setup) -> FilterWork:
        return FilterWork(RewriteRequest())

    def prepare(self, corpus: EditedCorpus, pipeline: Pipeline) -> PreparedEdit:
        texts, artifacts = self.rewrite(corpus), corpus.runner.artifacts
        require(texts, "the edit changes no sentence of the corpus.")
        table = _as_trained(texts, corpus.source.corpus.language, pipeline)
        request = RewriteRequest(shards=corpus.shards, sentences=artifacts.put_table(table))
        selected = artifacts.put_table(table.select(tables.SELECTION.names))
        return PreparedEdit(request, selected, request.sentences, len(table))

    def method(self, name: str, telling: Telling) -> str:
        return f"The edit {name} rewrote {self.phrase}. Each kept its place in the training order."


def _as_trained(texts: Mapping[int, str], language: str, pipeline: Pipeline) -> pa.Table:
    """As `tables.REWRITTEN`. A new text stays one sentence, even where it reads as several."""
    lengths: dict[int, int] = defaultdict(int)
    words: dict[int, list[str]] = defaultdict(list)
    if records := [json.dumps({"id": str(n), "text": text}) for n, text in texts.items() if text]:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "rewritten.jsonl")
            path.write_text("\n".join(records), "utf-8")
            source = Source.find(Corpus(path=[path], language=language, format="jsonl"))
            parts = pipeline.as_trained(source).select(["document", "length", "words"])
        for document, length, part_words in tables.to_rows(parts):
            lengths[int(document)] += length
            words[int(document)] += part_words
    rows = ((n, texts[n], lengths[n], words[n]) for n in sorted(texts))
    return tables.from_rows(tables.REWRITTEN, rows)
