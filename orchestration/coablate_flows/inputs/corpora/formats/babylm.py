"""The files of the BabyLM Challenge, each of which holds many transcripts, books or articles."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, groupby, islice
from pathlib import PurePosixPath

from coablate.plugins import Document, OpenFile, Paragraph, corpus_format
from coablate_flows.inputs.corpora.conversion.paragraphs import paragraphs_of
from coablate_flows.inputs.corpora.conversion.utterances import as_sentence
from coablate_flows.inputs.corpora.files.layouts import uncompressed_name
from coablate_flows.inputs.corpora.files.streams import Stream
from coablate_flows.inputs.corpora.recognition import first_lines
from coablate_flows.inputs.corpora.speakers import Speaker

_HEADER = re.compile(r"\s*= = = (.*\S) = = =\s*")
_UTTERANCE = re.compile(r"\*([^\s:]+):\s")
# Switchboard's two callers.
_CALLER = re.compile(r"[AB]:\t")
_PART = re.compile(r".*\.(train|dev|test)(\.txt)?")
_LINES_LOOKED_AT = 20
_COLLECTIONS = ("childes", "eng-")
_SOURCES = ("childes", "gutenberg", "simple_wiki", "switchboard")
# CHILDES names a transcript by its child's years, months and days.
_AGE = re.compile(r"(0[0-9]|1[0-7])(0[0-9]|1[01])([0-2][0-9]|3[01])[a-z]?")


def _is_babylm(file: OpenFile) -> bool:
    """Whether a file is one of BabyLM's.

    A sample may begin in the middle of a document, and then its name must say what it is.
    """
    lines = first_lines(file)
    name = uncompressed_name(file.name.rpartition("/")[2]).lower()
    if _HEADER.fullmatch(lines[0]):
        return True
    if not _PART.fullmatch(name) or lines[0].startswith(("@", "{")):
        return False
    has_marks = any(_HEADER.fullmatch(x) or _UTTERANCE.match(x) or _CALLER.match(x) for x in lines)
    return has_marks or name.partition(".")[0] in _SOURCES


@corpus_format("babylm", claims=_is_babylm)
def read_babylm(file: Stream) -> Iterator[Document]:
    """Each header `= = = TITLE = = =` begins a document. An utterance has no speaker's label."""
    for (number, title), entries in groupby(_under_headers(file), lambda entry: entry[0]):
        lines = (line for _, line in entries)
        fields = _fields_of_transcript(title) if title.endswith(".cha") else {}
        yield Document(f"{file.name}:{number}", title, _paragraphs(lines, title, file), fields)


def _under_headers(file: Stream) -> Iterator[tuple[tuple[int, str], str]]:
    """Each line of text, after the line's number and the title of the header above it."""
    header = 1, ""
    for number, line in enumerate(file.lines(), 1):
        if "= = =" in line and (found := _HEADER.fullmatch(line)):
            header = number, found[1]
        else:
            yield header, line


def _paragraphs(lines: Iterator[str], title: str, file: Stream) -> Iterable[Paragraph | str]:
    first = list(islice(lines, _LINES_LOOKED_AT))
    lines = chain(first, lines)
    if title.endswith(".cha") or any(map(_UTTERANCE.match, first)):
        return _utterances(lines, file)
    if any(map(_CALLER.match, first)):
        return (line[2:] if _CALLER.match(line) else line for line in lines)
    return paragraphs_of(lines, file)


def _utterances(lines: Iterable[str], file: Stream) -> Iterator[Paragraph]:
    for line in lines:
        if found := _UTTERANCE.match(line):
            yield from as_sentence(line[found.end() :], Speaker.usual(found[1].lower()), file)
        elif line.lstrip().startswith(("[", "]", "%", "@")):
            # What was done, such as `[points at the bowl]`.
            file.counts["dropped_dependent_tiers"] += 1
        elif line.strip():
            yield from as_sentence(line, Speaker.usual(""), file)


def _fields_of_transcript(title: str) -> dict[str, object]:
    """A transcript's fields, from a path such as childes/CHILDES_NA/Brown/Eve/010800.cha."""
    path, fields = PurePosixPath(title), dict[str, object]()
    folders = (name for name in path.parent.parts if not name.lower().startswith(_COLLECTIONS))
    if corpus := next(folders, ""):
        fields["corpus"] = corpus
    if age := _AGE.fullmatch(path.stem):
        fields["age_months"] = 12 * int(age[1]) + int(age[2])
    return fields
