"""The command `export`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from coablate.errors import require
from coablate.settings import load_settings
from coablate_flows.cli.options import StudyArgument, StudyEncoding
from coablate_flows.terminal import stderr

app = typer.Typer()


_CELL_OPTION = typer.Option(help="Needed if the study has several.", show_default=False)


class Exported(StrEnum):
    VECTORS = "vectors"
    CORPUS = "corpus"


@app.command()
def export(
    what: Annotated[Exported, typer.Argument(case_sensitive=False)],
    study_file: StudyArgument,
    arm: Annotated[
        str, typer.Option(help="with, without, placebo, blind, blind_placebo or inserted.")
    ],
    out: Annotated[Path, typer.Option(metavar="FILE", help="May end in .gz, .bz2, .xz or .zst.")],
    corpus: Annotated[str | None, _CELL_OPTION] = None,
    dataset: Annotated[str | None, _CELL_OPTION] = None,
    rule: Annotated[str | None, _CELL_OPTION] = None,
    dose: Annotated[float | None, _CELL_OPTION] = None,
    replacement: Annotated[str | None, _CELL_OPTION] = None,
    second_order: Annotated[str | None, _CELL_OPTION] = None,
    seed: Annotated[int, typer.Option(min=1, max=1000, help="Each has a split of its own.")] = 1,
    binary: Annotated[bool, typer.Option("--binary", help="Vectors: the binary format.")] = False,
    contexts: Annotated[
        bool, typer.Option("--contexts", help="Vectors: the output vectors.")
    ] = False,
    as_trained: Annotated[
        bool, typer.Option("--as-trained", help="Corpus: the view's words, not the sentences.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Corpus: JSON lines.")] = False,
    encoding: StudyEncoding = "utf-8",
) -> None:
    """Write one arm's vectors in word2vec's format, or its corpus, a sentence a line."""
    from coablate.rpc.embedded import open_services
    from coablate_flows.outputs.earlier_run import EarlierRun
    from coablate_flows.outputs.folder import refuse_overwriting
    from coablate_flows.pipeline.export import ExportedArm, choose_cell
    from coablate_flows.pipeline.runner import recorded_runner
    from coablate_flows.study.checks import check_files, checked_plan
    from coablate_flows.study.file import load_study
    from coablate_flows.study.plugins import Catalogue

    is_corpus = what is Exported.CORPUS
    require(not (is_corpus and (binary or contexts)), "--binary and --contexts are for vectors.")
    require(is_corpus or not (as_trained or as_json), "--as-trained and --json are for a corpus.")
    require(not out.is_dir(), f"--out {out} is a folder. Name a file.")
    settings, arm = load_settings(), arm.lower()
    with open_services(settings) as services:
        catalogue = Catalogue(services)
        earlier = EarlierRun.read(study_file) if study_file.name == "provenance.json" else None
        study = earlier.study if earlier else load_study(study_file, encoding, catalogue)
        inputs = check_files(settings, study, study_file, out, is_file=True)
        refuse_overwriting(out, [out], [study_file, *inputs.files(study)])
        require(seed <= study.seeds, f"--seed {seed}: the study's last seed is {study.seeds}.")
        cell = choose_cell(study, arm, [corpus, dataset, rule, dose, replacement, second_order])
        plan = checked_plan(settings, study, inputs, catalogue)
        with recorded_runner(settings, "export", services) as runner:
            chosen = ExportedArm(plan, runner, cell, arm, seed)
            if earlier:
                earlier.check_same(plan, runner.log)
            if is_corpus:
                written = f"{chosen.corpus(out, as_trained, as_json):,} sentences"
            else:
                written = f"{chosen.vectors(out, binary, contexts):,} vectors"
    stderr.print(f"{out} has {written}")
