"""Reads and writes word vectors as ordinary files: GloVe's, word2vec's and fastText's."""

import math
import re
import unicodedata
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import IO, BinaryIO

import numpy as np
from numpy.typing import NDArray

from coablate.data.vectors import Vectors
from coablate.errors import InputError, require
from coablate_flows.inputs.listings import Listing
from coablate_flows.inputs.vectors.containers import open_vectors, refuse_other_kinds
from coablate_flows.inputs.vectors.fasttext import fasttext_rows, is_fasttext
from coablate_flows.inputs.vectors.keys import Keys, stripped

Vector = NDArray[np.float32]
# Where a row is, its word, and its numbers.
_Row = tuple[str, bytes, Vector]
# Takes a file's path, its numbered lines, and the length of its vectors.
_TextReader = Callable[[Path, Iterable[tuple[int, bytes]], int], Iterator[_Row]]
_NO_NUMBERS: Vector = np.empty(0, np.float32)

_MAX_DIMENSIONS = 100_000
_MAX_LINE_BYTES = 5_000_000
_MAX_WORD_BYTES = 10_000
_HEADER = re.compile(rb"\s*(\d{1,12})\s+(\d{1,12})\s*")
_CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0e-\x1f\x7f]")
_DECIMAL = re.compile(rb"[-+]?(\d*\.\d+(e[-+]?\d+)?|\d+e[-+]\d+|nan|inf)", re.IGNORECASE)
_FORMATS = "The formats are GloVe's text, word2vec's text and binary, and fastText's .vec and .bin"
_EXAMPLES = 3


def write_word2vec(
    file: BinaryIO, rows: Iterable[tuple[str, Vector]], shape: tuple[int, int], binary: bool
) -> None:
    file.write(b"%d %d\n" % shape)
    # Nine digits give every 32-bit number back exactly.
    template = b" ".join([b"%.9g"] * shape[1])
    for word, vector in rows:
        numbers = vector.astype("<f4").tobytes() if binary else template % tuple(vector.tolist())
        file.write(b"%s %s\n" % (word.encode(), numbers))


def read_vector_file(
    path: Path,
    wanted: Set[str],
    strip: Sequence[str] = (),
    notify: Callable[[str], None] = lambda notice: None,
) -> Vectors:
    """The vectors of the wanted words. Every row of the file is checked.

    `strip` has prefixes and suffixes of the file's keys. Of a word's keys, the one with the
    earliest of them counts.
    """
    keys = Keys(wanted, strip)
    # By word and rank: the key, its place and its vector.
    found: dict[str, dict[tuple[int, int], tuple[str, str, Vector]]] = {}
    blank = []
    rows = _rows(path, lambda key: bool(keys.look_up(_decode(key))), _text_rows)
    for place, spelling, vector in rows:
        if not spelling.strip():
            blank.append(place)
            continue
        if not math.isfinite(vector.sum()):
            raise InputError(f"{path}, {place}: a number is not finite. Mend or delete the row.")
        if match := keys.look_up(key := _decode(spelling)):
            word, rank = match
            _, earlier, other = found.setdefault(word, {}).setdefault(rank, (key, place, vector))
            if not np.array_equal(other, vector):
                raise InputError(
                    f"{path}, {place}: {word!r} has another vector in {earlier}. Delete one."
                )
    if advice := keys.advice(found.keys()):
        require(found, f"{path}: {advice}.")
        notify(advice)
    if blank:
        heading = "rows whose word is empty, a space or a line break are skipped"
        notify(Listing(heading, blank).brief(_EXAMPLES))
    chosen = {word: by_rank[min(by_rank)] for word, by_rank in found.items()}
    if several := sorted(chosen[word][0] for word, by_rank in found.items() if len(by_rank) > 1):
        heading = "where a word has several keys, the order of `strip` chose these"
        notify(Listing(heading, several).brief(_EXAMPLES))
    return {word: vector for word, (_, _, vector) in chosen.items()}


def words_of_file(path: Path, strip: Sequence[str] = ()) -> list[str]:
    """A file's words in its order, without the time that reading a text file's numbers takes.

    A word that has two rows under one key is left out.
    """
    keys = [_decode(key) for _, key, _ in _rows(path, lambda key: False, _text_keys)]
    repeated = {key for key, count in Counter(keys).items() if count > 1}
    words = (stripped(key, strip)[0] for key in keys if key not in repeated)
    return list(dict.fromkeys(words))


def _text_keys(path: Path, lines: Iterable[tuple[int, bytes]], dimensions: int) -> Iterator[_Row]:
    for number, line in lines:
        yield f"line {number}", line.split(None, 1)[0], _NO_NUMBERS


def _decode(key: bytes) -> str:
    # word2vec cuts long words in the middle of a character.
    return unicodedata.normalize("NFC", key.decode(errors="replace"))


def _rows(path: Path, is_wanted: Callable[[bytes], bool], read_text: _TextReader) -> Iterator[_Row]:
    with open_vectors(path) as file:
        start = file.read(300)
    if is_fasttext(start):
        with open_vectors(path) as file:
            yield from fasttext_rows(str(path), file, is_wanted)
    else:
        refuse_other_kinds(path, start)
        yield from _plain_rows(path, read_text)


