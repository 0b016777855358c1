"""Carries out the requests of `coablate.requests`, for the command line and the API alike.

Notices and progress go to standard error. Showing the results is left to the caller.
"""

from typing import overload

from coablate.requests import ExplainScore, ExportFiles, ProbeModel, Request, RunStudy, StudyRequest
from coablate_flows.execution.outcomes import FilesWritten, ProbeScores


@overload
def carry_out(request: StudyRequest) -> FilesWritten: ...
@overload
def carry_out(request: ProbeModel) -> ProbeScores: ...
@overload
def carry_out(request: Request) -> FilesWritten | ProbeScores: ...
def carry_out(request: Request) -> FilesWritten | ProbeScores:
    # Each kind of work loads only its own libraries.
    match request:
        case RunStudy():
            from coablate_flows.execution.run import run_study

            return run_study(request)
        case ExplainScore():
            from coablate_flows.execution.explain import explain_score

            return explain_score(request)
        case ExportFiles():
            from coablate_flows.execution.export import export_files

            return export_files(request)
        case ProbeModel():
            from coablate_flows.execution.probe import probe_model

            return probe_model(request)
    raise TypeError(f"Nothing carries out a {type(request).__name__}.")
