"""The command `explain`."""

from contextlib import ExitStack
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from coablate_flows.cli.options import RemoteFlag, StudyArgument, StudyEncoding, settings_for
from coablate_flows.terminal import stderr

app = typer.Typer()

_NAME_OPTION = typer.Option(help="Needed if the study has several.", show_default=False)


class Arm(StrEnum):
    WITH = "with"
    BLIND = "blind"


@app.command()
def explain(
    study_file: StudyArgument,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the results.")],
    corpus: Annotated[str | None, _NAME_OPTION] = None,
    dataset: Annotated[str | None, _NAME_OPTION] = None,
    probe: Annotated[str | None, typer.Option(help="By default, the first that can be.")] = None,
    arm: Annotated[Arm, typer.Option(case_sensitive=False)] = Arm.WITH,
    concept: Annotated[str | None, typer.Option(help="Explain this concept's lift alone.")] = None,
    no_verify: Annotated[
        bool, typer.Option("--no-verify", help="Do not retrain to check the prediction.")
    ] = False,
    encoding: StudyEncoding = "utf-8",
    remote: RemoteFlag = False,
) -> None:
    """Find the sentences that taught the model, and prove it by retraining without them."""
    from coablate.rpc.embedded import open_services
    from coablate_flows.inputs.corpora.files.finding import refuse_inside
    from coablate_flows.outputs.explanation.files import write_explanation
    from coablate_flows.outputs.folder import EXPLANATION_FILES, claimed_folder
    from coablate_flows.outputs.summary import print_summary
    from coablate_flows.pipeline import explanation
    from coablate_flows.pipeline.runner import recorded_runner
    from coablate_flows.study.checks import check_files, checked_plan
    from coablate_flows.study.file import load_study
    from coablate_flows.study.inquiry import Query, inquire, narrowed
    from coablate_flows.study.plugins import Catalogue

    settings = settings_for(remote)
    query = Query(
        corpus=corpus,
        dataset=dataset,
        probe=probe,
        arm=arm.value,
        concept=concept,
        verify=not no_verify,
    )
    with open_services(settings) as services, ExitStack() as held:
        catalogue = Catalogue(services)
        whole = load_study(study_file, encoding, None if remote else catalogue)
        study = narrowed(whole, query)
        # The parts of the study that are not explained still need their files.
        for each in whole.corpora.values():
            refuse_inside(each.path, [out])
        lists = [file for edit in whole.edits.values() for file in edit.files]
        inputs = check_files(settings, study, [study_file, out])
        files = [study_file, *inputs.files(study), *lists]
        held.enter_context(claimed_folder(out, EXPLANATION_FILES, files))
        if remote:
            from coablate_flows.prefect.server import prefect_server

            # Prefect may be imported only in here.
            with prefect_server(settings):
                from coablate_flows.stack.remote import run_remotely

                summary = run_remotely(settings, study, out, query)
        else:
            inquiry = inquire(checked_plan(settings, study, inputs, catalogue), query)
            with recorded_runner(settings, f"explain {study.name}", services) as runner:
                explained = explanation.explain(inquiry, runner)
                summary = write_explanation(out, explained, settings.scratch())
    print_summary(summary)
    stderr.print(f"The page is {out / 'report.html'}, and the tables lie beside it")
