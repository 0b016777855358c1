"""The command `run`."""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from coablate.errors import InputError
from coablate_flows.cli.options import RemoteFlag, StudyArgument, StudyEncoding, settings_for
from coablate_flows.terminal import stderr

app = typer.Typer()


@app.command()
def run(
    study_file: StudyArgument,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the results.")],
    encoding: StudyEncoding = "utf-8",
    remote: RemoteFlag = False,
    # The Python function that asks. Each loads the results of one kind of study.
    called_by: Annotated[str, typer.Option(hidden=True)] = "",
) -> None:
    """Run a study. Steps that an earlier run finished are not repeated."""
    from coablate.rpc.embedded import open_services
    from coablate_flows.outputs.folder import ATTRIBUTE_FILES, claimed_folder, study_files
    from coablate_flows.outputs.summary import print_summary
    from coablate_flows.prefect.server import prefect_server
    from coablate_flows.study.checks import check_files, checked_plan
    from coablate_flows.study.discrimination import AttributeStudy, Problem, check_models
    from coablate_flows.study.file import load_any_study
    from coablate_flows.study.plan import Plan
    from coablate_flows.study.plugins import Catalogue

    settings = settings_for(remote)
    with open_services(settings) as services, ExitStack() as held:
        # With --remote, the plug-ins and the models are the stack's, whose worker checks them.
        catalogue = Catalogue(services)
        study = load_any_study(study_file, encoding, None if remote else catalogue)
        work: Plan | Problem
        if isinstance(study, AttributeStudy):
            if called_by == "run":
                raise InputError(f"{study_file} has `discriminate`. Use `api.discriminate`.")
            files = [study_file, *study.discriminate.files()]
            held.enter_context(claimed_folder(out, ATTRIBUTE_FILES, files))
            if not remote:
                check_models(settings, study.discriminate)
            work = Problem.load(study.discriminate)
            ending = f"The scores are in {out / 'scores.csv'}, and the answers lie beside it"
        else:
            if called_by == "discriminate":
                raise InputError(f"{study_file} is an ablation study. Use `api.run`.")
            inputs = check_files(settings, study, [study_file, out])
            files = [study_file, *inputs.files(study)]
            held.enter_context(claimed_folder(out, study_files(study.measures), files))
            if not remote:
                work = checked_plan(settings, study, inputs, catalogue)
            ending = f"The report is {out / 'report.html'}, and the tables lie beside it"
        if not remote:
            stderr.print(f"Starting the study {study.name!r}, with {settings.workers} workers")
        # Prefect may be imported only in here.
        with prefect_server(settings):
            if remote:
                from coablate_flows.stack.remote import run_remotely

                print_summary(run_remotely(settings, study, out))
            else:
                from coablate_flows.prefect.flows import run_flow

                print_summary(run_flow(study, work, services, out))
            stderr.print(ending)
