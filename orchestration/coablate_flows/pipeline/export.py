"""Makes one arm of a study, for `export`. What a run has left in the store is not made again."""

from dataclasses import replace
from pathlib import Path

from coablate.caller import argument
from coablate.data.arms import BLIND, BLIND_PLACEBO, WITH
from coablate.errors import InputError, require
from coablate.v1.jobs_pb2 import Artifact
from coablate_flows.inputs.corpora.source import Source
from coablate_flows.outputs.export import (
    ArmText,
    write_corpus,
    write_model,
    write_sentences,
    write_vectors,
)
from coablate_flows.pipeline.ablation import search_corpora
from coablate_flows.pipeline.runner import Runner
from coablate_flows.pipeline.stages.edit import ablate
from coablate_flows.pipeline.stages.language_models import model_files, train_request
from coablate_flows.pipeline.stages.read import read_corpus
from coablate_flows.pipeline.stages.split import split_corpus
from coablate_flows.pipeline.stages.train import encode
from coablate_flows.study.cells import Cell, blind_cell, cells_of, own_arms
from coablate_flows.study.checks import check_installed
from coablate_flows.study.inquiry import chosen_name
from coablate_flows.study.keys import Study
from coablate_flows.study.plan import Plan


def choose_cell(study: Study, arm: str, given: list[object]) -> Cell:
    """The removal that the flags name.

    `given` has a value or None for each field. One is needed where there is a choice.
    """
    cells = cells_of(study)
    arms = dict.fromkeys([*study.arms, *study.edits_arms])
    require(arm in arms, f"{argument('arm', arm)}: the study has {', '.join(arms)}.")
    if arm != WITH:
        cells = [each for each in cells if arm in (own_arms(study, each.rule) or study.rule_arms)]
    elif given[2] is None:
        # An edit's own `with` is meant only if --rule names that edit.
        cells = [each for each in cells if not own_arms(study, each.rule)]
    require(
        cells or arm in study.blind_arms,
        f"{argument('arm', arm)}: no rule or edit of the study has it.",
    )
    if arm in (BLIND, BLIND_PLACEBO) or not cells:
        require(
            given[2:] == [None] * len(given[2:]),
            f"The arm {arm} has no rule, dose, replacement or second order to choose.",
        )
        cells = [
            blind_cell(name, dataset, study)
            for name, corpus in study.corpora.items()
            for dataset in study.datasets_in(corpus.language)
        ]
    for field, wish in zip(Cell._fields, given, strict=True):
        values = list(dict.fromkeys(str(getattr(cell, field)) for cell in cells))
        if wish is not None:
            cells = [cell for cell in cells if str(getattr(cell, field)) == str(wish)]
            require(cells, f"{argument(field, wish)}: the study has {', '.join(values)}.")
        elif len(values) > 1 and (arm != WITH or field == "corpus"):
            raise InputError(f"Add {argument(field)}: the study has {', '.join(values)}.")
    return cells[0]


def export_whole_corpus(
    runner: Runner, study: Study, name: str | None, out: Path, as_json: bool
) -> int:
    """Write every sentence, whichever seed holds it back, and return their number."""
    name = chosen_name("corpus", name, study.corpora)
    corpus = study.corpora[name]
    check_installed(runner.settings, corpus.language)
    read = read_corpus(runner, name, Source.find(corpus))
    split = split_corpus(runner, name, corpus.language, read, study.tagging == "all")
    return write_sentences(runner.artifacts, split.sentences, out, as_json)


class ExportedArm:
    def __init__(self, plan: Plan, runner: Runner, cell: Cell, arm: str, seed: int) -> None:
        self._plan, self._runner, self._seed = plan.of_corpus(cell.corpus), runner, seed
        whole = plan.corpora[cell.corpus]
        removal = (plan.removals | plan.blind_removals).get(cell)
        lacks_it = f"The dataset {cell.dataset!r} has no arm {arm}."
        require(arm == WITH or (removal and arm in removal.arms), lacks_it)
        self._searched = search_corpora(self._plan, runner)
        # The first split is the one that is encoded.
        self._corpus = replace(whole, splits={n: whole.splits[n] for n in (1, seed)})
        self._overlay = ""
        if removal and (arm != WITH or own_arms(plan.study, cell.rule)):
            corpora = {cell.corpus: replace(whole, splits={seed: whole.splits[seed]})}
            made = ablate(runner, {cell: removal}, corpora, self._searched.scanned)[cell]
            require(arm in made.arms, lacks_it)
            self._overlay = made.overlay(arm, seed)

    def corpus(self, out: Path, as_trained: bool, as_json: bool) -> int:
        """Write its text, and return the number of sentences."""
        corpus = self._corpus
        shards, split = (
            self._searched.scanned[corpus.name].training_shards,
            corpus.splits[self._seed],
        )
        view = corpus.view if as_trained else None
        text = ArmText(self._runner.artifacts, shards, split, self._overlay, view)
        return write_corpus(text, out, as_json)

    def _trained(self) -> Artifact:
        plan, runner, searched = self._plan, self._runner, self._searched
        name, seed, least = self._corpus.name, self._seed, plan.training.min_count
        encoded = encode(runner, {name: self._corpus}, searched.scanned, searched.terms, least)
        request = train_request(searched.embeddings[name], encoded[name][seed], self._overlay, seed)
        [model] = runner.run_stage("train", {(name, f"seed {seed}"): request}).values()
        return model

    def model(self, out: Path) -> int:
        """Write its language model's folder, and return the number of files."""
        files = model_files(self._trained())
        write_model(self._runner.artifacts, files, out)
        return len(files)

    def vectors(self, out: Path, binary: bool, contexts: bool) -> int:
        """Write its vectors, and return their number. A run stores too few, so it trains again."""
        plan, runner, engine = self._plan, self._runner, self._plan.plugins.engine
        file = "contexts" if contexts else "vectors"
        require(file in engine.offers, f"The engine {engine.plugin.name} gives no {file}.")
        model = self._trained()
        if "repeatable" not in engine.offers and not plan.training.keep_all:
            runner.notify(
                "embedding",
                "this training is not repeatable, so these are not the very vectors that the study "
                "scored, unless it is run with `keep_vectors: all`",
            )
        write_vectors(runner.artifacts, model.files[file], model.counts[file], out, binary)
        return model.counts[file]
