"""The command `import`."""

from pathlib import Path
from typing import Annotated

import typer

from coablate.errors import InputError
from coablate.settings import load_settings
from coablate_flows.terminal import stderr

app = typer.Typer()
_imports = typer.Typer(no_args_is_help=True, help="Take results back from another trainer.")
app.add_typer(_imports, name="import")


@_imports.command()
def scores(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The folder of `export arms`.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the results.")],
) -> None:
    """Give a study's tables and report, from the scores of models that were trained elsewhere."""
    from pydantic import ValidationError

    from coablate.rpc.embedded import open_services
    from coablate_flows.outputs.arm_folder import MANIFEST, read_manifest
    from coablate_flows.outputs.files import write_outputs
    from coablate_flows.outputs.folder import claimed_folder, study_files
    from coablate_flows.outputs.summary import print_summary
    from coablate_flows.pipeline.round_trip import import_scores, matched_files
    from coablate_flows.pipeline.runner import recorded_runner
    from coablate_flows.report.summary import summarize
    from coablate_flows.study.checks import check_files, checked_plan
    from coablate_flows.study.keys import Study
    from coablate_flows.study.plugins import Catalogue

    settings, manifest = load_settings(), read_manifest(folder)
    files = matched_files(folder, manifest)
    try:
        study = Study.from_record(manifest["study"])
    except (ValidationError, TypeError):
        raise InputError(
            f"The study in {folder / MANIFEST} has been changed. Put it back."
        ) from None
    inputs = check_files(settings, study, [folder / MANIFEST, out])
    given = (file for score_files in files.values() for file in score_files)
    with (
        claimed_folder(out, study_files(study.measures), [*given, *inputs.files(study)]),
        open_services(settings) as services,
    ):
        plan = checked_plan(settings, study, inputs, Catalogue(services))
        with recorded_runner(settings, study.name, services) as runner:
            lookup = write_outputs(out, import_scores(plan, runner, manifest, files))
    print_summary(summarize(lookup))
    stderr.print(f"The report is {out / 'report.html'}, and the tables lie beside it")
