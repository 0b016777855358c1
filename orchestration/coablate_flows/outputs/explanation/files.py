"""Writes an explanation's folder."""

import json
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa

from coablate.data import tables
from coablate.data.outputs import EXPLANATION_SCHEMAS, csv_text
from coablate_flows.outputs.design_record.explanation import explanation_details, explanation_record
from coablate_flows.outputs.explanation import sums
from coablate_flows.outputs.explanation.outcome import Explained
from coablate_flows.outputs.explanation.sentences import write_influence
from coablate_flows.outputs.folder import drafted_results, write_files
from coablate_flows.outputs.provenance import record_of_study
from coablate_flows.report.of_folder import pages_and_summary
from coablate_flows.report.summary import Summary
from coablate_flows.results.design import DESIGN
from coablate_flows.results.details import detail_bytes, detail_file
from coablate_flows.results.explanation import read_explanation
from coablate_flows.results.record import PROVENANCE
from coablate_flows.results.rows import Row

_BLOCK_BYTES = 2**20
# At each end of sentences.csv.
_IN_THE_TABLE = 1000


def write_explanation(out: Path, explained: Explained, scratch: Path) -> Summary:
    """The page is made from the written files, just as the command `report` makes it."""
    with drafted_results(out) as draft:
        _write_data(draft, explained, scratch)
        pages, summary = pages_and_summary(read_explanation(draft))
        write_files(draft, {name: [content] for name, content in pages.items()})
    return summary


def _write_data(folder: Path, explained: Explained, scratch: Path) -> None:
    with tempfile.NamedTemporaryFile(dir=scratch) as influence:
        of_sentences, (extremes, *by_part) = write_influence(explained, Path(influence.name))
        of_parts = [row for rows in by_part for row in rows]
        listed = {"sentences": _both_ends(extremes), "parts": of_parts}
        documents = sums.Documents(explained, of_sentences)
        schemas = EXPLANATION_SCHEMAS
        summed = {
            **{name: pa.Table.from_pylist(rows, schemas[name]) for name, rows in listed.items()},
            "documents": documents.table(),
            "words": sums.by_word(explained),
            "kinds": sums.by_kind(explained.ranking),
            "fields": pa.concat_tables([schemas["fields"].empty_table(), *documents.by_field()]),
            "groups": tables.from_rows(schemas["groups"], explained.groups),
            "verification": tables.from_rows(
                schemas["verification"], explained.verification.checks
            ),
            "control": tables.from_rows(schemas["control"], explained.verification.control),
        }
        details = explanation_details(explained, [*extremes, *of_parts])
        files: dict[str, Iterable[bytes]] = {
            "influence.parquet": iter(lambda: influence.read(_BLOCK_BYTES), b""),
            **{
                f"{name}.csv": _csv(table.select(schemas[name].names))
                for name, table in summed.items()
            },
            **{detail_file(name): [detail_bytes(table)] for name, table in details.items()},
            DESIGN: [explanation_record(explained).as_bytes()],
            PROVENANCE: [json.dumps(_record(explained)).encode()],
        }
        write_files(folder, files)


def _both_ends(falling: list[Row]) -> list[Row]:
    supporting = [row for row in falling if row["expected"] > 0]
    return supporting[:_IN_THE_TABLE] + falling[len(supporting) :][-_IN_THE_TABLE:]


def _csv(table: pa.Table) -> Iterator[bytes]:
    yield csv_text(table.column_names, tables.to_rows(table)).encode()


def _record(explained: Explained) -> dict[str, Any]:
    inquiry = explained.inquiry
    corpus, dataset = inquiry.corpus.name, inquiry.dataset.name
    asked = {
        "corpus": corpus,
        "dataset": inquiry.name,
        "probe": inquiry.probe.plugin.name,
        "arm": inquiry.arm,
        "edit": inquiry.edit or None,
        "concept": inquiry.concept or None,
        "focus": inquiry.focus.label or None,
        "lifts": explained.asked.values,
        "n_items": explained.n_items,
        "fresh_seed": inquiry.fresh_seed if inquiry.verify else None,
    }
    reads, matched = {corpus: explained.read}, {dataset: explained.matched}
    return {"explain": asked} | record_of_study(inquiry.plan, reads, matched, explained.log)
