"""Writes an explanation's folder."""

import json
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa

from coablate.data import tables
from coablate.data.outputs import EXPLANATION_SCHEMAS, csv_text
from coablate_flows.outputs.explanation import sums
from coablate_flows.outputs.explanation.outcome import Explained
from coablate_flows.outputs.explanation.page import page_files
from coablate_flows.outputs.explanation.sentences import write_influence
from coablate_flows.outputs.explanation.wording import Findings
from coablate_flows.outputs.folder import PROVENANCE, replace_files
from coablate_flows.outputs.provenance import record_of_study
from coablate_flows.outputs.summary import Summary

_BLOCK_BYTES = 2**20


def write_explanation(out: Path, explained: Explained, scratch: Path) -> Summary:
    with tempfile.NamedTemporaryFile(dir=scratch) as influence:
        of_sentences, extremes = write_influence(explained, Path(influence.name))
        documents = sums.Documents(explained, of_sentences)
        schemas = EXPLANATION_SCHEMAS
        summed = {
            "sentences": pa.Table.from_pylist(extremes, schemas["sentences"]),
            "documents": documents.table(),
            "words": sums.by_word(explained),
            "kinds": sums.by_kind(explained.ranking),
            "fields": pa.concat_tables([schemas["fields"].empty_table(), *documents.by_field()]),
            "groups": tables.from_rows(schemas["groups"], explained.groups),
            "verification": tables.from_rows(schemas["verification"], explained.checks),
        }
        findings, record = Findings(explained, summed, extremes), _record(explained)
        files: dict[str, Iterable[bytes]] = {
            "influence.parquet": iter(lambda: influence.read(_BLOCK_BYTES), b""),
            **{
                f"{name}.csv": _csv(own.select(schemas[name].names)) for name, own in summed.items()
            },
            **{name: [content] for name, content in page_files(findings, record).items()},
            PROVENANCE: [json.dumps(record).encode()],
        }
        replace_files(out, files)
    return findings.summary()


def _csv(table: pa.Table) -> Iterator[bytes]:
    yield csv_text(table.column_names, tables.to_rows(table)).encode()


def _record(explained: Explained) -> dict[str, Any]:
    inquiry = explained.inquiry
    corpus, dataset = inquiry.corpus.name, inquiry.dataset.name
    asked = {
        "corpus": corpus,
        "dataset": dataset,
        "probe": inquiry.probe.plugin.name,
        "arm": inquiry.arm,
        "concept": inquiry.concept or None,
        "lifts": explained.lifts,
        "n_items": explained.n_items,
        "fresh_seed": inquiry.fresh_seed if inquiry.verify else None,
    }
    reads, matched = {corpus: explained.read}, {dataset: explained.matched}
    return {"explain": asked} | record_of_study(inquiry.plan, reads, matched, explained.log)
