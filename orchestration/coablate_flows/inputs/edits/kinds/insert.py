"""The edit `insert`: it puts a file's sentences into the corpus, each so many times."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from typing import Annotated, ClassVar

import pyarrow.compute as pc
from google.protobuf.message import Message
from pydantic import AfterValidator, Field

from coablate.data.arms import INSERTED, WITH
from coablate.errors import require
from coablate.nlp.words import word_form
from coablate.rpc.pair_sets import by_digest
from coablate.v1.filter_pb2 import InsertRequest
from coablate_flows.inputs.corpora.reading import CorpusReader
from coablate_flows.inputs.corpora.recognition import AUTO, format_name
from coablate_flows.inputs.corpora.section import Corpus
from coablate_flows.inputs.corpora.source import Source
from coablate_flows.inputs.edits.base import Edit, EditedCorpus, Pipeline, PreparedEdit
from coablate_flows.inputs.fields import ANY_CASE, DISTINCT, ONE_OR_MORE, SOME, InputPath
from coablate_flows.inputs.textfiles import codec_name

_WORD = re.compile(r"[^\W_]+")


def _above_zero(times: list[int]) -> list[int]:
    """The model with no copy is always trained, so a 0 asks for nothing more."""
    if not any(times):
        raise ValueError("should have a number above 0")
    return sorted(filter(None, times))


def _has_term(text: str, term: str) -> bool:
    return bool(re.search(rf"(?<!\w){re.escape(term)}(?!\w)", text))


class Insertion(Edit):
    key: ClassVar[str] = "insert"
    verb: ClassVar[str] = "inserts"
    caution: ClassVar[str] = (
        "Inserted copies are identical, and every epoch trains on each. As many natural sentences "
        "would vary, and might teach more or less."
    )
    own_arms: ClassVar[tuple[str, ...]] = (WITH, INSERTED)
    own_contrasts: ClassVar[dict[str, tuple[str, str]]] = {f"{INSERTED}-{WITH}": (INSERTED, WITH)}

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
    def phrase(self) -> str:
        return f"the sentences of {self.insert.name}"

    def method(self, name: str, for_language_models: bool) -> str:
        *fewer, most = self.times
        times = f"{', '.join(map(str, fewer))} and {most} times" if fewer else f"{most} times"
        nested = ", and more copies included the places of fewer" if fewer else ""
        vectors = " The inserted words had vectors whatever their counts, even with no copy."
        return (
            f"The edit {name} inserted each of {self.phrase} {'once' if most == 1 else times}. "
            "Every copy replaced a sentence of about its length that held no term of a dataset"
            f"{nested}.{'' if for_language_models else vectors} Each seed's gain was taken against "
            "a model with no copy."
        )

    def variants(
        self, doses: Sequence[float], replacements: Sequence[str]
    ) -> list[tuple[float, str]]:
        return [(float(times), INSERTED) for times in self.times]

    def request(self, dose: float, replacement: str, placebo: bool, min_count: int) -> Message:
        return InsertRequest(times=int(dose), min_count=min_count)

    def prepare(self, corpus: EditedCorpus, pipeline: Pipeline) -> PreparedEdit:
        table, artifacts = pipeline.as_trained(self.text(corpus.source)), corpus.runner.artifacts
        require(len(table), f"{self.insert} has no word to insert. Check the path.")
        words = set(pc.list_flatten(table["words"]).to_pylist())
        text = "\n".join(table["text"].to_pylist()).lower()
        concepts = {}
        for name, loaded, own, is_scored in pipeline.datasets:
            pairs = loaded.pairs + loaded.asked
            # A language model learns of a concept from `Wugs` and `wugs.` too.
            concepts[name] = {
                concept
                for concept in {pair.concept for pair in pairs}
                if (_has_term(text, concept) if loaded.reads_sentences else own[concept] in words)
            }
            if is_scored and pairs and not concepts[name]:
                corpus.runner.notify(
                    f"{corpus.name}/{name}/{corpus.subject.removeprefix(f'{corpus.name}/')}",
                    "the inserted text has none of the dataset's concepts in the very form that is "
                    f"scored, such as {own[pairs[0].concept]!r}, so its curve is that of all of "
                    "them",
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
        return {word for each in paragraphs for word in _WORD.findall(word_form(each.text))}
