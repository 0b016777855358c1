"""What `explain` prints when it ends."""

from collections.abc import Iterator

from coablate.data.text_table import Table
from coablate_flows.report.explanation.findings import Findings
from coablate_flows.report.lookup import shortened
from coablate_flows.report.summary import Summary

_IN_TERMINAL, _SENTENCE_WIDTH = 5, 110


def _lists(findings: Findings) -> Iterator[Table]:
    # The terminal's text follows its tables, which is too late for this.
    unproved = " (the proof failed)" if findings.proof.failure() else ""
    measure = "expected" if findings.design.wording.is_discounted else "influence"
    rows = [
        [
            part.title,
            row["expected"],
            "yes" if row["reliable"] else "no",
            shortened(row["text"], _SENTENCE_WIDTH // 2),
        ]
        for part in findings.lists.parts(1)
        for row in part.sentences
    ]
    if rows:
        noun = findings.design.wording.part
        header = [noun, measure, "reliable", "best sentence"]
        yield Table(f"{noun.capitalize()} by {noun}{unproved}", header, rows, (0, 2, 3))
    for caption, sign in [("Most supporting", 1), ("Most opposing", -1)]:
        listed = findings.lists.sentences(sign, _IN_TERMINAL)
        reliable = [row for row in listed if row["reliable"]]
        rows = [
            [row["expected"], shortened(row["text"], _SENTENCE_WIDTH)] for row in reliable or listed
        ]
        among = ", of the reliable sentences" if reliable else ""
        yield Table(caption + among + unproved, [measure, "sentence"], rows, (1,))


def summarize_explanation(findings: Findings) -> Summary:
    shown = list(_lists(findings))
    if findings.folder.groups:
        shown.append(findings.proof.groups())
    if findings.proof.fresh:
        shown.append(findings.proof.table())
    opening = [findings.what()]
    # Such a lift is not simply a score above chance, and a lean's sign says nothing by itfindings.
    if findings.design.lift.is_special:
        opening.append(findings.design.lift.meaning)
    said = [
        *findings.warnings(),
        " ".join([*opening, *findings.proof.sentences()]),
        findings.proof.control(),
    ]
    said += [findings.reliability(), findings.composition()]
    said += [f"Caution: {caution}" for caution in findings.cautions()]
    return Summary(shown, "\n\n".join(filter(None, said)))
