"""Makes surprisals.parquet, which has a row for every word of every sentence under every model."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coablate.data.outputs import SURPRISALS
from coablate.data.word_scores import read_word_scores
from coablate.store.artifacts import Artifacts
from coablate_flows.design.experiment import Condition, ModelRef
from coablate_flows.inputs.datasets.kinds import LoadedDataset
from coablate_flows.outputs.large_files import constant_column, parquet_bytes, written_schema
from coablate_flows.outputs.outcome import Outcome

_WRITTEN = written_schema(SURPRISALS)


class DatasetWords:
    """The columns that all models share for a dataset. They are made once."""

    def __init__(self, dataset: LoadedDataset) -> None:
        sentences = list(dataset.labelled_sentences())
        words = [sentence.text.split() for sentence in sentences]
        self._texts = pa.array([sentence.text for sentence in sentences], pa.string())
        self._sizes = np.array([len(of_sentence) for of_sentence in words], np.int64)
        self._sentence_of = np.repeat(np.arange(len(sentences)), self._sizes)
        firsts = self._sizes.cumsum() - self._sizes
        regions = [
            number
            for sentence in sentences
            for number, region in enumerate(sentence.regions, 1)
            for _ in region.split()
        ]
        conditions = pa.array([sentence.condition for sentence in sentences], pa.string())
        concepts = pa.array([sentence.concept for sentence in sentences], pa.string())
        self._columns = pa.table(
            {
                "item": np.repeat([sentence.item for sentence in sentences], self._sizes),
                "condition": conditions.dictionary_encode().take(self._sentence_of),
                "position": np.arange(self._sizes.sum()) - firsts[self._sentence_of] + 1,
                "word": pa.array(words, pa.list_(pa.string())).flatten().dictionary_encode(),
                "region": regions or pa.nulls(self._sizes.sum()),
                "concept": concepts.dictionary_encode().take(self._sentence_of),
            }
        )

    def under(self, artifacts: Artifacts, scores: str, labels: Mapping[str, Any]) -> pa.Table:
        """One model's rows. A sentence whose words it did not score has none."""
        table = read_word_scores(artifacts, scores)
        by_sentence = table["surprisals"].take(pc.index_in(self._texts, table["text"]))
        is_scored = pc.is_valid(by_sentence).to_numpy()
        rows = self._columns.filter(is_scored[self._sentence_of])
        rows = rows.append_column("surprisal", pc.list_flatten(by_sentence))
        columns = []
        for field in _WRITTEN:
            if field.name in rows.column_names:
                columns.append(rows[field.name].cast(field.type))
            else:
                columns.append(constant_column(labels.get(field.name), field, len(rows)))
        return pa.table(columns, schema=_WRITTEN)


def study_surprisals(outcome: Outcome) -> Iterator[pa.Table]:
    """A table for each model and treatment. As in results.csv, each treatment has its `with`."""
    scored = {ref: model.sentences for ref, model in outcome.models.items() if model.sentences}
    edited = {treatment.group[:2] for treatment, made in outcome.made.items() if made.by_seed}
    words: dict[str, DatasetWords] = {}
    for treatment, made in outcome.made.items():
        # A treatment that has only the full text would repeat the others' rows for it.
        if not made.by_seed and treatment.group[:2] in edited:
            continue
        for arm in made.arms:
            for seed in outcome.design.seeds:
                if digest := scored.get(ModelRef(Condition(treatment, arm), seed)):
                    name, labels = treatment.dataset, treatment.columns | {"arm": arm, "seed": seed}
                    if name not in words:
                        words[name] = DatasetWords(outcome.plan.datasets[name].loaded)
                    yield words[name].under(outcome.log.artifacts, digest, labels)


def surprisal_bytes(parts: Iterable[pa.Table]) -> bytes:
    return parquet_bytes(SURPRISALS, parts)
