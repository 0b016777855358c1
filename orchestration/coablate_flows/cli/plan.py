"""`plan`."""

import json
import shutil
from datetime import timedelta
from textwrap import TextWrapper
from typing import TYPE_CHECKING, Annotated

import typer

from coablate_flows.cli.options import StackStoreFlag, StudyArgument, StudyEncoding
from coablate_flows.execution.settings import settings_for
from coablate_flows.terminal import stderr

if TYPE_CHECKING:
    from coablate_flows.planning.forecast import Forecast

app = typer.Typer()

_WIDTH = 100


@app.command()
def plan(
    study_file: StudyArgument,
    encoding: StudyEncoding = "utf-8",
    as_json: Annotated[bool, typer.Option("--json", help="One JSON object.")] = False,
    remote: StackStoreFlag = False,
) -> None:
    """Check a study's inputs, say whether it can succeed, and estimate its work."""
    from coablate.data.text_table import Table
    from coablate.rpc.embedded import open_services
    from coablate_flows.design.experiment import SCORES
    from coablate_flows.outputs.summary import print_tables
    from coablate_flows.planning.forecast import forecast
    from coablate_flows.planning.wording import as_record, step_record
    from coablate_flows.study.design import design_of
    from coablate_flows.study.file import load_study
    from coablate_flows.study.plugins import Catalogue

    settings = settings_for(remote)
    with open_services(settings) as services:
        study = load_study(study_file, encoding, Catalogue(services))
        compared = design_of(study).measured_by(SCORES)
        # These need no input, so they can be seen before anything is downloaded.
        if compared and not as_json:
            rows = [[*treatment.group, ", ".join(treatment.labels)] for treatment in compared]
            last = "interventions" if any(treatment.labels for treatment in compared) else ""
            header = ["corpus", "dataset", "rule", last]
            print_tables([Table(f"Comparisons: {len(compared)}", header, rows, (0, 1, 2, 3))])
        planned = forecast(settings, study, study_file, services)
    for notice in planned.notices:
        stderr.print(f"Notice: {notice}.")
    if as_json:
        record = {
            "comparisons": [treatment.columns for treatment in compared],
            "questions": [
                {"corpus": blind.corpus, "dataset": blind.dataset, "arms": list(blind.arms)}
                for blind in planned.questions
            ],
            "edits": [
                {"corpus": corpus, "name": name, "about": about}
                for (corpus, name), about in planned.edits.items()
            ],
            "outlook": [as_record(outlook) for outlook in planned.outlooks],
            "routes": [step_record(step) for step in planned.ladders],
            "words": {name: count for name, (count, _) in planned.words.items()},
            "training": planned.training,
            "stages": [stage._asdict() for stage in planned.stages],
            "explain": [cost._asdict() for cost in planned.explanations],
            "workers": settings.workers,
        }
        print(json.dumps(record | planned.totals._asdict(), ensure_ascii=False))
    else:
        _print_forecast(planned, settings.workers)


def _print_forecast(planned: "Forecast", workers: int) -> None:
    """The verdicts come last, and so stay on the screen."""
    from coablate.data.text_table import Table
    from coablate_flows.outputs.summary import print_tables
    from coablate_flows.planning.wording import details, ladder_table, verdict

    rows = [[blind.corpus, blind.dataset, ", ".join(blind.arms)] for blind in planned.questions]
    caption = f"The three questions: {len(rows)}"
    if rows:
        print_tables([Table(caption, ["corpus", "dataset", "arms"], rows, (0, 1, 2))])
    for outlook in planned.outlooks:
        _print_paragraphs(f"{outlook.dataset} in {outlook.corpus}", details(outlook))
    if planned.ladders:
        print_tables([ladder_table(planned.ladders)])
    for (corpus, name), about in planned.edits.items():
        _print_paragraphs(f"The edit {name} in {corpus}", [about])
    for corpus, settings in planned.training.items():
        named = (f"{key} {value}" for key, value in settings.items() if value is not None)
        _print_paragraphs(f"The training on {corpus}", [f"{', '.join(named)}."])
    _print_work(planned, workers)
    if verdicts := [f"{o.dataset} in {o.corpus}: {verdict(o)}" for o in planned.outlooks]:
        _print_paragraphs("Can the study succeed?", verdicts)


def _print_paragraphs(heading: str, paragraphs: list[str]) -> None:
    width = min(shutil.get_terminal_size((_WIDTH, 0)).columns, _WIDTH)
    wrapper = TextWrapper(width, "  ", "    ", break_on_hyphens=False)
    print("", heading, *map(wrapper.fill, paragraphs), sep="\n")


def _print_work(planned: "Forecast", workers: int) -> None:
    from rich.filesize import decimal

    from coablate.data.text_table import Table
    from coablate_flows.outputs.summary import print_tables

    def clock(seconds: float) -> str:
        return str(timedelta(seconds=round(seconds)))

    def size(count: int) -> str:
        return decimal(count) if count else ""

    words = [
        [name, f"{count:,}" if is_exact else f"about {float(f'{count:.2g}'):,.0f}"]
        for name, (count, is_exact) in planned.words.items()
    ]
    work = [
        [
            stage.corpus,
            stage.stage,
            f"{stage.steps:,}",
            f"{stage.cached:,}",
            clock(stage.cpu_seconds),
            size(stage.memory_bytes),
            size(stage.disk_bytes),
        ]
        for stage in planned.stages
    ]
    header = ["corpus", "stage", "steps", "cached", "CPU left", "memory of a step", "disk"]
    totals = planned.totals
    overall = [
        [f"time, with {workers} workers" if workers > 1 else "time", clock(totals.seconds)],
        ["memory, all processes", decimal(totals.memory_bytes)],
        ["disk, in the store", decimal(totals.disk_bytes)],
    ]
    explaining = [
        [
            cost.corpus,
            *map(clock, [cost.cpu_seconds, cost.part_cpu_seconds]),
            *map(decimal, [cost.memory_bytes, cost.disk_bytes]),
        ]
        for cost in planned.explanations
    ]
    costs = ["corpus", "CPU", "each further score", "memory", "temporary disk"]
    print_tables(
        [
            Table("Corpora", ["corpus", "words"], words),
            Table("Work", header, work, (0, 1)),
            Table("Estimate for what is left", ["", "about"], overall),
        ]
    )
    if explaining:
        print_tables([Table("`explain` would need, for each seed", costs, explaining)])
