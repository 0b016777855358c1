"""Reads a whole corpus, document by document, and accounts for all that is left out."""

from collections import Counter
from collections.abc import Iterable, Iterator, Set
from contextlib import closing
from itertools import chain, islice, permutations
from typing import NamedTuple

from coablate.data.text import MAX_PASSAGE_CHARACTERS, normalize
from coablate.errors import InputError
from coablate.plugins import Document, Paragraph
from coablate.plugins.formats import Format
from coablate.plugins.registry import Chosen
from coablate_flows.inputs.corpora.duplicates import (
    NOTICE_SHARE,
    DuplicateCounter,
    DuplicateDropper,
)
from coablate_flows.inputs.corpora.files.finding import CorpusFile
from coablate_flows.inputs.corpora.files.streams import FileStreams, Stream
from coablate_flows.inputs.corpora.pageviews import check_beginnings, sum_views, title_key
from coablate_flows.inputs.corpora.source import Source
from coablate_flows.inputs.corpora.speakers import check_all_spoke, notice_of_speakers

# Text has no sentences if it runs on for so many characters for each mark that could end one.
_RUN_ON_CHARACTERS = 2000
_RUN_ON_NOTICE_SHARE = 0.05


def _cleaned(paragraphs: Iterable[Paragraph | str]) -> Iterator[Paragraph]:
    """A format's paragraphs, normalised and without the empty ones."""
    # One string would otherwise be read letter by letter.
    for given in paragraphs.splitlines() if isinstance(paragraphs, str) else paragraphs:
        text, is_sentence, annotation = (given, False, None) if isinstance(given, str) else given
        # An annotation's offsets count in the text as it is.
        if text := text if annotation else normalize(text):
            yield Paragraph(text, is_sentence, annotation)


class _FormatMet(NamedTuple):
    first_file: str
    stands_alone: str
    is_annotated: bool


class Choice(NamedTuple):
    """What decides whether a document is read. None takes every one."""

    # By title.
    views: Counter[str] | None
    # The ids of those that meet the corpus's `where`.
    documents: Set[str] | None


class Tally(NamedTuple):
    """What the reader of some of a corpus's files has noted, for the reader of the whole."""

    counts: Counter[str]
    formats: dict[str, _FormatMet]
    duplicates: DuplicateCounter
    characters: int
    run_on_characters: int
    beginnings: dict[bytes, tuple[str, str]]


