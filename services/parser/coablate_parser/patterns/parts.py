"""Finds where the named parts of each match lie, for an edit that rearranges them."""

import re
from collections.abc import Iterator, Sequence, Set
from itertools import islice, pairwise
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from coablate.data.analyses import AnalyzedWord
from coablate.errors import require
from coablate_parser.patterns.reading import PatternEntry, as_matched, straight
from coablate_parser.patterns.sequences import longest_matches, shares
from coablate_parser.patterns.trees import Tree, each_match

# Characters of a sentence, the end excluded.
Span = tuple[int, int]
# The first word of a stretch, and the word after it.
_Words = tuple[int, int]

# Each completes "A match was left as it is, because".
_APART = "other words stand between its parts"
_INSIDE_A_WORD = "it would cut a contraction"
_INSIDE_MARKS = "it would move only one of two brackets or quotation marks"

# A pattern of many free words can match in more ways than there is time for.
_MOST_MATCHES = 1000
# RE2 can put no later group into a replacement.
_LAST_GROUP = 9
_OF_A_REGEX = re.compile(
    r"\\Q.*?(?:\\E|$)|\\.|\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]])*\]|\((?:\?P?<(\w+)>|(?!\?))", re.DOTALL
)
# No corpus has it.
_MARK = "\0"
_ENDS_A_CLAUSE = re.compile(r"[.,;:!?…—–¿¡-]+")


class NamedMatch(NamedTuple):
    """A row of `tables.NAMED_PARTS`, without its sentence."""

    span: Span
    parts: tuple[Span, ...] = ()
    obstacle: str = ""


def sequence_matches(
    entry: PatternEntry,
    fitting: Sequence[int],
    wanted: Sequence[str],
    text: str,
    words: Sequence[AnalyzedWord],
) -> Iterator[NamedMatch]:
    for first, end in longest_matches(entry.repeats, fitting, len(words)):
        edges = shares(entry.repeats, fitting, len(words), first, end)
        parts: dict[str, _Words] = {}
        for name, (start, stop) in zip(entry.names, pairwise(edges), strict=True):
            parts[name] = parts.get(name, (start, stop))[0], stop
        yield _in_characters((first, end), [parts[name] for name in wanted], edges, text, words)


def tree_matches(
    entry: PatternEntry,
    fitting: Sequence[Set[int]],
    wanted: Sequence[str],
    text: str,
    words: Sequence[AnalyzedWord],
) -> Iterator[NamedMatch]:
    tree = Tree([word.head for word in words])
    for match in islice(each_match(entry.links or [], fitting, tree), _MOST_MATCHES):
        heads = [word for word, name in zip(match, entry.names, strict=True) if name]
        if len(set(heads)) < len(heads):
            continue
        members = _members(entry, match, tree, words)
        taken = sorted(word for of_part in members.values() for word in of_part)
        parts = {name: (of_part[0], of_part[-1] + 1) for name, of_part in members.items()}
        whole = taken[0], taken[-1] + 1
        lengths = sum(end - first for first, end in parts.values())
        if len(taken) == lengths == whole[1] - whole[0]:
            edges = [edge for part in parts.values() for edge in part]
            yield _in_characters(whole, [parts[name] for name in wanted], edges, text, words)
        else:
            yield NamedMatch(_span(whole, words), obstacle=_APART)


def _members(
    entry: PatternEntry, match: Sequence[int], tree: Tree, words: Sequence[AnalyzedWord]
) -> dict[str, list[int]]:
    """By a part's name, its word, or its phrase without the other parts."""
    heads = {word for word, name in zip(match, entry.names, strict=True) if name}
    members = {}
    for head, name, is_phrase in zip(match, entry.names, entry.phrases, strict=True):
        if is_phrase is None:
            is_phrase = not tree.ancestors[head].isdisjoint(match)
        if name and is_phrase:
            members[name] = _trimmed(tree.phrase(head, without=heads), head, words)
        elif name:
            members[name] = [head]
    return members


def _trimmed(phrase: list[int], head: int, words: Sequence[AnalyzedWord]) -> list[int]:
    """The phrase without the commas and stops at its ends, which a parser hangs anywhere."""
    inner = [n for n in phrase if n == head or not _ENDS_A_CLAUSE.fullmatch(words[n].form)]
    return [word for word in phrase if inner[0] <= word <= inner[-1]]


def _span(stretch: _Words, words: Sequence[AnalyzedWord]) -> Span:
    first, end = stretch
    return (words[first].start, words[end - 1].end) if first < end else (0, 0)


def _in_characters(
    whole: _Words,
    parts: Sequence[_Words],
    edges: Sequence[int],
    text: str,
    words: Sequence[AnalyzedWord],
) -> NamedMatch:
    """`edges` has the words at which any part begins or ends, whether or not it is wanted."""
    span, spans = _span(whole, words), tuple(_span(part, words) for part in parts)
    # As `de` and `el` do in "del".
    shares_letters = any(words[n].start < words[n - 1].end for n in edges if 0 < n < len(words))
    # A part may end before the `'s` of "Ann's", if that is dropped, but `'s` cannot move.
    cuts = [*span, *(start for start, _ in spans)]
    if shares_letters or any(_is_inside_a_word(text, cut) for cut in cuts):
        return NamedMatch(span, obstacle=_INSIDE_A_WORD)
    if len(spans) > 1 and not all(_is_balanced(text[start:end]) for start, end in spans):
        return NamedMatch(span, obstacle=_INSIDE_MARKS)
    return NamedMatch(span, spans)


def _is_inside_a_word(text: str, place: int) -> bool:
    after = straight(text[place : place + 2]).removeprefix("'")
    return text[:place][-1:].isalnum() and after[:1].isalnum()


def _is_balanced(text: str) -> bool:
    are_paired = all(
        text.count(left) == text.count(right) for left, right in ("()", "[]", "“”", "«»")
    )
    return are_paired and text.count('"') % 2 == 0


def group_names(expression: str) -> list[str]:
    """The name of each group of a regular expression, or "" for one that has none."""
    found = _OF_A_REGEX.finditer(expression)
    return [piece[1] or "" for piece in found if piece[0].startswith("(")]


def regex_matches(
    sentences: pa.Table, expression: str, wanted: Sequence[str]
) -> Iterator[tuple[int, NamedMatch]]:
    """Each match, after its sentence's id."""
    names, expression = group_names(expression), as_matched(expression)
    numbers = [names.index(name) + 1 for name in wanted]
    require(
        max(numbers, default=0) <= _LAST_GROUP,
        f"only the first {_LAST_GROUP} groups of a regex can be parts. Begin others with `(?:`.",
    )
    texts = pa.array(map(straight, sentences["text"].to_pylist()), pa.string())
    found = pa.table({"id": sentences["id"], "text": texts})
    found = found.filter(pc.match_substring_regex(texts, expression))
    groups = "".join(f"{_MARK}\\{number}" for number in [0, *numbers])
    marked = pc.replace_substring_regex(found["text"], expression, groups + _MARK)
    for id_, text in zip(found["id"].to_pylist(), marked.to_pylist(), strict=True):
        pieces, end, step = text.split(_MARK), 0, len(numbers) + 2
        for at in range(0, len(pieces) - 1, step):
            before, whole, *parts = pieces[at : at + step]
            start = end + len(before)
            end = start + len(whole)
            # RE2 gives a group's text and not its place, and any place with that text will do.
            places = (start + whole.index(part) for part in parts)
            spans = tuple((place, place + len(p)) for place, p in zip(places, parts, strict=True))
            if whole:
                yield id_, NamedMatch((start, end), spans)
