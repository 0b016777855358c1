"""The edit `insert`: it puts a file's sentences into the corpus, each so many times."""

import os
import re
from collections import Counter
from typing import Annotated, ClassVar

import pyarrow.compute as pc
from pydantic import AfterValidator, Field

from coablate.data import tables
from coablate.data.arms import INSERTED, WITH
from coablate.errors import require
from coablate.nlp.words import word_form
from coablate.rpc.pair_sets import by_digest
from coablate.v1.filter_pb2 import InsertRequest
from coablate_flows.design.experiment import Contrast, Group, Treatment, Variant
from coablate_flows.inputs.corpora.reading import CorpusReader
from coablate_flows.inputs.corpora.recognition import AUTO, format_name
from coablate_flows.inputs.corpora.section import Corpus
from coablate_flows.inputs.corpora.source import Source
from coablate_flows.inputs.fields import ANY_CASE, DISTINCT, ONE_OR_MORE, SOME, InputPath
from coablate_flows.inputs.textfiles import codec_name
from coablate_flows.interventions.base import FilterWork, Grid, Setup, Telling
from coablate_flows.interventions.edit import Edit, EditedCorpus, Pipeline, PreparedEdit
from coablate_flows.interventions.removal import contrast_of
from coablate_flows.results.design import INSERTION

_WORD = re.compile(r"[^\W_]+")


def _above_zero(times: list[int]) -> list[int]:
    """The model with no copy is always trained, so a 0 asks for nothing more."""
    if not any(times):
        raise ValueError("should have a number above 0")
    return sorted(filter(None, times))


class Insertion(Edit):
    key: ClassVar[str] = "insert"
    verb: ClassVar[str] = "puts in"
    report_kind: ClassVar[str] = INSERTION
    own_arms: ClassVar[tuple[str, ...]] = (WITH, INSERTED)

    insert: InputPath
    times: Annotated[
        list[Annotated[int, Field(ge=0, le=1_000_000)]],
        ONE_OR_MORE,
        SOME,
        DISTINCT,
        AfterValidator(_above_zero),
    ] = [1]
    format: Annotated[str, ANY_CASE, AfterValidator(format_name)] = AUTO
    encoding: Annotated[str, AfterValidator(codec_name)] = "utf-8"

    @property
    def caution(self) -> str:
        return (
            "Inserted copies are identical, and every epoch trains on each. As many natural "
            "sentences would vary, and might teach more or less."
        )

    @property
    def phrase(self) -> str:
        return f"the sentences of {self.insert.name}"

    def method(self, name: str, telling: Telling) -> str:
        *fewer, most = self.times
        times = f"{', '.join(map(str, fewer))} and {most} times" if fewer else f"{most} times"
        nested = ", and more copies included the places of fewer" if fewer else ""
        said = [
            f"The edit {name} inserted each of {self.phrase} {'once' if most == 1 else times}. "
            "Every copy replaced a sentence of about its length that held no term of a dataset"
            f"{nested}.",
            telling.family.inserted_words,
            "Each seed's gain was taken against a model with no copy.",
        ]
        return " ".join(filter(None, said))

    def treatments(self, group: Group, grid: Grid) -> list[Treatment]:
        """The tables give the number of times in the column `dose`."""
        return [
            Treatment(
                group,
                ("once" if times == 1 else f"{times} times",),
                self.own_arms,
                Variant(group.intervention, float(times), INSERTED),
                settings={"times": times},
                has_own_with=True,
            )
            for times in self.times
        ]

    def contrasts(self, treatment: Treatment) -> list[Contrast]:
        return [contrast_of(treatment, INSERTED, WITH)]

    def work(self, treatment: Treatment, setup: Setup) -> FilterWork:
        times = treatment.settings["times"]
        return FilterWork(InsertRequest(times=times, min_count=setup.min_count))

    def prepare(self, corpus: EditedCorpus, pipeline: Pipeline) -> PreparedEdit:
        artifacts = corpus.runner.artifacts
        table = pipeline.as_trained(self.text(corpus.source)).select(tables.INSERTED.names)
        require(len(table), f"{self.insert} has no word to insert. Check the path.")
        words = set(pc.list_flatten(table["words"]).to_pylist())
        text = "\n".join(table["text"].to_pylist())
        concepts = {}
        for name, loaded, word_of, is_scored in pipeline.datasets:
            pairs = loaded.pairs + loaded.asked
            concepts[name] = {
                concept
                for concept in {pair.concept for pair in pairs}
                if loaded.is_taught_by(concept, text, word_of[concept] in words)
            }
            if is_scored and pairs and not concepts[name]:
                corpus.runner.notify(
                    f"{corpus.name}/{name}/{corpus.subject.removeprefix(f'{corpus.name}/')}",
                    "the inserted text has none of the dataset's concepts in the very form that is "
                    f"scored, such as {word_of[pairs[0].concept]!r}, so its curve is that of all "
                    "of them",
                    may_bias=True,
                )
        request = InsertRequest(
            shards=corpus.shards,
            dataset=by_digest(artifacts, pipeline.every_term()),
            sentences=artifacts.put_table(table),
        )
        return PreparedEdit(request, "", request.sentences, len(table), words, concepts)

    def text(self, source: Source) -> Source:
        """Its file, as a corpus in the language of the one that it goes into."""
        language = source.corpus.language
        return Source.find(
            Corpus(
                path=[self.insert], language=language, format=self.format, encoding=self.encoding
            )
        )

    def check(self, source: Source) -> None:
        require(
            os.path.exists(self.insert),  # noqa: PTH110 (Path.exists fails on a long text)
            f"{self.insert} does not exist. `insert` names a file, or in Python may be a list of "
            "texts.",
        )
        require(not self.insert.is_dir(), f"{self.insert} is a folder. Name a file to insert.")
        text = self.text(source)
        require(
            text.files[0].size and self.words(source),
            f"{self.insert} has no word to insert. Check the path.",
        )

    def words(self, source: Source) -> set[str]:
        """Roughly: they have not been through the tokeniser."""
        documents = CorpusReader(self.text(source), Counter()).documents()
        paragraphs = (paragraph for document in documents for paragraph in document.paragraphs)
        return {word for part in paragraphs for word in _WORD.findall(word_form(part.text))}
