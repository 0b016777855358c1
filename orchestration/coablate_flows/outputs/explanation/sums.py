"""Sums of the sentences' influences: by document, by word, by kind and by field."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from coablate.data import tables
from coablate.data.outputs import EXPLANATION_SCHEMAS
from coablate.data.vectors import Matrix
from coablate_flows.inputs.corpora.metadata import DOCUMENT
from coablate_flows.inputs.corpora.shards import titles_of
from coablate_flows.outputs.explanation.outcome import Explained, Ranking
from coablate_flows.outputs.fields import dividing_fields


def over_seeds(by_seed: Matrix) -> dict[str, Any]:
    """The columns `influence` and `spread`. One seed has no spread."""
    seeds, size = by_seed.shape
    spread = by_seed.std(axis=0, ddof=1) if seeds > 1 else pa.nulls(size, pa.float64())
    return {"influence": by_seed.mean(axis=0), "spread": spread}


def _summed(by_seed: Matrix, groups: NDArray[np.integer[Any]], size: int) -> Matrix:
    return np.array([np.bincount(groups, influences, size) for influences in by_seed])


def _falling(columns: dict[str, Any]) -> pa.Table:
    return pa.table(columns).sort_by([("influence", "descending")])


def by_kind(ranking: Ranking) -> pa.Table:
    kinds, size, influence = ranking.kinds, len(ranking.kind_names), ranking.influence
    if not size:
        return EXPLANATION_SCHEMAS["kinds"].empty_table()
    return pa.table(
        {
            "kind": ranking.kind_names,
            "sentences": np.bincount(kinds, minlength=size),
            **over_seeds(_summed(ranking.by_seed, kinds, size)),
            "supporting": np.bincount(kinds, influence.clip(min=0), size),
            "opposing": np.bincount(kinds, influence.clip(max=0), size),
        }
    )


def by_word(explained: Explained) -> pa.Table:
    artifacts = explained.log.artifacts
    words = [
        artifacts.read_optional(of_seed.words, tables.WORD_INFLUENCES)
        for of_seed in explained.asked.influences
    ]
    by_seed = np.array([table["influence"].to_numpy() for table in words])
    return _falling({"word": words[0]["word"], "count": words[0]["count"], **over_seeds(by_seed)})


class Documents:
    """`documents` has the document of each sentence of the ranking."""

    def __init__(self, explained: Explained, documents: pa.DictionaryArray) -> None:
        self._explained, self._ids = explained, documents.dictionary
        groups = documents.indices.to_numpy()
        self._sentences = np.bincount(groups, minlength=len(self._ids))
        self._by_seed = _summed(explained.ranking.by_seed, groups, len(self._ids))

    def table(self) -> pa.Table:
        ids = self._ids.to_pylist()
        titles = titles_of(self._explained.log.artifacts, self._explained.read, ids)
        return _falling(
            {
                "document": self._ids,
                "title": pa.array(map(titles.get, ids), pa.string()),
                "sentences": self._sentences,
                **over_seeds(self._by_seed),
            }
        )

    def by_field(self) -> Iterator[pa.Table]:
        """For each field that has several values, in the order of its values."""
        fields = self._explained.fields
        fields = fields.take(pc.index_in(self._ids, fields[DOCUMENT])).drop(DOCUMENT)
        return (self._by_value(*field) for field in dividing_fields(fields))

    def _by_value(self, field: str, values: pa.ChunkedArray) -> pa.Table:
        distinct = values.unique().sort()
        groups, size = pc.index_in(values, distinct).to_numpy(), len(distinct)
        return pa.table(
            {
                "field": [field] * size,
                "value": distinct.cast(pa.string()),
                "documents": np.bincount(groups),
                "sentences": np.bincount(groups, self._sentences).astype(np.int64),
                **over_seeds(_summed(self._by_seed, groups, size)),
            }
        )
