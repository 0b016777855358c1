"""The files that a study ends with."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa

from coablate.data.outputs import SCHEMAS, table_text
from coablate.data.tables import sentence_checksum
from coablate_flows.outputs.folder import PROVENANCE, replace_files
from coablate_flows.outputs.outcome import Outcome
from coablate_flows.outputs.provenance import provenance
from coablate_flows.outputs.report.lookup import Lookup
from coablate_flows.outputs.report.page import report_files
from coablate_flows.outputs.tables.ablation import collect


def write_outputs(out: Path, outcome: Outcome) -> Lookup:
    results, record = collect(outcome), provenance(outcome)
    plan = outcome.plan
    measures = {name: dataset.measures for name, dataset in plan.datasets.items()}
    lookup = Lookup(plan.study, plan.plugins, measures, results)
    files: dict[str, Iterable[bytes]] = {
        **{f"{name}.csv": [table_text(name, results.rows_of(name)).encode()] for name in SCHEMAS},
        **{name: [content] for name, content in report_files(lookup, record).items()},
        "removed.jsonl": _removed_lines(
            (cell._asdict(), table) for cell, table in results.removed.items()
        ),
        "knowledge_removed.jsonl": _removed_lines(
            ({"corpus": corpus, "dataset": dataset}, table)
            for (corpus, dataset), table in results.knowledge.removed.items()
        ),
        PROVENANCE: [json.dumps(record).encode()],
    }
    replace_files(out, files)
    return lookup


def _removed_lines(labelled: Iterable[tuple[dict[str, Any], pa.Table]]) -> Iterator[bytes]:
    for label, removed in labelled:
        for row in removed.select(["document", "text", "pairs", "id"]).to_pylist():
            row["checksum"] = sentence_checksum(row["text"])
            yield (json.dumps(label | row, ensure_ascii=False) + "\n").encode()
