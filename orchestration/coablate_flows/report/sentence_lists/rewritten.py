"""Marks the words in which a rewritten sentence differs from what it was."""

import re
from itertools import takewhile
from operator import eq

import pyarrow as pa

_WORD = re.compile(r"\w+|[^\w\s]")


def with_differences(rows: pa.Table) -> pa.Table:
    """`replaced_by` becomes `rewritten`, and both texts get their spans."""
    old, new = rows["text"].to_pylist(), rows["replaced_by"].to_pylist()
    spans, rewritten_spans = zip(*map(_differences, old, new), strict=True)
    rows = rows.drop_columns(["spans", "span_terms"]).rename_columns({"replaced_by": "rewritten"})
    spans_type = pa.list_(pa.list_(pa.int32()))
    rows = rows.append_column("spans", pa.array(spans, spans_type))
    return rows.append_column("rewritten_spans", pa.array(rewritten_spans, spans_type))


def _differences(old: str, new: str) -> tuple[list[tuple[int, int]], list[tuple[int, int]]]:
    """Word for word if they are as many, and else all between the common beginning and end."""
    first, second = list(_WORD.finditer(old)), list(_WORD.finditer(new))
    if len(first) == len(second):
        differing = [(a, b) for a, b in zip(first, second, strict=True) if a[0] != b[0]]
        return [a.span() for a, _ in differing], [b.span() for _, b in differing]
    words = [[word[0] for word in sentence] for sentence in (first, second)]
    start = _shared_beginning(*words)
    end = _shared_beginning(*(sentence[start:][::-1] for sentence in words))
    middles = (sentence[start : len(sentence) - end] for sentence in (first, second))
    old_spans, new_spans = ([(m[0].start(), m[-1].end())] if m else [] for m in middles)
    return old_spans, new_spans


def _shared_beginning(first: list[str], second: list[str]) -> int:
    return sum(takewhile(bool, map(eq, first, second)))
