"""Plain text. A file is one document."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from coablate.text import normalize
from coablate_flows.corpora.document import Document
from coablate_flows.corpora.files import CorpusFile, read_lines


def read_text(file: CorpusFile, counts: Counter[str]) -> Iterator[Document]:
    """Each line is a paragraph or a sentence."""
    yield Document(file.name, "", filter(None, map(normalize, read_lines(file.path))))


def read_wrapped(file: CorpusFile, counts: Counter[str]) -> Iterator[Document]:
    """Lines break inside sentences, and a blank line ends a paragraph."""
    runs = groupby(map(normalize, read_lines(file.path)), key=bool)
    yield Document(file.name, "", (" ".join(lines) for filled, lines in runs if filled))


def looks_wrapped(lines: Sequence[str]) -> bool:
    """Whether short lines of punctuated prose often stop in mid-sentence."""
    lines = [line.strip() for line in lines]
    joints = [(first, second) for first, second in pairwise(lines) if first and second]
    broken = sum(
        40 < len(first) < 130 and (first[-1].isalpha() or first[-1] == ",") and second[0].islower()
        for first, second in joints
    )
    return broken >= 3 and broken > len(joints) / 3 and any(". " in line for line in lines)
