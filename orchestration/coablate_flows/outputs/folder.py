"""The output folder: which of its files a study writes, and which an earlier study has left."""

import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from coablate.data.outputs import ATTRIBUTE_SCORES, EXPLANATION_SCHEMAS, SCHEMAS
from coablate.errors import InputError
from coablate_flows.outputs.report.page import earlier_report_files

# Each kind of study ends with a record. It shows that the files beside it are that study's.
_ABLATION_RECORD = "provenance.json"
_ATTRIBUTES_RECORD = "discriminate.json"
_BESIDE_TABLES = ("report.html", "removed.jsonl", "knowledge_removed.jsonl", _ABLATION_RECORD)

# What each kind of study may write, as patterns below the folder.
ABLATION_FILES = (
    *(f"{name}.csv" for name in SCHEMAS),
    *_BESIDE_TABLES,
    *("figures/*.svg", "figures/*.pdf", "tables/*.tex"),
)
_LISTED_IN_RECORD = ("tables/table-?.tex", "answers/*/*.txt")
ATTRIBUTE_FILES = ("scores.csv", _ATTRIBUTES_RECORD, *_LISTED_IN_RECORD)
_BESIDE_SUMS = (
    *("report.html", "influence.parquet", _ABLATION_RECORD),
    *("figures/verification.svg", "figures/verification.pdf"),
)


def earlier_results(out: Path) -> list[str]:
    """What an earlier study or explanation wrote there. No other file is ever deleted."""
    names: list[str] = []
    tables: dict[str, list[str]] = {}
    if "explain" in (record := _record(out / _ABLATION_RECORD) or {}):
        names += _BESIDE_SUMS
        tables |= {f"{name}.csv": schema.names for name, schema in EXPLANATION_SCHEMAS.items()}
    elif record:
        names += [*_BESIDE_TABLES, *earlier_report_files(out)]
        tables |= {f"{name}.csv": schema.names for name, schema in SCHEMAS.items()}
    if record := _record(out / _ATTRIBUTES_RECORD) or {}:
        found = (path.relative_to(out).as_posix() for path in _matches(out, _LISTED_IN_RECORD))
        names += [_ATTRIBUTES_RECORD, *(name for name in found if name in record.get("files", ()))]
        tables["scores.csv"] = ATTRIBUTE_SCORES.names
    names += [name for name, columns in tables.items() if _is_table_of(out / name, columns)]
    return [name for name in names if (out / name).is_file()]


def refuse_losing_inputs(out: Path, patterns: Iterable[str], inputs: Iterable[Path]) -> None:
    """Refuse a folder in which a study's files would replace an input, or clear one away."""
    at_risk = [*_matches(out, patterns), *(out / name for name in earlier_results(out))]
    refuse_overwriting(out, at_risk, inputs)


def check_study_folder(out: Path, patterns: Iterable[str], inputs: Iterable[Path]) -> None:
    """A study replaces an earlier one, but no explanation or input."""
    if "explain" in (_record(out / _ABLATION_RECORD) or {}):
        raise InputError(
            f"--out {out} holds an explanation, which the study's results would replace. Choose "
            "another folder, or delete that one."
        )
    refuse_losing_inputs(out, patterns, inputs)


def check_explanation_folder(out: Path, inputs: Iterable[Path]) -> None:
    """An explanation replaces an earlier one, but no study's results, input or user's table."""
    if earlier_results(out) and "explain" not in (_record(out / _ABLATION_RECORD) or {}):
        raise InputError(
            f"--out {out} holds a study's results, which the explanation would replace. Choose "
            f"another folder, such as {out / 'explained'}."
        )
    files = [*(f"{name}.csv" for name in EXPLANATION_SCHEMAS), *_BESIDE_SUMS]
    refuse_losing_inputs(out, files, inputs)
    # These names are so plain that a user's own files may have them.
    earlier = earlier_results(out)
    for name in (f"{name}.csv" for name in EXPLANATION_SCHEMAS):
        if name not in earlier and (out / name).exists():
            raise InputError(
                f"--out {out} would overwrite {out / name}, which is not as `explain` wrote it. "
                "Move that file, or choose another --out."
            )


def refuse_overwriting(out: Path, targets: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Files are compared, not names, because links and letter case can give one file several."""
    taken = {_identity(path) for path in targets} - {None}
    for file in inputs if taken else ():
        if _identity(file) in taken:
            raise InputError(
                f"--out {out} would overwrite {file}, which is one of the study's inputs. Choose "
                "another --out."
            )


def _identity(path: Path) -> tuple[int, int] | None:
    with suppress(OSError):
        status = path.stat()
        return status.st_dev, status.st_ino
    return None


def _matches(out: Path, patterns: Iterable[str]) -> Iterable[Path]:
    for pattern in patterns:
        # A plain name is left to the file system, which may ignore its letter case.
        yield from out.glob(pattern) if "/" in pattern else [out / pattern]


def _record(path: Path) -> dict[str, Any] | None:
    """The file's content, if coablate wrote it."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        record: dict[str, Any] = json.loads(path.read_bytes())
        if record["versions"]["coablate"]:
            return record
    return None


def _is_table_of(path: Path, columns: list[str]) -> bool:
    """An older release wrote fewer columns, so only the first few are compared."""
    start = ",".join(columns[:4]).encode()
    with suppress(OSError), path.open("rb") as file:
        return file.read(len(start)) == start
    return False
