"""The files that a comparison of systems ends with."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import quote

from coablate.data.outputs import ATTRIBUTE_SCORES, csv_text
from coablate_flows.outputs.folder import replace_files
from coablate_flows.outputs.outcome import SystemsOutcome
from coablate_flows.outputs.provenance import record_of_steps
from coablate_flows.outputs.summary import print_tables
from coablate_flows.outputs.tables.discrimination import (
    answer_rows,
    evidence_table,
    paper_tables,
    score_rows,
    score_tables,
)
from coablate_flows.report.latex import table_source
from coablate_flows.results.record import ATTRIBUTES_RECORD
from coablate_flows.results.rows import Row
from coablate_flows.study.discrimination import OWN


def submission(answers: Iterable[Row]) -> str:
    """The task's format, which has no header."""
    rows = ([row["first"], row["second"], row["attribute"], int(row["answer"])] for row in answers)
    return csv_text([], rows).removeprefix("\n")


def _submissions(outcome: SystemsOutcome) -> Iterator[tuple[str, str]]:
    for entry in outcome.fitted:
        folds = "-plain" if entry.folds == "plain" and entry.system != "cosine" else ""
        for split in outcome.problem.answered_by(entry.system):
            name = f"answers/{quote(entry.vectors, safe='')}/{entry.system}{folds}.{split}.txt"
            yield name, submission(answer_rows(outcome, entry, split))


def write_outputs(out: Path, outcome: SystemsOutcome) -> None:
    rows, columns = score_rows(outcome), ATTRIBUTE_SCORES.names
    texts = {
        "scores.csv": csv_text(columns, ([row[name] for name in columns] for row in rows)),
        **{f"tables/{name}.tex": table_source(table) for name, table in paper_tables(rows)},
        **dict(_submissions(outcome)),
    }
    record = record_of_steps(outcome.log) | {
        "discriminate": outcome.problem.settings.model_dump(mode="json"),
        "triples": outcome.problem.digests,
        "vectors": {label: digest for label, (digest, _) in outcome.vectors.items()},
        "files": sorted(texts),
    }
    texts[ATTRIBUTES_RECORD] = json.dumps(record)
    replace_files(out, {name: [text.encode()] for name, text in texts.items()})


def print_outcome(outcome: SystemsOutcome, with_evidence: bool, as_json: bool) -> None:
    """The answers to triples that have no labels, and else the scores."""
    given = outcome.problem.splits.get(OWN)
    if given is None or given.labels:
        scores = score_rows(outcome)
        if as_json:
            for row in scores:
                print(json.dumps({name: row[name] for name in ATTRIBUTE_SCORES.names}))
        else:
            print_tables(score_tables(scores))
        return
    answers = [row for entry in outcome.fitted for row in answer_rows(outcome, entry, OWN)]
    if as_json:
        for row in answers:
            print(json.dumps(row, ensure_ascii=False))
    elif with_evidence:
        print_tables(map(evidence_table, answers))
    elif len(outcome.fitted) == 1:
        print(submission(answers), end="")
    else:
        columns = ["vectors", "system", "folds", "first", "second", "attribute"]
        rows = ([*(row[name] for name in columns), int(row["answer"])] for row in answers)
        print(csv_text([*columns, "answer"], rows), end="")
