"""A folder of results: the files that it gets, and those of earlier results that they replace."""

import json
import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from coablate.caller import argument
from coablate.data.outputs import ATTRIBUTE_SCORES, EXPLANATION_SCHEMAS, SCHEMAS
from coablate.data.triples import PAPER_SYSTEMS
from coablate.errors import InputError, require
from coablate.store.artifacts import file_digest
from coablate_flows.outputs.guard import locked_folder, refuse_losing_inputs, would_overwrite
from coablate_flows.outputs.report.page import report_file_names
from coablate_flows.study.protocols import PAPER, PROBES

PROVENANCE = "provenance.json"
ATTRIBUTES_RECORD = "discriminate.json"
# In a record: by name, the SHA-256 of each other file that was written with it.
_WRITTEN = "written"


class Contents(NamedTuple):
    """What a command may write to its folder."""

    names: Sequence[str]
    # For the files whose names are known only later.
    patterns: Sequence[str] = ()
    is_explanation: bool = False


ATTRIBUTE_FILES = Contents(
    ["scores.csv", ATTRIBUTES_RECORD], ["tables/table-?.tex", "answers/*/*.txt"]
)
EXPLANATION_FILES = Contents(
    [
        *(f"{name}.csv" for name in EXPLANATION_SCHEMAS),
        *("report.html", "influence.parquet", PROVENANCE),
        *("figures/verification.svg", "figures/verification.pdf"),
    ],
    is_explanation=True,
)


def study_files(probes: Iterable[str]) -> Contents:
    tables = (f"{name}.csv" for name in SCHEMAS)
    removed = ("removed.jsonl", "knowledge_removed.jsonl")
    return Contents([*tables, *removed, *report_file_names(probes), PROVENANCE])


@contextmanager
def claimed_folder(out: Path, contents: Contents, inputs: Iterable[Path]) -> Iterator[None]:
    """Refuse, before any work, a folder in which something would be lost. Then hold it."""
    with locked_folder(out):
        earlier = earlier_results(out)
        if earlier:
            _refuse_other_kind(out, contents)
        matches = (path for pattern in contents.patterns for path in out.glob(pattern))
        names = [*contents.names, *(path.relative_to(out).as_posix() for path in matches)]
        refuse_losing_inputs(out, [out / name for name in (*names, *earlier)], inputs)
        _refuse_foreign(out, names, earlier)
        yield


def replace_files(out: Path, files: Mapping[str, Iterable[bytes]]) -> None:
    """Write the files in place of earlier results. One is the record, which gets their digests."""
    out.mkdir(parents=True, exist_ok=True)
    [record_name] = files.keys() & {PROVENANCE, ATTRIBUTES_RECORD}
    record = json.loads(b"".join(files[record_name]))
    # All are written before any is moved, so that a failure never mixes two runs' files.
    with tempfile.TemporaryDirectory(dir=out, prefix=".") as folder:
        drafts = {}
        for number, name in enumerate(sorted(files.keys() - {record_name})):
            drafts[name] = Path(folder, str(number))
            with drafts[name].open("wb") as file:
                file.writelines(files[name])
        record[_WRITTEN] = {name: file_digest(draft) for name, draft in drafts.items()}
        drafts[record_name] = Path(folder, record_name)
        text = json.dumps(record, ensure_ascii=False, indent=1)
        drafts[record_name].write_text(f"{text}\n", "utf-8")
        # The work may have taken hours, in which a file can have been saved or changed there.
        stale = earlier_results(out)
        _refuse_foreign(out, drafts, stale)
        for name in stale:
            (out / name).unlink()
        for name, draft in drafts.items():
            (out / name).parent.mkdir(parents=True, exist_ok=True)
            draft.replace(out / name)
    emptied = {folder for name in stale for folder in Path(name).parents[:-1]}
    for below in sorted(emptied, reverse=True):
        with suppress(OSError):  # It is not empty.
            (out / below).rmdir()


def earlier_results(out: Path) -> list[str]:
    """The files that are as earlier results left them. No other is ever replaced or deleted."""
    names = []
    for record_name in (PROVENANCE, ATTRIBUTES_RECORD):
        record = _record(out / record_name)
        if _WRITTEN in record:
            written = record[_WRITTEN].items()
            names += [name for name, digest in written if _is_unchanged(out, name, digest)]
        elif record:
            names += _written_without_digests(out, record_name, record)
        if record:
            names.append(record_name)
    return list(dict.fromkeys(names))


def _refuse_other_kind(out: Path, contents: Contents) -> None:
    holds_explanation = "explain" in _record(out / PROVENANCE)
    if holds_explanation and not contents.is_explanation:
        raise InputError(
            f"{argument('out', out)} holds an explanation, which the study's results would "
            "replace. Choose another folder, or delete that one."
        )
    if contents.is_explanation and not holds_explanation:
        raise InputError(
            f"{argument('out', out)} holds a study's results, which the explanation would "
            f"replace. Choose another folder, such as {out / 'explained'}."
        )


def _refuse_foreign(out: Path, names: Iterable[str], earlier: Sequence[str]) -> None:
    foreign = []
    for name in names:
        if name not in earlier and os.path.lexists(out / name):
            foreign.append(out / name)
        for folder in (out / below for below in Path(name).parents[:-1]):
            require(
                folder.is_dir() or not os.path.lexists(folder),
                f"{folder} is a file, but the results need a folder of that name. Move it away, or "
                f"choose another {argument('out')}.",
            )
    if foreign:
        raise would_overwrite(foreign)


def _record(path: Path) -> dict[str, Any]:
    """The file's content. It is empty unless coablate wrote it."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        record: dict[str, Any] = json.loads(path.read_bytes())
        if record["versions"]["coablate"]:
            return record
    return {}


def _is_unchanged(out: Path, name: str, digest: str) -> bool:
    # A record is a file like any other, and must not lead to a deletion outside its folder.
    is_inside = not Path(name).is_absolute() and ".." not in Path(name).parts
    return is_inside and (out / name).is_file() and file_digest(out / name) == digest


def _written_without_digests(out: Path, record_name: str, record: Mapping[str, Any]) -> list[str]:
    """A folder of an earlier release. Its files are known by their names and their headers."""
    if record_name == ATTRIBUTES_RECORD:
        found = (path for pattern in ATTRIBUTE_FILES.patterns for path in out.glob(pattern))
        below = {path.relative_to(out).as_posix() for path in found}
        names = ["scores.csv", *below.intersection(record.get("files", ()))]
        schemas = {"scores": ATTRIBUTE_SCORES}
    elif "explain" in record:
        names, schemas = list(EXPLANATION_FILES.names), EXPLANATION_SCHEMAS
    else:
        probes = {*PROBES, *PAPER["probes"], *PAPER_SYSTEMS}
        probes.update(each["name"] for each in record.get("plugins", ()) if each["kind"] == "probe")
        names, schemas = list(study_files(probes).names), SCHEMAS
    headers = {f"{name}.csv": ",".join(schema.names[:4]) for name, schema in schemas.items()}
    return [name for name in names if _begins_with(out / name, headers.get(name, ""))]


def _begins_with(path: Path, start: str) -> bool:
    with suppress(OSError), path.open("rb") as file:
        return file.read(len(start)) == start.encode()
    return False
