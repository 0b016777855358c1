"""The files that a study ends with."""

import json
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import pyarrow as pa

from coablate.data.outputs import SCHEMAS, table_text
from coablate.data.tables import sentence_checksum
from coablate_flows.outputs.folder import earlier_results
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
        "provenance.json": [(json.dumps(record, ensure_ascii=False, indent=1) + "\n").encode()],
    }
    replace_files(out, files)
    return lookup


def replace_files(out: Path, files: Mapping[str, Iterable[bytes]]) -> None:
    """Write the files, each under its path below the folder, in place of an earlier study's."""
    stale = earlier_results(out)
    for name in files:
        (out / name).parent.mkdir(parents=True, exist_ok=True)
    # All are written before any is moved, so that a failure never mixes two runs' files.
    with tempfile.TemporaryDirectory(dir=out, prefix=".") as folder:
        drafts = {name: Path(folder, str(number)) for number, name in enumerate(files)}
        for name, pieces in files.items():
            with drafts[name].open("wb") as file:
                file.writelines(pieces)
        for name in stale:
            (out / name).unlink(missing_ok=True)
        for name, draft in drafts.items():
            draft.replace(out / name)
    emptied = {folder for name in stale for folder in Path(name).parents[:-1]}
    for below in sorted(emptied, reverse=True):
        with suppress(OSError):  # It is not empty.
            (out / below).rmdir()


def _removed_lines(labelled: Iterable[tuple[dict[str, Any], pa.Table]]) -> Iterator[bytes]:
    for label, removed in labelled:
        for row in removed.select(["document", "text", "pairs", "id"]).to_pylist():
            row["checksum"] = sentence_checksum(row["text"])
            yield (json.dumps(label | row, ensure_ascii=False) + "\n").encode()
