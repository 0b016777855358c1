"""The edit `rewrite`: it rearranges the named parts of each match of a pattern."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Annotated, Any, ClassVar, NamedTuple

from pydantic import BeforeValidator

from coablate.data import tables
from coablate.data.text import MAX_PASSAGE_CHARACTERS, normalize
from coablate.errors import require
from coablate.v1.parser_pb2 import PartNames
from coablate_flows.interventions.capitals import (
    UsualCapitals,
    has_capital,
    opens_sentence,
    with_capital,
)
from coablate_flows.interventions.edit import EditedCorpus, NewText
from coablate_flows.interventions.pattern_search import search_pattern
from coablate_flows.interventions.rewriting import RewritingEdit
from coablate_flows.interventions.with_pattern import PatternEdit

_EXAMPLE = '"{verb} {theme} to {recipient}"'
_MAX_TEMPLATE, _MAX_SENTENCE = 1000, 10 * MAX_PASSAGE_CHARACTERS
# A doubled brace, a part's name in braces, or a brace that is neither.
_BRACES = re.compile(r"(\{\{|\}\})|\{ *([^{} ][^{}]*?) *\}|[{}]")
_OVERLAP = "it overlaps another match"


def _checked_template(given: Any) -> str:
    if not isinstance(given, str) or not 0 < len(normalize(given)) <= _MAX_TEMPLATE:
        raise ValueError(f"should be a short text in quotes, such as {_EXAMPLE}")
    if not all(braces.lastindex for braces in _BRACES.finditer(given)):
        raise ValueError(
            f"has a brace round no name. Write a part as in {_EXAMPLE}, and a plain brace twice"
        )
    return normalize(given)


def _names_in(template: str) -> list[str]:
    return list(dict.fromkeys(name for _, name in _BRACES.findall(template) if name))


class PartsOfMatch(NamedTuple):
    """The characters of a match, and those of each part that the template names."""

    start: int
    end: int
    parts: Sequence[Sequence[int]]


class Rearrangement:
    """One sentence with its matches rewritten.

    A match inside a part of another moves with that part, and is rewritten too. Of two that overlap
    in any other way, the earlier one counts, or the longer if they begin together.
    """

    def __init__(
        self, text: str, matches: Sequence[PartsOfMatch], template: str, capitals: UsualCapitals
    ) -> None:
        self._text, self._template, self._capitals = text, template, capitals
        self._matches = sorted(matches, key=lambda match: (match.start, -match.end))
        self._done: set[int] = set()
        rewritten = normalize(self._stretch(0, len(text), first=0))
        self.text = rewritten.upper() if text.isupper() else rewritten
        self.is_complete = len(self._done) == len(matches)

    def _stretch(self, start: int, end: int, first: int) -> str:
        """Some characters, rewritten by the matches from the number `first` on."""
        pieces = []
        for number, match in enumerate(self._matches[first:], first):
            if start <= match.start and match.end <= end:
                pieces += [self._text[start : match.start], self._filled(number)]
                start = match.end
        return "".join([*pieces, self._text[start:end]])

    def _filled(self, number: int) -> str:
        match, text = self._matches[number], self._text
        self._done.add(number)
        moves_capital = opens_sentence(text, match.start) and has_capital(text[match.start :])
        parts = {}
        for name, (start, end) in zip(_names_in(self._template), match.parts, strict=True):
            parts[name] = self._stretch(start, end, number + 1)
            if moves_capital and start == match.start:
                parts[name] = self._capitals.inside_a_sentence(parts[name])
        filled = _BRACES.sub(
            lambda braces: parts[braces[2]] if braces[2] else braces[0][0], self._template
        ).strip()
        require(
            len(filled) <= _MAX_SENTENCE,
            f"the rewriting makes {text[:60]!r} over {_MAX_SENTENCE:,} characters long. Repeat "
            "its parts less often.",
        )
        return with_capital(filled) if moves_capital else filled


class Rewrite(PatternEdit, RewritingEdit):
    key: ClassVar[str] = "rewrite"

    rewrite: Annotated[str, BeforeValidator(_checked_template)]

    @property
    def part_names(self) -> PartNames:
        return PartNames(names=_names_in(self.rewrite))

    @property
    def phrase(self) -> str:
        return f"{super().phrase} as “{self.rewrite}”"

    @property
    def caution(self) -> str:
        return (
            f"{super().caution} A pattern also misses some sentences with its construction, and "
            "garbles some without, the more so where it rests on a parser. Read rewrites.csv."
        )

    def new_texts(self, corpus: EditedCorpus) -> Iterator[NewText]:
        found = search_pattern(corpus, self.read(corpus.source), self.part_names)
        hint = found.hint or "Try it with `coablate find --pattern`."
        require(found.counts["matches"], f"no sentence matches the pattern. {hint}")
        if dropped := [name for name in found.part_names if name not in self.part_names.names]:
            corpus.notify(f"`rewrite` leaves out, and so deletes, the part {', '.join(dropped)}")
        artifacts, capitals = corpus.runner.artifacts, UsualCapitals(corpus)
        for sentences, digest in zip(found.tables(artifacts), found.parts, strict=True):
            matches, obstacles = defaultdict(list), {}
            for id_, (start, end), parts, obstacle in tables.to_rows(
                artifacts.read_table(digest, tables.NAMED_PARTS)
            ):
                if obstacle:
                    obstacles[id_] = obstacle
                else:
                    matches[id_].append(PartsOfMatch(start, end, parts))
            for id_, document, text in tables.to_rows(sentences.select(["id", "document", "text"])):
                new = Rearrangement(text, matches[id_], self.rewrite, capitals)
                obstacle = obstacles.get(id_, "" if new.is_complete else _OVERLAP)
                if new.text != text or obstacle:
                    yield NewText(id_, document, text, new.text, obstacle)
