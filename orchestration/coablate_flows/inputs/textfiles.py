"""Decodes text in the encoding that was stated, and reads small files. Nothing is guessed."""

import codecs
import re
from collections.abc import Iterator
from contextlib import contextmanager
from io import IncrementalNewlineDecoder
from pathlib import Path
from typing import IO

from coablate.caller import argument, file_place
from coablate.errors import InputError

MAX_BYTES = 20_000_000

# UTF-32's mark begins with UTF-16's.
_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
# Python's codecs that are no file's encoding, and that would rewrite or drop plain text.
_ESCAPES = ("idna", "punycode", "raw-unicode-escape", "undefined", "unicode-escape", "utf-7")
_NUL = re.compile("\0")
# Latin-1 takes any bytes, and makes these of Windows's and the Mac's letters.
_NUL_OR_UNASSIGNED = re.compile("[\0\x80-\x9f]")
# A corpus from the web may hold these, but no typed text does.
_CONTROL = re.compile("[\0-\x08\x0e-\x19\x1b\x80-\x9f]")
_WIDE = ("utf-16", "utf-32")


@contextmanager
def stated_with(flag: str) -> Iterator[None]:
    """Make errors name this flag in place of `--encoding`."""
    try:
        yield
    except InputError as error:
        raise InputError(str(error).replace("--encoding", flag)) from None


def codec_name(encoding: str) -> str:
    """Python's name for an encoding of text. Raises ValueError if there is none."""
    try:
        name = codecs.lookup(encoding.strip()).name
        if name not in _ESCAPES and "a".encode(name):
            return name.removesuffix("-sig")
    except (LookupError, ValueError):
        pass
    raise ValueError("should be an encoding, such as utf-8, utf-16, cp1252 or mac-roman")


def read_small_bytes(path: Path, limit: int = MAX_BYTES) -> bytes:
    try:
        with path.open("rb") as file:
            return small_content(path, file, limit)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None


def small_content(path: Path, file: IO[bytes], limit: int = MAX_BYTES) -> bytes:
    content = file.read(limit + 1)
    if len(content) > limit:
        raise InputError(
            f"{file_place(path)} is over the limit of {limit / 10**6:g} MB. Check the path."
        )
    return content


def read_small_text(path: Path, encoding: str = "utf-8", limit: int = MAX_BYTES) -> str:
    """The text without a byte order mark, and with `\\n` at the ends of its lines."""
    return decode(read_small_bytes(path, limit), encoding, path)


def codec_of_file(encoding: str, beginning: bytes) -> str:
    try:
        codec = codec_name(encoding)
    except ValueError as error:
        raise InputError(f"{argument('encoding')} is {encoding!r}, but {error}.") from None
    # Without a mark, these are little-endian, as Windows writes them.
    if codec in _WIDE and not beginning.startswith(tuple(_MARKS)):
        return f"{codec}-le"
    return codec


def decode(content: bytes, encoding: str, path: Path, quotes_corpus: bool = False) -> str:
    """A file that `quotes_corpus` may hold whatever control characters a corpus may."""
    codec = codec_of_file(encoding, content)
    decoder = Decoder(path, codec, "" if quotes_corpus else encoding)
    text = decoder.decode(content) + decoder.decode(b"")
    # Read with the wrong width or byte order, a file is one line of foreign letters.
    if codec.startswith(_WIDE) and not text.isascii() and not re.search("[\n,;:\t]", text):
        raise decoder.not_text(1)
    return text


class Decoder:
    """An incremental decoder that refuses bytes in another encoding, and ends lines with `\\n`.

    For a typed file, `typed_as` is the encoding as its user spelt it. A corpus has none.
    """

    def __init__(self, where: object, codec: str, typed_as: str = "") -> None:
        self._where, self._codec, self._name = where, codec, (typed_as or codec).upper()
        self._decoder = codecs.getincrementaldecoder(codec)()
        self._line_ends = IncrementalNewlineDecoder(None, translate=True)
        in_corpus = _NUL if codec.startswith("utf") else _NUL_OR_UNASSIGNED
        self._forbidden = _CONTROL if typed_as else in_corpus
        key = "or, for a study's dataset, the key" if typed_as else "or the corpus's key"
        self._how_to_state = f"with `--encoding` {key} `encoding`"
        self._may_be_utf8 = codec != "utf-8"
        self._line = 1
        self._at_start = True

    def decode(self, block: bytes) -> str:
        """The text of the next block. An empty block ends the text."""
        if actual := self._other_encoding(block):
            raise InputError(
                f"{self._where} is {actual.upper()} text, not {self._name}. State {actual} "
                f"{self._how_to_state}."
            )
        try:
            text = self._line_ends.decode(self._decoder.decode(block, not block), not block)
        except UnicodeError as error:
            good = error.object[: error.start] if isinstance(error, UnicodeDecodeError) else b""
            before = self._line_ends.decode(good.decode(self._codec, "replace"), True)
            raise self.not_text(self._line + before.count("\n")) from None
        if forbidden := self._forbidden.search(text):
            raise self.not_text(self._line + text.count("\n", 0, forbidden.start()))
        self._line += text.count("\n")
        at_start, self._at_start = self._at_start, False
        return text.removeprefix("\ufeff") if at_start else text

    def _other_encoding(self, block: bytes) -> str | None:
        """The encoding that the bytes prove, if it is another. Most codecs would take any bytes."""
        for mark, marked in _MARKS.items():
            if self._at_start and block.startswith(mark):
                family = marked.removesuffix("-le").removesuffix("-be")
                self._may_be_utf8 = False
                return None if self._codec in (marked, family) else family
        if not self._may_be_utf8:
            return None
        # Hardly any other text is valid UTF-8. A block may end inside a character.
        try:
            text, length = codecs.utf_8_decode(block)
        except UnicodeDecodeError:
            text, length = "", 0
        self._may_be_utf8 = length == len(block) and "\0" not in text
        # ASCII reads the same in all but the wide encodings, in which a line's end has a NUL byte.
        differs = text and (not text.isascii() or self._codec.startswith(_WIDE))
        return "utf-8" if differs and "\0" not in text else None

    def not_text(self, line: int) -> InputError:
        return InputError(
            f"{self._where}, line {line} is not {self._name} text: it is binary, cut short, or in "
            "another encoding. If it is a text file, save it as UTF-8, or state its encoding "
            f"(such as cp1252, mac-roman or utf-16-le) {self._how_to_state}."
        )
