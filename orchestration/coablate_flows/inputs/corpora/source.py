"""A corpus with its files found, and the recipe for reading it."""

import hashlib
from collections import Counter
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from coablate.errors import CoablateError, require
from coablate.libraries import library_versions
from coablate.plugins.formats import FORMATS, Format
from coablate.plugins.registry import Chosen
from coablate.store.artifacts import Recipe
from coablate.v1.plugins_pb2 import DescribePluginResponse
from coablate_flows.inputs.corpora.files.compression import naming_damage
from coablate_flows.inputs.corpora.files.finding import (
    CorpusFile,
    changed,
    find_files,
    refuse_inside,
)
from coablate_flows.inputs.corpora.files.locations import Location
from coablate_flows.inputs.corpora.files.metadata_table import MetadataTable, read_metadata_table
from coablate_flows.inputs.corpora.files.streams import FileStreams, Stream
from coablate_flows.inputs.corpora.recognition import AUTO, candidates, recognize
from coablate_flows.inputs.corpora.section import Corpus

# Raise it whenever the same files would give other text. For one format, raise that one's version.
_STEP_VERSION = 6
_PAPERS_MIN_VIEWS = 10


@dataclass(frozen=True)
class Source:
    corpus: Corpus
    files: list[CorpusFile]
    pageviews: list[CorpusFile]
    metadata: MetadataTable | None = None

    @classmethod
    def find(cls, corpus: Corpus) -> "Source":
        files, pageviews = find_files(corpus.path), find_files(corpus.pageviews)
        local = (file.location for file in pageviews if isinstance(file.location, Path))
        refuse_inside(corpus.path, local)
        if not corpus.metadata:
            return cls(corpus, files, pageviews)
        table, place = read_metadata_table(corpus.metadata), corpus.metadata.resolve()
        # The table is often kept in the folder of the texts that it describes.
        texts = [file for file in files if _resolved(file) != place]
        require(texts, f"The corpus has no file but its metadata, {place}. Check the path.")
        return cls(corpus, texts, pageviews, table)

    @property
    def min_views(self) -> int:
        return _PAPERS_MIN_VIEWS if self.corpus.min_views is None else self.corpus.min_views

    @cached_property
    def _named_format(self) -> Chosen[Format] | None:
        name = self.corpus.format
        return None if name == AUTO else FORMATS.choose(name, self.corpus.options, "options")

    def format_of(self, stream: Stream) -> Chosen[Format]:
        """The format that the corpus names, or else the one that the file is recognised as."""
        return self._named_format or Chosen(format := recognize(stream), format.options())

    @property
    def lab_format(self) -> DescribePluginResponse | None:
        """For the report: the format's description, if the corpus names one of a lab's own."""
        named = self._named_format
        return named.describe() if named and not named.plugin.is_built_in else None

    @property
    def cited_format(self) -> DescribePluginResponse | None:
        """For the report: the description of its first file's format, if that names a work."""
        # The files may be gone when a long study ends, which must not cost it its results.
        with suppress(CoablateError, OSError):
            if self._first_format and (about := self._first_format.describe()).citations:
                return about
        return None

    @property
    def is_annotated(self) -> bool:
        """Whether it brings sentences, lemmas and trees, by its first file. No mixture is read."""
        return bool(self._first_format and self._first_format.plugin.is_annotated)

    @cached_property
    def _first_format(self) -> Chosen[Format] | None:
        if self._named_format:
            return self._named_format
        with closing(iter(FileStreams(self.files, Counter(), self.corpus))) as streams:
            filled = (stream for stream in streams if stream.content.peek(1))
            return next(map(self.format_of, filled), None)

    def parser(self, chosen: str | None) -> str | None:
        """The parser that must be installed: none for a corpus that has trees of its own."""
        return None if chosen is None or self.is_annotated else chosen

    @cached_property
    def digests(self) -> list[dict[str, str]]:
        """The name and SHA-256 of each file that is read."""
        return [
            {"name": file.name, "sha256": _digest(file), **role}
            for files, role in [(self.files, {}), (self.pageviews, {"role": "pageviews"})]
            for file in files
            if not file.skipped_as
        ]

    def without_where(self) -> "Source":
        return replace(self, corpus=self.corpus.model_copy(update={"where": {}}))

    def check_unchanged(self) -> None:
        """Refuse a file on disk that is no longer the one that `digests` describes."""
        files = [file for file in (*self.files, *self.pageviews) if not file.skipped_as]
        for file, recorded in zip(files, self.digests, strict=True):
            file.check_unchanged()
            # A writer can keep a file's size and time. A bucket checks each read by itself.
            if isinstance(file.location, Path) and _digest(file) != recorded["sha256"]:
                raise changed(file.location)

    def recipe(self, shard_words: int) -> Recipe:
        inputs = {
            "files": self.digests,
            "skipped": [file.name for file in self.files if file.skipped_as],
            **self.corpus.model_dump(include={"format", "encoding", "text_field", "duplicates"}),
            "speakers": sorted(set(self.corpus.speakers)),
            "views": [self.corpus.language, self.min_views] if self.pageviews else None,
            "shard_words": shard_words,
        }
        if self.corpus.where:
            inputs["where"] = [self.corpus.where, self.metadata and self.metadata.sha256]
        if self._named_format and (options := self._named_format.options.model_dump(mode="json")):
            inputs["options"] = options
        versions = dict(library_versions("mwparserfromhell", "pyspellchecker", "warcio"))
        for format in candidates(self.corpus.format):
            versions |= format.versions()
        return Recipe("read", _STEP_VERSION, inputs, versions)


def _resolved(file: CorpusFile) -> Location:
    return file.location.resolve() if isinstance(file.location, Path) else file.location


def _digest(file: CorpusFile) -> str:
    with naming_damage(file.location), file.open() as stored:
        return hashlib.file_digest(stored, "sha256").hexdigest()
