"""The formulas in which a SyntaxGym suite states its predictions.

`(5;%hard%) > (5;%easy%)` predicts that region 5 is more surprising in the condition `hard` than in
`easy`. A formula is parsed into plain data, and no part of it is ever run as code.
"""

import re
from collections.abc import Callable, Iterator
from functools import reduce
from typing import NamedTuple

import numpy as np

from coablate.data.vectors import Matrix

MAX_FORMULA_LENGTH = 2000
# The number that stands for `*`, which is the sum of all the regions.
ALL_REGIONS = 0
# In bits. Two surprisals are equal if they are this near.
EQUAL_WITHIN = 0.001
_MAX_DEPTH = 30
_TOKEN = re.compile(
    r"\s*(?:\(\s*(?P<region>[0-9]{1,9}|\*)\s*;\s*%(?P<condition>[^%]+)%\s*\)"
    r"|(?P<number>[0-9]{1,9}(?:\.[0-9]*)?|\.[0-9]+)|(?P<sign>[-+<>=&|()\[\]]))"
)
_CLOSING = {"(": ")", "[": "]"}


class Region(NamedTuple):
    """A region of one condition's sentence."""

    condition: str
    number: int


class Sum(NamedTuple):
    """Some regions' surprisals, each with its sign, and a number."""

    regions: tuple[tuple[int, Region], ...] = ()
    constant: float = 0

    def plus(self, sign: int, other: "Sum") -> "Sum":
        added = tuple((sign * its_sign, region) for its_sign, region in other.regions)
        return Sum(self.regions + added, self.constant + sign * other.constant)


class Claim(NamedTuple):
    """That a sum is above 0 or, for an equality, that it is 0."""

    difference: Sum
    is_equality: bool


class Junction(NamedTuple):
    """That all of some formulas hold, or that one of them does."""

    parts: tuple["Formula", ...]
    needs_all: bool


Formula = Claim | Junction


def claims_of(formula: Formula) -> Iterator[Claim]:
    if isinstance(formula, Claim):
        yield formula
    else:
        for part in formula.parts:
            yield from claims_of(part)


def regions_of(formula: Formula) -> list[Region]:
    return [region for claim in claims_of(formula) for _, region in claim.difference.regions]


def margin(formula: Formula, surprisal: Callable[[Region], Matrix]) -> Matrix:
    """The bits by which a formula holds, or below 0, by which it fails.

    Under `&` the weakest part counts, and under `|` the strongest.
    """
    if isinstance(formula, Junction):
        margins = (margin(part, surprisal) for part in formula.parts)
        return reduce(np.minimum if formula.needs_all else np.maximum, margins)
    regions, constant = formula.difference
    total: Matrix = np.asarray(sum(sign * surprisal(region) for sign, region in regions) + constant)
    return EQUAL_WITHIN - np.abs(total) if formula.is_equality else total


def parse_formula(text: str) -> Formula:
    """Parse a formula. The text of a ValueError follows "the formula"."""
    if len(text) > MAX_FORMULA_LENGTH:
        raise ValueError(f"is over the limit of {MAX_FORMULA_LENGTH:,} characters")
    return _Parser(text.strip()).whole()


class _Parser:
    """Recursive descent. Sums bind first, then comparisons, and then `&` or `|`."""

    def __init__(self, text: str) -> None:
        self._text, self._place = text, 0

    def whole(self) -> Formula:
        formula = self._junction(0)
        if self._place < len(self._text):
            raise self._unexpected("its end")
        if isinstance(formula, Sum):
            raise ValueError("compares nothing: it needs <, > or =")
        if not all(claim.difference.regions for claim in claims_of(formula)):
            raise ValueError("has a comparison without a region, such as (3;%condition%)")
        return formula

    def _junction(self, depth: int) -> Formula | Sum:
        parts, signs = [self._comparison(depth)], set()
        while sign := self._take("&|"):
            signs.add(sign)
            parts.append(self._comparison(depth))
        if not signs:
            return parts[0]
        if len(signs) > 1:
            raise ValueError("mixes & and | without brackets that say which comes first")
        formulas = tuple(part for part in parts if not isinstance(part, Sum))
        if len(formulas) < len(parts):
            raise ValueError("has & or | beside a number, where a comparison should be")
        return Junction(formulas, needs_all="&" in signs)

    def _comparison(self, depth: int) -> Formula | Sum:
        left = self._sum(depth)
        if not (sign := self._take("<>=")):
            return left
        first, second = _as_sum(left), _as_sum(self._sum(depth))
        larger, smaller = (second, first) if sign == "<" else (first, second)
        return Claim(larger.plus(-1, smaller), is_equality=sign == "=")

    def _sum(self, depth: int) -> Formula | Sum:
        total = self._term(depth)
        while sign := self._take("+-"):
            total = _as_sum(total).plus(-1 if sign == "-" else 1, _as_sum(self._term(depth)))
        return total

    def _term(self, depth: int) -> Formula | Sum:
        if depth > _MAX_DEPTH:
            raise ValueError(f"is nested over {_MAX_DEPTH} deep")
        if self._take("-"):
            return Sum().plus(-1, _as_sum(self._term(depth + 1)))
        if opening := self._take("(["):
            inside = self._junction(depth + 1)
            if not self._take(_CLOSING[opening]):
                raise self._unexpected(_CLOSING[opening])
            return inside
        token = _TOKEN.match(self._text, self._place)
        if not token or token["sign"]:
            raise self._unexpected("a number or a region such as (3;%condition%)")
        self._place = token.end()
        if token["number"]:
            return Sum(constant=float(token["number"]))
        if token["region"] != "*" and int(token["region"]) == ALL_REGIONS:
            raise ValueError("has the region 0, but regions count from 1")
        number = ALL_REGIONS if token["region"] == "*" else int(token["region"])
        return Sum(((1, Region(token["condition"].strip(), number)),))

    def _take(self, signs: str) -> str:
        """The next token if it is one of these signs, or else ""."""
        token = _TOKEN.match(self._text, self._place)
        if not token or not token["sign"] or token["sign"] not in signs:
            return ""
        self._place = token.end()
        return token["sign"]

    def _unexpected(self, expected: str) -> ValueError:
        if rest := self._text[self._place :].strip():
            return ValueError(f"has {rest[:30]!r} where {expected} should be")
        return ValueError(f"ends where {expected} should be")


def _as_sum(parsed: Formula | Sum) -> Sum:
    if not isinstance(parsed, Sum):
        raise ValueError("has a comparison where a number should be")
    return parsed
