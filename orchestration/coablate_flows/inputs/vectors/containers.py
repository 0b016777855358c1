"""Opens a file of vectors, which may be compressed or zipped, and refuses other kinds of file."""

import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from coablate.errors import InputError, require
from coablate_flows.inputs.corpora.files.compression import decompress, naming_damage
from coablate_flows.inputs.listings import Listing

_NO_VECTORS = re.compile(
    r"(^|/)(\.[^./]|__MACOSX/|(readme|licen[cs]e|copying|notice|citation)[^/]*$)"
    r"|(/|\.(json|md|pdf|html?|ya?ml)|thumbs\.db|desktop\.ini)$",
    re.IGNORECASE,
)
_PICKLE = re.compile(rb"\x80[\x02-\x05]|\(dp\d\n|ccopy_reg\n|\}q[\x00\x01]")
_AS_TEXT = "Save its words and vectors as text, with a word and its numbers on each line"
_UNREAD = {
    rb"(?s).{257}ustar[\0 ]": ("a tar archive", "Unpack it, and give the file of vectors"),
    rb"7z\xbc\xaf|Rar!\x1a": ("a 7z or RAR archive", "Unpack it, and give the file of vectors"),
    rb"\x89HDF": ("an HDF5 file", _AS_TEXT),
    rb"SQLite format 3\0": ("an SQLite database, such as Magnitude's", _AS_TEXT),
    rb"\xff\xfe|\xfe\xff": ("text in UTF-16", "Save it as UTF-8"),
}
_IMPORT = "from gensim.models import KeyedVectors as K"
_SAVE_ROWS = "k = K(len(rows[0])); k.add_vectors(words, rows); k.save_word2vec_format({out!r})"


@contextmanager
def open_vectors(path: Path) -> Iterator[IO[bytes]]:
    with naming_damage(path), path.open("rb") as stored:
        is_zip = stored.read(4) in (b"PK\x03\x04", b"PK\x05\x06")
    if not is_zip:
        with naming_damage(path), path.open("rb") as stored:
            yield decompress(stored, str(path))
        return
    try:
        with naming_damage(path), zipfile.ZipFile(path) as archive:
            name = _only_vectors(path, archive.namelist())
            with archive.open(name) as member:
                yield decompress(member, f"{path}/{name}")
    # The last is for a password, or a kind of compression that Python lacks.
    except (zipfile.BadZipFile, RuntimeError) as error:
        raise InputError(
            f"Cannot read {path}: {error}. Unpack it yourself or, if it is damaged, get it again."
        ) from None


def _only_vectors(path: Path, names: list[str]) -> str:
    require(
        not any(name.endswith("/data.pkl") for name in names),
        f"{path} is a pickle of PyTorch's, which is never opened, because a pickle can run any "
        "code. Save its matrix with numpy.save, and give that file to learn how to convert it.",
    )
    files = [name for name in names if not _NO_VECTORS.search(name)]
    require(files, f"{path} holds no file of vectors. Check the path.")
    if len(files) > 1:
        listed = Listing(f"{path} holds several files", files).brief(6)
        raise InputError(f"{listed}. Unpack it, and give the one that you want.")
    return files[0]


def refuse_other_kinds(path: Path, start: bytes) -> None:
    for mark, (kind, mend) in _UNREAD.items():
        require(not re.match(mark, start), f"{path} is {kind}, which is not read. {mend}.")
    _refuse_python_objects(path, start)


def _refuse_python_objects(path: Path, start: bytes) -> None:
    """Name a pickle or a NumPy array by its first bytes, with the line that converts it."""
    if start.startswith(b"\x93NUMPY"):
        problem = (
            "a NumPy array, which has no words. If gensim saved it beside a .kv or .model file, "
            "give that file. Otherwise list its rows' words in words.txt, one a line, and"
        )
        line = (
            "import numpy; rows = numpy.load({file!r}); "
            "words = open('words.txt', encoding='utf-8').read().splitlines(); " + _SAVE_ROWS
        )
    elif _PICKLE.match(start):
        problem = "a pickle, which is never opened, because a pickle can run any code. If you trust"
        if b"gensim" in start:
            problem = f"gensim's own format, {problem} it,"
            line = "m = K.load({file!r}); getattr(m, 'wv', m).save_word2vec_format({out!r})"
        else:
            problem += " it, and it holds a dictionary of words and vectors,"
            line = (
                "import pickle; d = pickle.load(open({file!r}, 'rb')); "
                "words, rows = list(d), list(d.values()); " + _SAVE_ROWS
            )
    else:
        return
    with path.open("rb") as stored:
        is_packed = stored.read(len(start)) != start
    file, out = ("UNPACKED" if is_packed else str(path)), f"{path.name}.vec"
    verb, steps = ("holds", "unpack it and run") if is_packed else ("is", "run")
    raise InputError(
        f"{path} {verb} {problem} {steps} this line of Python. Then give {out}.\n"
        f"{_IMPORT}; {line.format(file=file, out=out)}"
    )
