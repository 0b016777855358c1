"""Tells whether a folder has all that its pages are made from, and says what to do if not."""

from pathlib import Path

from coablate.errors import InputError, require
from coablate.store.artifacts import file_digest
from coablate_flows.results.design import DESIGN
from coablate_flows.results.explanation import EXPLANATION_DATA, ExplanationFolder, read_explanation
from coablate_flows.results.record import ATTRIBUTES_RECORD, PROVENANCE, WRITTEN, read_record
from coablate_flows.results.study import STUDY_DATA, StudyFolder, read_study


def require_results(folder: Path) -> None:
    if read_record(folder / PROVENANCE):
        return
    require(
        not read_record(folder / ATTRIBUTES_RECORD),
        f"{folder} holds the scores of `discriminate`, which have no report. See its scores.csv.",
    )
    raise InputError(
        f"{folder} has no {PROVENANCE} that coablate wrote. Name the folder that was the --out of "
        "`run`, `explain` or `import scores`."
    )


def read_checked(folder: Path) -> StudyFolder | ExplanationFolder:
    """Read a folder that may have been kept for years, moved or edited."""
    require_results(folder)
    record = read_record(folder / PROVENANCE)
    is_explanation, written = "explain" in record, record.get(WRITTEN, {})
    again = "run `explain` again" if is_explanation else "run the study again"
    require(
        DESIGN in written,
        f"{folder} was written by an earlier release, so it lacks {DESIGN} and details/, from "
        f"which the pages are made. Its tables still load in Python. For new pages, {again}: "
        "steps that are still in the store are not repeated.",
    )
    needed = [
        name for name in (EXPLANATION_DATA if is_explanation else STUDY_DATA) if name in written
    ]
    if missing := [name for name in needed if not (folder / name).is_file()]:
        raise InputError(
            f"{folder} lacks {', '.join(missing)}, which the pages need. Put that back, or {again}."
        )
    if changed := [name for name in needed if file_digest(folder / name) != written[name]]:
        raise InputError(
            f"In {folder}, {', '.join(changed)} changed after the run, so the pages would not show "
            f"its results. Put the original back, or move that away and {again}."
        )
    return read_explanation(folder) if is_explanation else read_study(folder)
