"""Prints what a request has given."""

import json

from coablate_flows.execution.outcomes import FilesWritten, ProbeScores
from coablate_flows.terminal import stderr


def print_written(written: FilesWritten) -> None:
    from coablate_flows.outputs.summary import print_summary

    if written.summary:
        print_summary(written.summary)
    stderr.print(written.message)


def print_scores(scores: ProbeScores, as_json: bool) -> None:
    from coablate_flows.outputs.summary import print_paradigms, print_probes

    if as_json:
        for row in scores.rows:
            print(json.dumps(row))
    elif scores.is_by_paradigm:
        print_paradigms(scores.rows, scores.decimals)
    else:
        print_probes(scores.rows, scores.decimals, scores.wording)
