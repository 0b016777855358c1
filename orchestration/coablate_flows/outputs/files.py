"""The files that a study ends with."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa

from coablate.data.outputs import ITEM_CURVES, ITEM_CURVES_FILE, SCHEMAS, SURPRISALS_FILE
from coablate.data.tables import sentence_checksum
from coablate_flows.design.experiment import LIFTS, SCORES
from coablate_flows.outputs.design_record.details import study_details
from coablate_flows.outputs.design_record.study import study_record
from coablate_flows.outputs.folder import drafted_results, write_files
from coablate_flows.outputs.item_curves import item_curves
from coablate_flows.outputs.large_files import parquet_bytes
from coablate_flows.outputs.outcome import Outcome
from coablate_flows.outputs.provenance import provenance
from coablate_flows.outputs.sentences import SentencesFile
from coablate_flows.outputs.surprisals import study_surprisals, surprisal_bytes
from coablate_flows.outputs.tables.study.base import StudyTables
from coablate_flows.report.lookup import Lookup
from coablate_flows.report.page import report_files
from coablate_flows.results.design import DESIGN
from coablate_flows.results.details import detail_bytes, detail_file
from coablate_flows.results.record import PROVENANCE
from coablate_flows.results.sentences import SENTENCES_FILE
from coablate_flows.results.study import read_study


def write_outputs(out: Path, outcome: Outcome) -> Lookup:
    """The report is made from the written files, just as the command `report` makes it."""
    with drafted_results(out) as draft:
        write_files(draft, _data_files(outcome))
        lookup = Lookup(read_study(draft))
        write_files(draft, {name: [content] for name, content in report_files(lookup).items()})
    return lookup


def _data_files(outcome: Outcome) -> dict[str, Iterable[bytes]]:
    tables = StudyTables(outcome)
    sentences = SentencesFile(outcome)
    design, details = study_record(tables), study_details(tables, sentences.documents)
    files: dict[str, Iterable[bytes]] = {
        **{f"{name}.csv": tables.csv(name) for name in SCHEMAS},
        "removed.jsonl": _removed_lines(
            (treatment.columns, table) for treatment, table in tables.removed(SCORES).items()
        ),
        "knowledge_removed.jsonl": _removed_lines(
            ({"corpus": blind.corpus, "dataset": blind.dataset}, table)
            for blind, table in tables.removed(LIFTS).items()
        ),
        SENTENCES_FILE: [sentences.content],
        **{detail_file(name): [detail_bytes(table)] for name, table in details.items()},
        DESIGN: [design.as_bytes()],
        PROVENANCE: [json.dumps(provenance(outcome)).encode()],
    }
    if any(model.sentences for model in outcome.models.values()):
        files[SURPRISALS_FILE] = [surprisal_bytes(study_surprisals(outcome))]
    if outcome.curves:
        files[ITEM_CURVES_FILE] = [parquet_bytes(ITEM_CURVES, item_curves(outcome))]
    return files


def _removed_lines(labelled: Iterable[tuple[dict[str, Any], pa.Table]]) -> Iterator[bytes]:
    # By a table's identity, since an edit has one table for all paradigms.
    endings: dict[int, list[str]] = {}
    for label, removed in labelled:
        if id(removed) not in endings:
            rows = removed.select(["document", "text", "pairs", "id"]).to_pylist()
            rows = [row | {"checksum": sentence_checksum(row["text"])} for row in rows]
            endings[id(removed)] = [json.dumps(row, ensure_ascii=False)[1:] for row in rows]
        beginning = json.dumps(label, ensure_ascii=False)[:-1]
        yield "".join(f"{beginning}, {ending}\n" for ending in endings[id(removed)]).encode()