class CorpusReader:
    """Reads a corpus. Its counts and notices are complete once every paragraph has been read."""

    def __init__(self, source: Source, counts: Counter[str], with_fields: bool = False) -> None:
        self._source = source
        self._with_fields = with_fields
        self._counts = counts
        self._formats: dict[str, _FormatMet] = {}
        # The notices of the corpus's `where`.
        self._of_where: list[str] = []
        drops = source.corpus.duplicates == "drop"
        self._duplicates = DuplicateDropper(counts) if drops else DuplicateCounter(counts)
        self._characters = self._run_on_characters = 0
        self.streams = FileStreams(source.files, counts, source.corpus)

    def documents(self) -> Iterator[Document]:
        """The documents that have any text, with their paragraphs as `Paragraph`s."""
        return chain.from_iterable(self.files())

    def files(self) -> Iterator[Iterator[Document]]:
        yield from self.part(self.choice())
        self.finish()

    def part(self, choice: Choice) -> Iterator[Iterator[Document]]:
        """The result of `files`, for a source that may have only some of a corpus's."""
        for stream in self.streams:
            self._counts["files"] += 1
            stream.with_fields = self._with_fields
            yield self._documents(stream, choice)

    def tally(self) -> Tally:
        assert isinstance(self._duplicates, DuplicateCounter)
        return Tally(
            self._counts,
            self._formats,
            self._duplicates,
            self._characters,
            self._run_on_characters,
            self.streams.beginnings,
        )

    def absorb(self, tally: Tally) -> None:
        """Take account of the next files, which another reader has read."""
        assert isinstance(self._duplicates, DuplicateCounter)
        for key, place in tally.beginnings.items():
            self.streams.note_beginning(key, place)
        for name, met in tally.formats.items():
            self._note_format(name, met)
        self._counts.update(tally.counts)
        self._duplicates.absorb(tally.duplicates)
        self._characters += tally.characters
        self._run_on_characters += tally.run_on_characters

    def finish(self) -> None:
        self._duplicates.finish()
        check_all_spoke(self._source.corpus.speakers, self._counts)
        if not self._counts["documents"]:
            raise self._empty()

    def check_beginnings(self) -> None:
        """Refuses what can be seen without reading far: each file's format, and the first text."""
        check_beginnings(FileStreams(self._source.pageviews, Counter()))
        for number, file in enumerate(
            found for found in self._source.files if not found.skipped_as
        ):
            with closing(iter(FileStreams([file], self._counts, self._source.corpus))) as streams:
                for stream in islice(streams, 1):
                    documents = self._format(stream)(stream)
                    for document in islice(documents, int(number == 0)):
                        if self._source.pageviews:
                            self._is_viewed(document, Counter(), stream.where)

    def notices(self) -> list[str]:
        counts, notices = self._counts, []
        if unwrapped := counts["unwrapped_documents"]:
            notices.append(
                f"lines break inside sentences in {unwrapped:,} of its documents, so they are "
                "joined, and a blank line ends a paragraph. If each line is a paragraph after all, "
                "give the format `text`"
            )
        if counts["dropped_gutenberg_lines"]:
            notices.append("Project Gutenberg's headers and licence are not read")
        if of_speakers := notice_of_speakers(self._source.corpus.speakers, counts):
            notices.append(of_speakers)
        if passed_over := counts["dropped_by_where"]:
            notices.append(f"`where` leaves out {passed_over:,} of its documents")
        notices += self._of_where
        if descriptive := counts["dropped_descriptive_files"]:
            notices.append(
                f"{descriptive} of the files, such as a README, describe it and are not read"
            )
        if self._source.pageviews:
            notices.append(self._views_summary())
        if len(self._formats) > 1:
            examples = (f"{name} ({met.first_file})" for name, met in self._formats.items())
            notices.append(f"its files differ in format, and all are read: {', '.join(examples)}")
        if any(met.is_annotated for met in self._formats.values()):
            notices.append("its own sentences, tokens, lemmas and trees are used, and no parser")
        if unknown := counts["words_without_lemma"]:
            notices.append(f"{unknown:,} words have no lemma, and each stands for its own")
        if collapsed := counts["collapsed_trees"]:
            notices.append(
                f"{collapsed:,} of its trees have spaCy's English labels, so their prepositions "
                "and copulas are collapsed, as with the parser `spacy`"
            )
        if foreign := counts["documents_in_other_languages"]:
            notices.append(
                f"{foreign:,} of its {counts['documents']:,} documents are marked as being in "
                "another language than the commonest, and all are read"
            )
        if self._run_on_characters > _RUN_ON_NOTICE_SHARE * self._characters:
            notices.append(
                f"{self._run_on_characters / self._characters:.0%} of its text has no sentences, "
                "only very long lines without punctuation. A line, or a piece of up to "
                f"{MAX_PASSAGE_CHARACTERS:,} characters, is matched and removed as one sentence, "
                "so use the window rule, or a copy of the corpus that has its punctuation"
            )
        repeats, checked = counts["duplicate_sentences"], counts["sentences_checked_for_duplicates"]
        if repeats and repeats / checked >= NOTICE_SHARE:
            notices.append(
                f"{repeats / checked:.0%} of its sentences are duplicates of earlier ones, so a "
                "dose can leave a removed sentence's twin, and the reserve can hold one. To keep "
                "one of each, give the corpus the key `duplicates: drop`, or the flag "
                "`--duplicates drop`"
            )
        return notices

    def _documents(self, stream: Stream, choice: Choice) -> Iterator[Document]:
        format = self._format(stream)
        for document in format(stream):
            if choice.documents is not None and str(document.id) not in choice.documents:
                self._counts["dropped_by_where"] += 1
                continue
            views = choice.views
            if views is not None and not self._is_viewed(document, views, stream.where):
                self._counts["dropped_few_views"] += 1
                continue
            cleaned = _cleaned(document.paragraphs)
            paragraphs = map(self._measured, self._duplicates.filter(cleaned))
            if first := next(paragraphs, None):
                self._counts["documents"] += 1
                fields = document.fields if self._with_fields else {}
                yield Document(str(document.id), document.title, chain([first], paragraphs), fields)
            else:
                self._counts["dropped_empty_documents"] += 1

    def _measured(self, paragraph: Paragraph) -> Paragraph:
        self._characters += (length := len(paragraph.text))
        if length > _RUN_ON_CHARACTERS:
            stops = sum(map(paragraph.text.count, ".!?…。"))
            if stops < length // _RUN_ON_CHARACTERS:
                self._run_on_characters += length
        return paragraph

    def _format(self, stream: Stream) -> Chosen[Format]:
        chosen = self._source.format_of(stream)
        if stream.content.peek(1):
            plugin = chosen.plugin
            met = _FormatMet(stream.where, plugin.stands_alone, plugin.is_annotated)
            self._note_format(plugin.name, met)
        return chosen

    def _note_format(self, name: str, met: _FormatMet) -> None:
        self._formats.setdefault(name, met)
        for one, other in permutations(self._formats.values(), 2):
            if one.stands_alone:
                raise InputError(
                    f"{one.first_file} is {one.stands_alone} and {other.first_file} is not, so "
                    "they cannot be one corpus. Name the files of one kind, as a glob does."
                )

    def choice(self) -> Choice:
        """What decides which documents are read.

        A condition is checked against every document's fields, so the files are read twice.
        """
        # The fields are collected by another reader.
        from coablate_flows.inputs.corpora.metadata import chosen_documents

        if not self._source.corpus.where:
            return Choice(self._views(), None)
        return Choice(self._views(), chosen_documents(self._source, self._of_where.append))

    def _views(self) -> Counter[str] | None:
        files, language = self._source.pageviews, self._source.corpus.language
        if not files:
            return None
        if views := sum_views(FileStreams(files, Counter()), language):
            return views
        raise InputError(
            f"There is no view of the domains `{language}` and `{language}.m` in {_named(files)}. "
            "Check the language, and that the pageviews are whole."
        )

    def _is_viewed(self, document: Document, views: Counter[str], where: str) -> bool:
        if not document.title:
            raise InputError(
                f"{where}: the document {document.id!r} has no title to look up in the pageviews. "
                "Use them with a Wikipedia corpus that has titles."
            )
        title = title_key(document.title)
        self._counts[
            "articles_in_pageviews" if title in views else "articles_not_in_pageviews"
        ] += 1
        return views[title] >= self._source.min_views

    def _views_summary(self) -> str:
        found = self._counts["articles_in_pageviews"]
        articles = found + self._counts["articles_not_in_pageviews"]
        return (
            f"{found:,} of {articles:,} articles were found in the pageviews, and "
            f"{articles - self._counts['dropped_few_views']:,} have at least "
            f"{self._source.min_views:,} views"
        )

    def _empty(self) -> InputError:
        where = _named(self._source.files)
        if self._counts["dropped_few_views"]:
            return InputError(
                f"The corpus is empty: in {where}, {self._views_summary()}. Give more pageviews, "
                "or lower `--min-views` or the corpus's key `min_views`."
            )
        return InputError(f"The corpus is empty: there is no text in {where}. Check the path.")


def _named(files: list[CorpusFile]) -> str:
    others = len(files) - 1
    return f"{files[0].location}" + (f" or its {others} other files" if others else "")
