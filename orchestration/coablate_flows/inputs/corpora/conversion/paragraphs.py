"""Makes paragraphs of a text's lines, which may break inside sentences."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby, islice, pairwise

from coablate.data.text import normalize
from coablate_flows.inputs.corpora.conversion.gutenberg import without_boilerplate
from coablate_flows.inputs.corpora.conversion.hyphenation import SOFT_HYPHEN, rejoin_words
from coablate_flows.inputs.corpora.files.streams import Stream
from coablate_flows.inputs.corpora.limits import MAX_DOCUMENT_BYTES, too_long

# A table of contents may come first, so a text is judged in parts, and by its first few together.
_PART_LINES, _FIRST_PARTS = 200, 10
_PART_CHARACTERS = 100_000
_WIDTHS = range(30, 130)
# Not the point of `Mr.`, `Mrs.` or an initial.
_STOP = r"[.!?](?<!\b[A-Z]\.)(?<!\b[A-Z][a-z]\.)(?<!\b[Mm]rs\.)(?<!\b[md]r\.)(?<!\bProf\.)"
_SENTENCE_END = re.compile(rf"{_STOP}[\"'”’»)_]*(?: |$)")
_INNER_END = re.compile(rf"{_STOP}[\"'”’»)_]* ")
# Wrapped text without blank lines is cut at the end of a sentence, once it is so long.
_LONG_PARAGRAPH_BYTES = 1_000_000


def paragraphs_of(lines: Iterable[str], file: Stream) -> Iterator[str]:
    """Each line, or if they are wrapped, each run of lines between two blank ones."""
    lines = without_boilerplate(lines, file.counts)
    if file.joins_lines is False:
        return lines
    parts = _single_spaced(_parts(lines))
    if file.joins_lines:
        return _joined(chain.from_iterable(parts), file)
    return _joined_where_wrapped(parts, file)


def _single_spaced(parts: Iterable[list[str]]) -> Iterator[list[str]]:
    """The parts, without the blank line that double spacing puts after each wrapped one."""
    last, is_doubled = "", False
    for part in parts:
        neighbours = list(pairwise([last, *part]))
        last = part[-1]
        if any(before.strip() and line.strip() for before, line in neighbours):
            is_doubled = False
        else:
            single = [line for before, line in neighbours if not before.strip()]
            goes_on = is_doubled and max(map(len, part)) < _WIDTHS.stop
            is_doubled = goes_on or _looks_wrapped(single)
        yield single if is_doubled else part


def _joined_where_wrapped(parts: Iterator[list[str]], file: Stream) -> Iterator[str]:
    first = list(islice(parts, _FIRST_PARTS))
    wrapped = sum(len(part) for part in first if _looks_wrapped(part))
    if 3 * wrapped > sum(map(len, first)):
        file.counts["unwrapped_documents"] += 1
        yield from _joined(chain.from_iterable(chain(first, parts)), file)
        return
    # As in many files that were joined into one, of which only some were wrapped.
    is_counted = False
    for is_wrapped, run in groupby(chain(first, parts), _looks_wrapped):
        if is_wrapped and not is_counted:
            file.counts["unwrapped_documents"] += 1
            is_counted = True
        of_run = chain.from_iterable(run)
        yield from _joined(of_run, file) if is_wrapped else of_run


def _parts(lines: Iterable[str]) -> Iterator[list[str]]:
    part, size = [], 0
    for line in lines:
        part.append(line)
        size += len(line)
        if len(part) == _PART_LINES or size > _PART_CHARACTERS:
            yield part
            part, size = [], 0
    if part:
        yield part


def _looks_wrapped(part: Sequence[str]) -> bool:
    """Whether lines of punctuated prose, all of about one width, often stop in mid-sentence."""
    lines = list(map(str.strip, part))
    joints = [(first, second) for first, second in pairwise(lines) if first and second]
    if not joints:
        return False
    # Of the lines that do not end a paragraph, nine in ten are no longer than this.
    width = sorted(len(first) for first, _ in joints)[len(joints) * 9 // 10]
    # Lines of verse break inside sentences too, but the paragraphs round them are far longer.
    unwrapped = sum(len(line) for line in lines if len(line) > 1.5 * width)
    if width not in _WIDTHS or 10 * unwrapped > sum(map(len, lines)):
        return False
    unfinished = [
        (first, second)
        for first, second in joints
        if len(first) > 0.6 * width and (first[-1].isalnum() or first[-1] in f",-{SOFT_HYPHEN}")
    ]
    # German's lines often begin with a capital. They are full, and sentences end inside them.
    full = sum(len(first) + len(second.split()[0]) >= 0.95 * width for first, second in unfinished)
    is_filled = full >= 3 and 3 * full > 2 * len(joints)
    if (
        is_filled
        and 5 * sum(bool(_INNER_END.search(line)) for line in lines) > len(joints)
        and any(line.endswith((".", "!", "?")) for line in lines)
    ):
        return True
    broken = [first for first, second in unfinished if second[0].islower()]
    if 3 * len(broken) <= len(joints):
        return False
    if len(broken) >= 3 and any(map(_INNER_END.search, lines)):
        return True
    # A few lines prove less, so the text must also begin and end as written prose does.
    filled = list(filter(None, lines))
    ends = sum(bool(_SENTENCE_END.search(line)) for line in filled)
    return not filled[0][0].islower() and 5 * ends >= len(filled)


def _joined(lines: Iterable[str], file: Stream) -> Iterator[str]:
    # In bytes, because one emoji makes a string four times as large.
    held = bytearray()
    for written in chain(lines, [""]):
        if line := normalize(written):
            ending = SOFT_HYPHEN if written.rstrip().endswith(SOFT_HYPHEN) else ""
            held += f"{line}{ending}\n".encode()
        if len(held) > MAX_DOCUMENT_BYTES:
            mend = "Give the format `text`"
            raise too_long(file.where, "a paragraph", MAX_DOCUMENT_BYTES, mend)
        is_long = len(held) > _LONG_PARAGRAPH_BYTES and line.endswith((".", "!", "?"))
        if held and (is_long or not line):
            yield rejoin_words(held.decode())
            held.clear()
