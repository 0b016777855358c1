"""Vertical text, as the Corpus Workbench, Sketch Engine and TreeTagger have it: a token a line."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import groupby
from typing import NamedTuple

from coablate.data.text import normalize, unescape
from coablate.errors import InputError
from coablate.plugins import Document, OpenFile, Paragraph, corpus_format
from coablate_flows.inputs.corpora.conversion.tokens import SENTENCE_ENDS, detokenize
from coablate_flows.inputs.corpora.limits import MAX_MARKED_UP_BYTES
from coablate_flows.inputs.corpora.recognition import first_lines
from coablate_flows.inputs.corpora.unread import is_conll

_TAG = re.compile(r"<(?P<closes>/)?(?P<name>[A-Za-z_][\w:.-]*|[!?][^\s>]*)(?: [^\t]*|/)?>")
_ATTRIBUTE = re.compile(r"""([\w:.-]+)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]+))""")
_INLINE_ELEMENT = re.compile(r".</\w+>")
_GLUE = re.compile(r"^\s*<g ?/?>", re.MULTILINE)
_NAMED_COLUMNS = re.compile(r"<!-- #vrt positional-attributes: (.*)-->")
_DOCUMENTS = ("doc", "text", "document", "article")
_SENTENCES = ("s", "sentence", "sent")
_PARAGRAPHS = ("p", "paragraph", "head", "div", "u", "chapter", "item", "title", "caption")
# Where no tag ends a paragraph, one ends after so many tokens, at a sentence's end if it has any.
_ENOUGH_TOKENS, _MAX_TOKENS = 500, 100_000


class _Place(NamedTuple):
    """The document that a token is in. Two may have one id."""

    number: int
    id: str
    title: str
    attributes: tuple[tuple[str, str], ...] = ()


def _rows(lines: list[str]) -> list[list[str]]:
    """The cells of the lines that are no tags, parted by tabs or else by a like number of gaps."""
    tokens = [line for line in lines if line and not _TAG.fullmatch(line)]
    widths = Counter(len(line.split()) for line in tokens)
    by_spaces = not any("\t" in line for line in tokens) and any(
        width > 1 and count >= 0.8 * len(tokens) for width, count in widths.items()
    )
    return [line.split(None if by_spaces else "\t") for line in tokens]


def _word_column(lines: list[str]) -> int:
    """The column that is named `word`, or else the first that does not count the tokens."""
    for named in filter(None, map(_NAMED_COLUMNS.match, lines)):
        if "word" in (names := named[1].split()):
            return names.index("word")
    columns = zip(*_rows(lines)[:-1], strict=False)
    return next((n for n, cells in enumerate(columns) if not all(map(str.isdigit, cells))), 0)


def _is_vertical(lines: list[str]) -> bool:
    rows, column = _rows(lines), _word_column(lines)
    tags = {tag["name"].lower() for tag in map(_TAG.fullmatch, lines) if tag}
    if not rows or any(map(_INLINE_ELEMENT.search, lines)):
        return False
    if not tags and (column or is_conll(lines)):
        return False
    words = [row[column] for row in rows if len(row) > column]
    has_tabs = 2 * sum("\t" in line for line in lines) > len(rows)
    # Tags and columns vouch for a few tokens of several words, such as `New York`.
    if sum(" " not in word for word in words) < (0.75 if tags or has_tabs else 0.95) * len(rows):
        return False
    has_one_column = all(len(row) == 1 for row in rows)
    if (tags and has_tabs) or (has_one_column and not tags.isdisjoint(_SENTENCES)):
        return True
    # Otherwise only its full stops tell it from a list of words, or from short lines of prose.
    stops = sum(word in SENTENCE_ENDS for word in words)
    is_list = len(set(words)) == len(words) > 50
    return bool(tags or has_tabs or has_one_column) and 0 < stops <= len(rows) / 3 and not is_list


# Its first line may be WikiExtractor's `<doc>`, or the XML declaration of a dump.
@corpus_format("vertical", first_lines=_is_vertical, endings=(".vrt", ".vert"), priority=2)
def read_vertical(file: OpenFile) -> Iterator[Document]:
    """Each `<doc>` or `<text>` of vertical text is a document, and each `<s>` a sentence."""
    for place, group in groupby(_paragraphs(file), lambda placed: placed[0]):
        paragraphs = (paragraph for _, paragraph in group)
        yield Document(place.id, place.title, paragraphs, dict(place.attributes))


def _word_reader(file: OpenFile) -> Callable[[str, int], str]:
    sample = first_lines(file)
    column = _word_column(sample)
    by_spaces = not any("\t" in line for line in sample) and any(row[1:] for row in _rows(sample))

    def word(line: str, number: int) -> str:
        cells = line.split(None if by_spaces else "\t", column + 1)
        if len(cells) <= column:
            raise InputError(
                f"{file.where}, line {number} has no column {column + 1}, which holds the words "
                "of this vertical text. Mend it or, if it is cut short, get it again."
            )
        return unescape(cells[column].strip())

    return word


def _paragraphs(file: OpenFile) -> Iterator[tuple[_Place, Paragraph]]:
    word_of = _word_reader(file)
    # A file with glue tags says itself where no space stands.
    join = " ".join if _GLUE.search(file.head()) else detokenize
    closes_sentences = "</s" in file.head()
    place, is_new = _Place(0, file.name, ""), False
    tokens: list[str] = []
    sentence_line, is_glued = 0, False
    for number, whole in enumerate(file.lines(MAX_MARKED_UP_BYTES), 1):
        line = whole.strip().lstrip("\ufeff")
        tag = _TAG.fullmatch(line)
        name = tag["name"].lower() if tag else ""
        if line and not tag and not line.startswith("-DOCSTART-"):
            word = word_of(whole.lstrip("\ufeff"), number)
            tokens.append(tokens.pop() + word if is_glued and tokens else word)
            is_new = is_glued = False
            is_enough = not sentence_line and word in SENTENCE_ENDS and len(tokens) > _ENOUGH_TOKENS
            ends = is_enough or len(tokens) >= _MAX_TOKENS
        else:
            is_glued |= name == "g"
            ends = name in (*_DOCUMENTS, *_SENTENCES) or (
                not sentence_line and (not tag or name in _PARAGRAPHS)
            )
        if ends and tokens:
            yield place, Paragraph(join(tokens), is_sentence=bool(sentence_line))
            tokens = []
        if tag and name in _SENTENCES:
            sentence_line = 0 if tag["closes"] or line.endswith("/>") else number
        elif tag and name in _DOCUMENTS and not tag["closes"]:
            # `<text>` right inside `<doc>` is the same document.
            outer = place if is_new else _Place(number, f"{file.name}:{number}", "")
            place, is_new = _described(outer, line), True
        elif name in _DOCUMENTS:
            is_new = False
    if sentence_line and closes_sentences:
        raise InputError(
            f"{file.where}, line {sentence_line}: this sentence is never closed. The vertical "
            "text is cut short: get it again."
        )
    yield place, Paragraph(join(tokens))


def _described(place: _Place, tag: str) -> _Place:
    given = {
        name.lower(): normalize(unescape("".join(values)))
        for name, *values in _ATTRIBUTE.findall(tag)
    }
    id_ = given.get("id") or given.get("xml:id") or place.id
    others = ((name, value) for name, value in given.items() if name not in ("id", "xml:id"))
    return _Place(
        place.number, id_, given.get("title") or place.title, (*place.attributes, *others)
    )
