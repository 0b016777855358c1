"""A sentence as it is trained on."""

from collections.abc import Iterator

import pyarrow as pa

from coablate import tables


def raw_view(sentences: pa.Table, joins: pa.Table) -> Iterator[str]:
    """Each sentence as it was written, but with a term of several words made one word."""
    spans: dict[int, list[tuple[int, int]]] = {}
    for id_, start, end in tables.to_rows(joins):
        spans.setdefault(id_, []).append((start, end))
    for id_, text in tables.to_rows(sentences):
        for start, end in spans.get(id_, ()):
            text = text[:start] + text[start:end].replace(" ", "_") + text[end:]
        yield text
