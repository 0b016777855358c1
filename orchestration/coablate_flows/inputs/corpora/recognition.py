"""Finds a corpus format by its name, or by a file's content."""

from functools import cache

from coablate.errors import InputError
from coablate.plugins import OpenFile
from coablate.plugins.formats import FORMATS, Format
from coablate.plugins.loading import import_all
from coablate.plugins.registry import unknown_name
from coablate_flows.inputs.corpora import formats
from coablate_flows.inputs.corpora.files.layouts import uncompressed_name
from coablate_flows.inputs.corpora.unread import UNREAD

AUTO = "auto"
# The format of a file that no other recognises.
FALLBACK = "text"

_UNREAD_ENDINGS = (".csv", ".tsv", ".htm", ".html")
_UNREAD_MARKS = {
    b"PK\x03\x04": "an Office or EPUB file, or a zip archive inside another file",
    b"7z\xbc\xaf": "a 7z archive",
    b"%PDF-": "a PDF file",
    b"{\\rtf": "an RTF file",
    b"version https://git-lfs": "Git LFS's pointer to a file that was not downloaded",
}
_SAMPLE_LINES = 200
_SAMPLE_LINE_CHARACTERS = 1000


@cache
def _built_in() -> list[Format]:
    import_all(formats.__name__)
    built_in = (format for format in FORMATS.installed().values() if format.is_built_in)
    return sorted(built_in, key=lambda format: -format.priority)


def candidates(name: str) -> list[Format]:
    """The formats that may read a corpus. A built-in one may hand a file on to another."""
    built_in = _built_in()
    named = FORMATS.installed().get(name)
    return [named] if named and not named.is_built_in else built_in


def format_name(name: str) -> str:
    """Check a format's name. Raises ValueError unless it is `auto` or an installed format."""
    _built_in()
    if name not in (known := [AUTO, *FORMATS.installed()]):
        raise ValueError(unknown_name(Format.kind, known))
    return name


def first_lines(file: OpenFile) -> list[str]:
    """The beginnings of a file's first lines, stripped. The first is empty only if all are."""
    lines = file.head().lstrip().split("\n", _SAMPLE_LINES)[:_SAMPLE_LINES]
    return [line[:_SAMPLE_LINE_CHARACTERS].strip() for line in lines]


def recognize(file: OpenFile) -> Format:
    """The built-in format of a file. A lab's format is never tried."""
    beginning = file.content.peek(1)
    for format in _built_in():
        if beginning.startswith(format.first_bytes):
            return format
    for mark, kind in _UNREAD_MARKS.items():
        if beginning.startswith(mark):
            raise InputError(f"{file.where} is {kind}. Give the text itself, as a plain file.")
    for format in _built_in():
        if format.claims(file):
            return format
    sample = first_lines(file)
    for format in _built_in():
        if format.first_lines(sample):
            return format
    # A file whose beginning is damaged must still not pass for text.
    name = uncompressed_name(file.name).lower()
    for format in _built_in():
        if name.endswith(format.endings):
            return format
    if name.endswith(_UNREAD_ENDINGS):
        raise InputError(
            f"{file.where} looks like a table or a web page, which is not read. Convert it to "
            "plain text or JSON lines or, if it is plain text already, give the format `text`."
        )
    filled = list(filter(None, sample))
    for unread in UNREAD:
        if filled and unread.test(filled):
            raise InputError(
                f"{file.where} seems to be {unread.name}, which is not read as prose. "
                f"{unread.mend}. If it is plain text after all, give the format `text`."
            )
    return next(format for format in _built_in() if format.name == FALLBACK)
