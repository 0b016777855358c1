"""Carries out `ExplainScore`."""

from contextlib import ExitStack

from coablate.requests import ExplainScore
from coablate.rpc.embedded import open_services
from coablate_flows.execution.outcomes import FilesWritten
from coablate_flows.execution.settings import settings_for
from coablate_flows.inputs.corpora.files.finding import refuse_inside
from coablate_flows.outputs.explanation.files import write_explanation
from coablate_flows.outputs.folder import EXPLANATION_FILES, claimed_folder
from coablate_flows.pipeline import explanation
from coablate_flows.pipeline.runner import recorded_runner
from coablate_flows.prefect.server import prefect_server
from coablate_flows.study.checks import check_files, checked_plan
from coablate_flows.study.file import load_study
from coablate_flows.study.inquiry import Query, inquire, narrowed
from coablate_flows.study.plugins import Catalogue


def explain_score(request: ExplainScore) -> FilesWritten:
    file, out = request.study, request.out
    settings = settings_for(request.remote)
    query = Query(
        corpus=request.corpus,
        dataset=request.dataset,
        probe=request.probe,
        arm=request.arm.value,
        edit=request.edit,
        concept=request.concept,
        item=request.item,
        region=request.region,
        verify=request.verify,
        parts=request.parts,
    )
    with open_services(settings) as services, ExitStack() as held:
        catalogue = Catalogue(services)
        whole = load_study(file, request.encoding, None if request.remote else catalogue)
        study = narrowed(whole, query)
        # The parts of the study that are not explained still need their files.
        for corpus in whole.corpora.values():
            refuse_inside(corpus.path, [out])
        edit_files = [path for edit in whole.edits.values() for path in edit.files]
        inputs = check_files(settings, study, [file, out])
        files = [file, *inputs.files(study), *edit_files]
        held.enter_context(claimed_folder(out, EXPLANATION_FILES, files))
        if request.remote:
            # Prefect may be imported only once it has a server.
            with prefect_server(settings):
                from coablate_flows.stack.remote import run_remotely

                summary = run_remotely(settings, study, out, query)
        else:
            inquiry = inquire(checked_plan(settings, study, inputs, catalogue), query)
            with recorded_runner(settings, f"explain {study.name}", services) as runner:
                explained = explanation.explain(inquiry, runner)
                summary = write_explanation(out, explained, settings.scratch())
    return FilesWritten(f"The page is {out / 'report.html'}, and the tables lie beside it", summary)
