"""Carries out `RunStudy`."""

from contextlib import ExitStack

from coablate.caller import file_place
from coablate.errors import require
from coablate.requests import RunStudy
from coablate.rpc.embedded import open_services
from coablate_flows.execution.outcomes import FilesWritten
from coablate_flows.execution.settings import settings_for
from coablate_flows.outputs.folder import ATTRIBUTE_FILES, claimed_folder, study_files
from coablate_flows.prefect.server import prefect_server
from coablate_flows.study.checks import check_files, checked_plan
from coablate_flows.study.discrimination import AttributeStudy, Problem, check_models
from coablate_flows.study.file import load_any_study
from coablate_flows.study.plan import Plan
from coablate_flows.study.plugins import Catalogue
from coablate_flows.terminal import stderr


def run_study(request: RunStudy) -> FilesWritten:
    file, out, remote = request.study, request.out, request.remote
    settings = settings_for(remote)
    with open_services(settings) as services, ExitStack() as held:
        # In a remote run, the plug-ins and the models are the stack's, whose worker checks them.
        catalogue = Catalogue(services)
        study = load_any_study(file, request.encoding, None if remote else catalogue)
        work: Plan | Problem
        if isinstance(study, AttributeStudy):
            require(
                request.only != "ablation",
                f"{file_place(file)} has `discriminate`. Use `api.discriminate`.",
            )
            files = [file, *study.discriminate.files()]
            held.enter_context(claimed_folder(out, ATTRIBUTE_FILES, files))
            if not remote:
                check_models(settings, study.discriminate)
            work = Problem.load(study.discriminate)
            message = f"The scores are in {out / 'scores.csv'}, and the answers lie beside it"
        else:
            require(
                request.only != "attributes",
                f"{file_place(file)} is an ablation study. Use `api.run`.",
            )
            inputs = check_files(settings, study, [file, out])
            files = [file, *inputs.files(study)]
            held.enter_context(claimed_folder(out, study_files(study.measures), files))
            if not remote:
                work = checked_plan(settings, study, inputs, catalogue)
            message = f"The report is {out / 'report.html'}, and the tables lie beside it"

        # Prefect may be imported only once it has a server.
        if remote:
            with prefect_server(settings):
                from coablate_flows.stack.remote import run_remotely

                return FilesWritten(message, run_remotely(settings, study, out))
        stderr.print(f"Starting the study {study.name!r}, with {settings.workers} workers")
        with prefect_server(settings):
            from coablate_flows.prefect.flows import run_flow

            return FilesWritten(message, run_flow(study, work, services, out))
