"""The command `export`."""

from contextlib import ExitStack
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from coablate.errors import require
from coablate_flows.cli.options import StackStoreFlag, StudyArgument, StudyEncoding, settings_for
from coablate_flows.terminal import stderr

app = typer.Typer()


_CELL_OPTION = typer.Option(help="Needed if the study has several.", show_default=False)


class Exported(StrEnum):
    VECTORS = "vectors"
    CORPUS = "corpus"
    MODEL = "model"
    ARMS = "arms"


@app.command()
def export(
    what: Annotated[Exported, typer.Argument(case_sensitive=False)],
    study_file: StudyArgument,
    out: Annotated[
        Path,
        typer.Option(
            metavar="PATH",
            help="A file, which may end in .gz, .bz2, .xz or .zst; for model or arms, a folder.",
        ),
    ],
    arm: Annotated[
        str,
        typer.Option(
            help="with, without, placebo, blind, blind_placebo or inserted. Without it, a corpus "
            "is written whole, with the reserve."
        ),
    ] = "",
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
    parquet: Annotated[
        bool, typer.Option("--parquet", help="Arms: Parquet, in place of JSON lines.")
    ] = False,
    encoding: StudyEncoding = "utf-8",
    remote: StackStoreFlag = False,
) -> None:
    """Write a corpus, one arm's vectors, text or language model, or all arms for your trainer."""
    from coablate.rpc.embedded import open_services
    from coablate_flows.outputs.earlier_run import EarlierRun
    from coablate_flows.outputs.guard import claimed_empty_folder, claimed_file
    from coablate_flows.pipeline.export import ExportedArm, choose_cell, export_whole_corpus
    from coablate_flows.pipeline.round_trip import export_arms
    from coablate_flows.pipeline.runner import recorded_runner
    from coablate_flows.study.checks import check_files, checked_plan
    from coablate_flows.study.file import load_study
    from coablate_flows.study.plugins import Catalogue

    is_corpus, is_all = what is Exported.CORPUS, what is Exported.ARMS
    is_file = is_corpus or what is Exported.VECTORS
    chosen: list[object] = [corpus, dataset, rule, dose, replacement, second_order]
    require(
        what is Exported.VECTORS or not (binary or contexts),
        "--binary and --contexts are for vectors.",
    )
    require(is_corpus or not (as_trained or as_json), "--as-trained and --json are for a corpus.")
    require(is_all or not parquet, "--parquet is for arms.")
    is_whole = is_corpus and not (arm or any(chosen[1:]) or seed > 1 or as_trained)
    require(is_all or is_whole or arm, "Add --arm, such as `--arm with`.")
    require(
        not is_all or not (arm or any(chosen) or seed > 1),
        "`export arms` writes every arm and seed. Delete the flags that choose one.",
    )
    settings, arm = settings_for(remote), arm.lower()
    with open_services(settings) as services, ExitStack() as held:
        catalogue = Catalogue(services)
        earlier = EarlierRun.read(study_file) if study_file.name == "provenance.json" else None
        study = earlier.study if earlier else load_study(study_file, encoding, catalogue)
        if is_whole:
            # The list that an edit names may be the one that is about to be made from this.
            inputs = check_files(
                settings, study.model_copy(update={"edits": {}}), [study_file, out]
            )
        else:
            inputs = check_files(settings, study, [study_file, out])
        if is_file:
            held.enter_context(claimed_file(out, [study_file, *inputs.files(study)]))
        else:
            held.enter_context(claimed_empty_folder(out))
        if is_whole:
            with recorded_runner(settings, "export", services) as runner:
                count = export_whole_corpus(runner, study, corpus, out, as_json)
            stderr.print(f"{out} has all {count:,} sentences")
            return
        require(seed <= study.seeds, f"--seed {seed}: the study's last seed is {study.seeds}.")
        require(
            what is not Exported.MODEL or study.reads_sentences,
            "The study trains no language model. Use `export vectors`.",
        )
        cell = None if is_all else choose_cell(study, arm, chosen)
        plan = checked_plan(settings, study, inputs, catalogue)
        with recorded_runner(settings, "export", services) as runner:
            if cell is None:
                count = export_arms(plan, runner, out, "parquet" if parquet else "jsonl")
                stderr.print(f"{out} has {count:,} texts to train on, which manifest.json lists")
                return
            made = ExportedArm(plan, runner, cell, arm, seed)
            if earlier:
                earlier.check_same(plan, runner.log)
            if is_corpus:
                written = f"{made.corpus(out, as_trained, as_json):,} sentences"
            elif is_file:
                written = f"{made.vectors(out, binary, contexts):,} vectors"
            else:
                written = f"a model of {made.model(out)} files, which transformers loads"
    stderr.print(f"{out} has {written}")
