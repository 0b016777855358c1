"""A study's corpora and datasets, found, read and checked without any server."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from coablate.errors import InputError
from coablate.nlp.languages import get_language
from coablate_flows.inputs.corpora.files.finding import refuse_inside
from coablate_flows.inputs.corpora.reading import CorpusReader
from coablate_flows.inputs.corpora.source import Source
from coablate_flows.inputs.datasets.checking.other_spellings import with_spellings
from coablate_flows.inputs.datasets.kinds import LoadedDataset
from coablate_flows.inputs.datasets.loading import load_dataset
from coablate_flows.inputs.datasets.names.conflicts import sharing_a_text
from coablate_flows.inputs.language_models import files_of_model, folder_of
from coablate_flows.study.keys import Study
from coablate_flows.study.method import EVERY_TRAIT, Method
from coablate_flows.study.published_scores import PublishedScores, read_published

_LETTERS = re.compile(r"[^\W\d_]+")


@dataclass(frozen=True)
class Inputs:
    sources: dict[str, Source]
    datasets: dict[str, LoadedDataset]
    published: PublishedScores

    @classmethod
    def load(cls, study: Study) -> Self:
        files = [path for dataset in study.datasets.values() for path in dataset.local_paths()]
        for corpus in study.corpora.values():
            refuse_inside(corpus.path, [*files, *study.published.values(), *_edits_files(study)])
        if study.start:
            folder_of(study.start)
        sources = {name: Source.find(entry) for name, entry in study.corpora.items()}
        for name, source in sources.items():
            for edit in study.edits_on(name).values():
                edit.check(source)
        datasets = {
            name: load_dataset(entry, study.systems) for name, entry in study.datasets.items()
        }
        for language in sorted({entry.language for entry in study.datasets.values()}):
            datasets |= sharing_a_text(
                {name: datasets[name] for name in study.datasets_in(language)}
            )
        datasets = {
            name: as_matched(loaded, study.datasets[name].language, study)
            for name, loaded in datasets.items()
        }
        traits = {pair.trait for loaded in datasets.values() for pair in loaded.pairs}
        for unknown in sorted(study.second_order_words.keys() - traits - {EVERY_TRAIT}):
            raise InputError(
                f"`second_order_words` names {unknown!r}, which is a trait of no dataset. "
                "`coablate dataset show FILE` lists a file's traits."
            )
        return cls(sources, datasets, read_published(study))

    def files(self, study: Study) -> Iterator[Path]:
        """Every file of this machine that the study names."""
        yield from (path for dataset in study.datasets.values() for path in dataset.local_paths())
        yield from study.published.values()
        yield from _edits_files(study)
        if isinstance(study.start, Path):
            yield from files_of_model(study.start)
        for source in self.sources.values():
            places = (file.location for file in (*source.files, *source.pageviews))
            yield from (place for place in places if isinstance(place, Path))
            yield from filter(None, [source.corpus.metadata])

    def check_concepts_occur(self, study: Study) -> None:
        """Refuse an empty corpus, or a dataset of which no corpus could give a concept a vector.

        It stops reading at the first concept that is frequent enough, which mostly comes soon.
        """
        min_count = study.family.least_count(study.embedding.min_count)
        occurring: set[str] = set()
        refusals: dict[str, InputError] = {}
        for corpus, source in self.sources.items():
            edits = study.edits_on(corpus).values()
            added = {first for edit in edits for w in edit.words(source) for first in _words(w)}
            for name in study.datasets_in(source.corpus.language):
                concepts = [pair.concept for pair in self.datasets[name].pairs]
                # A term counts by its first letters, in any case, so this is an upper bound.
                beginnings = {next(_words(concept), "") for concept in concepts}
                # That fails for a term without letters, for aliases, and for a lemma's other forms.
                has_forms = self.datasets[name].names or study.view == "lemmas"
                cannot_tell = not min_count or "" in beginnings or has_forms or beginnings & added
                if cannot_tell or name in occurring:
                    next(_corpus_words(source), "")
                elif not _any_reaches(min_count, beginnings, _corpus_words(source)):
                    refusals.setdefault(name, no_concept(corpus, name, concepts[0], min_count))
                    continue
                occurring.add(name)
        for name, refusal in refusals.items():
            if name not in occurring:
                raise refusal


def as_matched(dataset: LoadedDataset, language: str, method: Method) -> LoadedDataset:
    """With those of its synonyms and other spellings that the method counts as mentions."""
    if not method.synonyms:
        dataset = replace(dataset, synonyms=[])
    return with_spellings(dataset, get_language(language)) if method.spellings else dataset


def _edits_files(study: Study) -> list[Path]:
    return [file for edit in study.edits.values() for file in edit.files]


def no_concept(corpus: str, dataset: str, example: str, min_count: int) -> InputError:
    return InputError(
        f"No concept of the dataset {dataset!r} (such as {example!r}) would be in the vocabulary: "
        f"none is trained on {min_count} times in the main part of the corpus {corpus!r}. Check "
        "the language, use a larger corpus, or lower `embedding.min_count`."
    )


def _words(text: str) -> Iterator[str]:
    return (word[0] for word in _LETTERS.finditer(unicodedata.normalize("NFKC", text).lower()))


def _corpus_words(source: Source) -> Iterator[str]:
    # Pageviews and a condition take long to apply, and can only make the corpus smaller.
    whole = replace(source.without_where(), pageviews=[])
    for document in CorpusReader(whole, Counter()).documents():
        for paragraph in document.paragraphs:
            yield from _words(paragraph.text)


def _any_reaches(count: int, wanted: set[str], words: Iterable[str]) -> bool:
    counts: Counter[str] = Counter()
    for word in filter(wanted.__contains__, words):
        counts[word] += 1
        if counts[word] >= count:
            return True
    return False
