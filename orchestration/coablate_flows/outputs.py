"""The files that a study ends with."""

import json
import tempfile
from pathlib import Path

from coablate.errors import InputError
from coablate.outputs import SCHEMAS, table_text
from coablate_flows.ablation import Outcome
from coablate_flows.provenance import provenance
from coablate_flows.results import Results, collect


def check_writable(out: Path) -> None:
    """Find out now, and not after hours of work. Nothing is created yet."""
    existing = next(path for path in (out.absolute(), *out.absolute().parents) if path.exists())
    try:
        tempfile.TemporaryFile(dir=existing).close()
    except OSError as error:
        raise InputError(
            f"Cannot write to {out}: {error.strerror}. Choose another --out."
        ) from None


def write_outputs(out: Path, outcome: Outcome) -> Results:
    results, record = collect(outcome), provenance(outcome)
    out.mkdir(parents=True, exist_ok=True)
    # All are written before any is moved, so that a failure never mixes two runs' files.
    with tempfile.TemporaryDirectory(dir=out, prefix=".") as folder:
        drafts = Path(folder)
        for name in SCHEMAS:
            (drafts / f"{name}.csv").write_text(table_text(name, getattr(results, name)), "utf-8")
        with (drafts / "removed.jsonl").open("w", encoding="utf-8") as file:
            for cell, removed in results.removed.items():
                for row in removed.select(["document", "text", "pairs"]).to_pylist():
                    print(json.dumps(cell._asdict() | row, ensure_ascii=False), file=file)
        text = json.dumps(record, ensure_ascii=False, indent=1) + "\n"
        (drafts / "provenance.json").write_text(text, "utf-8")
        _move_into(out, drafts)
    return results


def _move_into(out: Path, drafts: Path) -> None:
    for draft in sorted(drafts.iterdir()):
        draft.replace(out / draft.name)
