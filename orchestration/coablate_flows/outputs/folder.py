"""A folder of results: the files that it gets, and those of earlier results that they replace."""

import hashlib
import json
import os
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from coablate.caller import argument
from coablate.data.outputs import ATTRIBUTE_SCORES, EXPLANATION_SCHEMAS, PARQUET_SCHEMAS, SCHEMAS
from coablate.data.triples import PAPER_SYSTEMS
from coablate.errors import InputError, require
from coablate.store.artifacts import file_digest
from coablate_flows.outputs.guard import (
    locked_folder,
    move_away,
    refuse_losing_inputs,
    would_overwrite,
)
from coablate_flows.report.manuscript import STEM as METHODS_STEM
from coablate_flows.report.page import is_report_file, report_file_names
from coablate_flows.results.design import DESIGN
from coablate_flows.results.details import EXPLANATION_DETAILS, detail_file
from coablate_flows.results.record import ATTRIBUTES_RECORD, PROVENANCE, WRITTEN, read_record
from coablate_flows.results.sentences import SENTENCES_FILE
from coablate_flows.results.study import STUDY_DATA
from coablate_flows.study.protocols import PAPER, PROBES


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
        *("report.html", "influence.parquet", PROVENANCE, DESIGN),
        *map(detail_file, EXPLANATION_DETAILS),
        *("figures/verification.svg", "figures/verification.pdf"),
        *(f"{METHODS_STEM}.{ending}" for ending in ("txt", "tex", "bib")),
    ],
    is_explanation=True,
)


def study_files(probes: Iterable[str]) -> Contents:
    return Contents([*STUDY_DATA, *report_file_names(probes), PROVENANCE])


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
    with drafted_results(out) as draft:
        write_files(draft, files)


@contextmanager
def drafted_results(out: Path) -> Iterator[Path]:
    """A folder to write results in, with their record. Then they replace the earlier results."""
    with _draft_folder(out) as draft:
        yield draft
        digests = _digests(draft)
        [record_name] = digests.keys() & {PROVENANCE, ATTRIBUTES_RECORD}
        del digests[record_name]
        _write_record(draft / record_name, json.loads((draft / record_name).read_bytes()), digests)
        # The work may have taken hours, in which a file can have been saved or changed there.
        stale, names = earlier_results(out), [*digests, record_name]
        _refuse_foreign(out, names, stale)
        _move_in(draft, names, out, stale)


def replace_pages(
    out: Path, pages: Mapping[str, bytes], is_replaced: Callable[[str], bool] = is_report_file
) -> None:
    """Write pages, figures and LaTeX tables in place of the earlier ones. All else stays."""
    record = read_record(out / PROVENANCE)
    written = record[WRITTEN]
    stale = [n for n in filter(is_replaced, written) if _is_unchanged(out, n, written[n])]
    _refuse_foreign(out, pages, stale, mend="Move that away, and try again.")
    kept = {name: digest for name, digest in written.items() if not is_replaced(name)}
    with _draft_folder(out) as draft:
        write_files(draft, {name: [content] for name, content in pages.items()})
        _write_record(draft / PROVENANCE, record, kept | _digests(draft))
        _move_in(draft, [*pages, PROVENANCE], out, stale)


def write_files(folder: Path, files: Mapping[str, Iterable[bytes]]) -> None:
    for name, blocks in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        with (folder / name).open("wb") as file:
            file.writelines(blocks)


@contextmanager
def _draft_folder(out: Path) -> Iterator[Path]:
    """All files are written before any is moved, so that a failure never mixes two runs' files."""
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out, prefix=".") as folder:
        yield Path(folder)


def _digests(folder: Path) -> dict[str, str]:
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): file_digest(path) for path in files}


def _write_record(path: Path, record: Mapping[str, Any], digests: Mapping[str, str]) -> None:
    # A digest that the record has already is kept, so that a user's change to it stays known.
    digests = {path.name: _record_digest(record), **digests}
    content = {**record, WRITTEN: dict(sorted(digests.items()))}
    path.write_text(f"{json.dumps(content, ensure_ascii=False, indent=1)}\n", "utf-8")


def _record_digest(record: Mapping[str, Any]) -> str:
    """The digest that a record has of itself, which leaves the digests out."""
    entries = {key: value for key, value in record.items() if key != WRITTEN}
    return hashlib.sha256(json.dumps(entries, sort_keys=True).encode()).hexdigest()


def _move_in(draft: Path, names: Iterable[str], out: Path, stale: Sequence[str]) -> None:
    for name in stale:
        (out / name).unlink()
    for name in names:
        (out / name).parent.mkdir(parents=True, exist_ok=True)
        (draft / name).replace(out / name)
    emptied = {folder for name in stale for folder in Path(name).parents[:-1]}
    for below in sorted(emptied, reverse=True):
        with suppress(OSError):  # It is not empty.
            (out / below).rmdir()


def earlier_results(out: Path) -> list[str]:
    """The files that are as earlier results left them. No other is ever replaced or deleted."""
    names = []
    for record_name in (PROVENANCE, ATTRIBUTES_RECORD):
        record = read_record(out / record_name)
        if WRITTEN in record:
            written = record[WRITTEN].items()
            names += [name for name, digest in written if _is_unchanged(out, name, digest)]
        elif record:
            names += _written_without_digests(out, record_name, record)
        digest = _record_digest(record)
        if record and record.get(WRITTEN, {}).get(record_name, digest) == digest:
            names.append(record_name)
    return list(dict.fromkeys(names))


def _refuse_other_kind(out: Path, contents: Contents) -> None:
    holds_explanation = "explain" in read_record(out / PROVENANCE)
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


def _refuse_foreign(
    out: Path, names: Iterable[str], earlier: Sequence[str], mend: str = ""
) -> None:
    foreign = []
    for name in names:
        if name not in earlier and os.path.lexists(out / name):
            foreign.append(out / name)
        for folder in (out / below for below in Path(name).parents[:-1]):
            require(
                folder.is_dir() or not os.path.lexists(folder),
                f"{folder} is a file, but the results need a folder of that name. "
                f"{mend or move_away()}",
            )
    if foreign:
        raise would_overwrite(foreign, mend)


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
        probes.update(
            plugin["name"] for plugin in record.get("plugins", ()) if plugin["kind"] == "probe"
        )
        names, schemas = list(study_files(probes).names), SCHEMAS
    # Those releases wrote none of these.
    newer, folders = (DESIGN, SENTENCES_FILE, *PARQUET_SCHEMAS), ("details/", "methods/")
    names = [name for name in names if name not in newer and not name.startswith(folders)]
    columns = {f"{name}.csv": schema.names for name, schema in schemas.items()}
    return [name for name in names if _looks_written(out / name, columns.get(name))]


def _looks_written(path: Path, columns: Sequence[str] | None) -> bool:
    with suppress(OSError), path.open("rb") as file:
        if columns:
            # Tables only gain columns, so one that today's lacks is the user's.
            header = file.readline().decode(errors="replace").rstrip("\r\n").split(",")
            return header[:4] == columns[:4] and set(header) <= set(columns)
        if path.suffix == ".html":
            page = file.read()
            return page.lstrip().startswith(b"<!doctype html>") and b"coablate" in page
        return True
    return False