def _plain_rows(path: Path, read_text: _TextReader) -> Iterator[_Row]:
    with open_vectors(path) as file:
        lines = _lines(path, file)
        first = next(lines, None)
        if first is None:
            raise InputError(f"{path} is empty. Check the path.")
        if not (header := _HEADER.fullmatch(first[1])):
            top = [first, *islice(lines, 20)]
            # A line that starts with a space may have no word.
            model = next((line for _, line in top if not line[:1].isspace()), first[1])
            yield from read_text(path, chain(top, lines), _count_numbers(model))
            return
        promised, dimensions = map(int, header.groups())
        if not 0 < dimensions <= _MAX_DIMENSIONS:
            raise InputError(f"{path}, line {first[0]}: use 1 to {_MAX_DIMENSIONS:,} dimensions.")
        start = file.read(min(_MAX_LINE_BYTES, 1000 + 50 * dimensions))
    first_row = start.lstrip().partition(b"\n")[0]
    binary = _count_numbers(first_row) < dimensions and _CONTROL_BYTE.search(start)
    with open_vectors(path) as file:
        lines = _lines(path, file)
        next(lines)
        found = 0
        for row in (
            _binary_rows(path, file, dimensions) if binary else read_text(path, lines, dimensions)
        ):
            found += 1
            yield row
    if found != promised:
        raise InputError(
            f"{path} has {found:,} rows, and its first line says {promised:,}. If it is cut short, "
            "get it again. If you cut it, correct that line."
        )


def _lines(path: Path, file: IO[bytes]) -> Iterator[tuple[int, bytes]]:
    for number, line in enumerate(iter(partial(file.readline, _MAX_LINE_BYTES + 1), b""), 1):
        if len(line) > _MAX_LINE_BYTES:
            raise InputError(
                f"{path}, line {number} is over {_MAX_LINE_BYTES:,} bytes. {_FORMATS}."
            )
        if (line := line.removeprefix(BOM_UTF8) if number == 1 else line).strip():
            yield number, line


def _count_numbers(line: bytes) -> int:
    """How many numbers end the line. Its first field is the word, even if that is a number."""
    fields = line.split()[1:]
    for count, field in enumerate(reversed(fields)):
        try:
            float(field)
        except ValueError:
            return count
    return len(fields)


def _text_rows(path: Path, lines: Iterable[tuple[int, bytes]], dimensions: int) -> Iterator[_Row]:
    for number, line in lines:
        # From the right, because GloVe has words with spaces, such as `. . .`.
        word, *numbers = line.strip().rsplit(None, dimensions)
        if line[:1].isspace() and len(numbers) == dimensions - 1:
            word, numbers = b"", [word, *numbers]
        try:
            vector = np.array(numbers, np.float32)
        except ValueError:
            vector = np.empty(0, np.float32)
        has_more = any(map(_DECIMAL.fullmatch, word.split()[1:]))
        if not dimensions or len(vector) != dimensions or has_more:
            count = f"{dimensions} " if dimensions else ""
            raise InputError(
                f"{path}, line {number} is not a word and {count}numbers, with spaces between "
                f"them. Mend or delete it. {_FORMATS}."
            )
        yield f"line {number}", word, vector


def _binary_rows(path: Path, file: IO[bytes], dimensions: int) -> Iterator[_Row]:
    size, buffer, start, number = 4 * dimensions, b"", 0, 0
    while True:
        if len(buffer) - start < _MAX_WORD_BYTES + size:
            buffer, start = buffer[start:] + file.read(_MAX_LINE_BYTES), 0
        space = buffer.find(b" ", start, start + _MAX_WORD_BYTES)
        number += 1
        if space < 0 and not buffer[start:].strip():
            return
        if space < 0 or space + 1 + size > len(buffer):
            raise InputError(f"{path}, row {number} is damaged or cut short. Get the file again.")
        if not buffer[start:space].strip():
            space = _end_of_blank_word(buffer, space, dimensions)
        vector = np.frombuffer(buffer, "<f4", dimensions, space + 1).copy()
        yield f"row {number}", buffer[start:space].lstrip(b"\n"), vector
        start = space + 1 + size


def _end_of_blank_word(buffer: bytes, first_space: int, dimensions: int) -> int:
    """The space before the vector. The word may have spaces, and so may the vector's first bytes.

    Numbers that are read from the wrong byte on are mostly huge or tiny.
    """

    def ordinary_numbers(space: int) -> int:
        sizes = np.abs(np.frombuffer(buffer, "<f4", dimensions, space + 1))
        return int(np.count_nonzero((sizes == 0) | ((sizes > 1e-6) & (sizes < 1e3))))

    last = min(first_space + _MAX_WORD_BYTES, len(buffer) - 4 * dimensions)
    run = buffer[first_space:last]
    run = run[: len(run) - len(run.lstrip())]
    spaces = [first_space + place for place, byte in enumerate(run) if byte == ord(" ")]
    return max(reversed(spaces), key=ordinary_numbers)
