"""The goals of `export`, for one arm. What a run has left in the store is not made again."""

from collections.abc import Mapping
from pathlib import Path

from coablate.caller import argument
from coablate.data.arms import BLIND, BLIND_PLACEBO, WITH
from coablate.errors import InputError, require
from coablate.v1.jobs_pb2 import Artifact
from coablate.v1.trainer_pb2 import Keep
from coablate_flows.design.experiment import SCORES, Condition, Variant
from coablate_flows.families.language_models import model_files
from coablate_flows.inputs.corpora.source import Source
from coablate_flows.outputs.export import (
    ArmText,
    write_corpus,
    write_model,
    write_sentences,
    write_vectors,
)
from coablate_flows.pipeline.graph import Walk
from coablate_flows.pipeline.runner import Runner
from coablate_flows.pipeline.stages.arms import make_arms
from coablate_flows.pipeline.stages.draw import draw_documents
from coablate_flows.pipeline.stages.edits import prepare_edits
from coablate_flows.pipeline.stages.feasible import feasible_design
from coablate_flows.pipeline.stages.read import read_corpus
from coablate_flows.pipeline.stages.scan import scan_corpora
from coablate_flows.pipeline.stages.split import split_corpus
from coablate_flows.pipeline.stages.train import train_request
from coablate_flows.study.checks import check_installed
from coablate_flows.study.design import design_of
from coablate_flows.study.inquiry import chosen_name
from coablate_flows.study.keys import Study
from coablate_flows.study.plan import Plan


def choose_condition(study: Study, arm: str, wishes: Mapping[str, object]) -> Condition:
    """The one that the user means.

    `wishes` may have a value for each of a treatment's columns. One is needed where there is a
    choice.
    """
    design, arms = design_of(study), dict.fromkeys([*study.arms, *study.edits_arms])
    require(arm in arms, f"{argument('arm', arm)}: the study has {', '.join(arms)}.")
    wishes = {column: wish for column, wish in wishes.items() if wish is not None}
    fitting = [treatment for treatment in design.measured_by(SCORES) if arm in treatment.arms]
    if arm == WITH and "rule" not in wishes:
        # An edit's own `with` is meant only if that edit is named.
        fitting = [treatment for treatment in fitting if not treatment.has_own_with]
    if route := wishes.get("route"):
        require(
            route in study.routes,
            f"{argument('route', route)}: the study has {', '.join(study.routes)}.",
        )
        require(arm in (BLIND, BLIND_PLACEBO), f"The arm {arm} has no route to choose.")
    if not fitting:
        blind = [t for t in design.treatments if t.route == route] if route else design.questions
        fitting = [treatment for treatment in blind if arm in treatment.arms]
        require(fitting, f"{argument('arm', arm)}: no rule or edit of the study has it.")
        require(
            wishes.keys().isdisjoint(Variant._fields),
            f"The arm {arm} has no rule, dose, replacement or second order to choose.",
        )
    for column in fitting[0].columns:
        values = list(dict.fromkeys(str(treatment.columns[column]) for treatment in fitting))
        if column in wishes:
            wish = wishes[column]
            fitting = [t for t in fitting if str(t.columns[column]) == str(wish)]
            require(fitting, f"{argument(column, wish)}: the study has {', '.join(values)}.")
        elif len(values) > 1 and (arm != WITH or column == "corpus"):
            raise InputError(f"Add {argument(column)}: the study has {', '.join(values)}.")
    return Condition(fitting[0], arm)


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
    """One condition under one seed. Making one makes its text."""

    def __init__(self, plan: Plan, runner: Runner, condition: Condition, seed: int) -> None:
        treatment, arm = condition
        lacks_it = f"The dataset {treatment.dataset!r} has no arm {arm}."
        require(arm == WITH or treatment in plan.design.treatments, lacks_it)
        plan = plan.of_corpus(treatment.corpus).only(treatment.__eq__).with_seeds([seed])
        self._plan, self._runner, self._seed = plan, runner, seed
        self._corpus, self._walk = plan.corpora[treatment.corpus], Walk(plan, runner)
        # A text can be exported whether or not its models could be scored.
        self._walk.give(feasible_design, plan.design)
        self._walk[prepare_edits]
        self._shards = self._walk[scan_corpora][treatment.corpus].training_shards
        self._overlay = ""
        if arm != WITH or treatment.has_own_with:
            made = self._walk[make_arms][treatment]
            require(arm in made.arms, lacks_it)
            self._overlay = made.overlay(arm, seed)

    def corpus(self, out: Path, as_trained: bool, as_json: bool) -> int:
        """Write its text, and return the number of sentences."""
        split = self._walk[draw_documents][self._corpus.name].splits[self._seed]
        view = self._plan.setup.view if as_trained else None
        text = ArmText(self._runner.artifacts, self._shards, split, self._overlay, view)
        return write_corpus(text, out, as_json)

    def _trained(self) -> Artifact:
        name, seed = self._corpus.name, self._seed
        request = train_request(self._walk, name, seed, self._overlay, Keep(everything=True))
        [model] = self._runner.run_stage("train", {(name, f"seed {seed}"): request}).values()
        return model

    def model(self, out: Path) -> int:
        """Write its language model's folder, and return the number of files."""
        return write_model(self._runner.artifacts, model_files(self._trained()), out)

    def vectors(self, out: Path, binary: bool, contexts: bool) -> int:
        """Write its vectors, and return their number. A run stores too few, so it trains again."""
        plan, runner, engine = self._plan, self._runner, self._plan.plugins.engine
        file = "contexts" if contexts else "vectors"
        require(file in engine.offers, f"The engine {engine.plugin.name} gives no {file}.")
        model = self._trained()
        if "repeatable" not in engine.offers and plan.study.keep_vectors != "all":
            runner.notify(
                "embedding",
                "this training is not repeatable, so these are not the very vectors that the study "
                "scored, unless it is run with `keep_vectors: all`",
            )
        write_vectors(runner.artifacts, model.files[file], model.counts[file], out, binary)
        return model.counts[file]
