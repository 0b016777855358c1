"""Whether a transformer's influences predict retraining, what they cost, and how smooth it is.

Usage: python -m benchmarks.transformer_influence childes|wikipedia [REMOVALS]
       python -m benchmarks.transformer_influence steps|seeds

It works in the user's store, so it shares every model with `explain` on the two examples.
"""

import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file
from scipy.stats import linregress
from transformers import AutoTokenizer

from benchmarks.common import print_table
from coablate.data import attribution
from coablate.rpc.embedded import open_services
from coablate.rpc.folders import write_files
from coablate.settings import load_settings
from coablate_flows.families.language_models import model_files
from coablate_flows.pipeline.explanation import make_explainer, walk_for
from coablate_flows.pipeline.explanation.explainers.language_models import LanguageModelExplainer
from coablate_flows.pipeline.explanation.falls import falls
from coablate_flows.pipeline.explanation.ranking import find_influences, rank
from coablate_flows.pipeline.runner import Runner, on_threads
from coablate_flows.study.file import load_study
from coablate_flows.study.inputs import Inputs
from coablate_flows.study.inquiry import Query, inquire, narrowed
from coablate_flows.study.keys import Study
from coablate_flows.study.plan import resolve
from coablate_flows.study.plugins import Catalogue, Plugins
from coablate_trainer.engines.transformer.hardware import Hardware
from coablate_trainer.engines.transformer.new_model import NewModel
from coablate_trainer.engines.transformer.optimizer import starting_state
from coablate_trainer.engines.transformer.score_gradient import SentenceSum
from coablate_trainer.score_gradients import read_sentence_gradient
from coablate_trainer.steps import choose_engine, open_arm

_EXAMPLES = Path(__file__).parents[1] / "examples/language-models"
_QUERIES = {"childes": Query(edit="plurals"), "wikipedia": Query()}
_REMOVALS, _SHARE = 20, 0.01
_TOPS = (40, 400, 4000)
# About 10,000 sentences of Wikipedia, for which 10 epochs are the default.
_SMALL_WORDS, _EPOCHS = 240_000, (1, 3, 10)


def _explainer(study: Study, query: Query, runner: Runner) -> LanguageModelExplainer:
    study = narrowed(study, query)
    plan = resolve(study, Inputs.load(study), Plugins.of(study, Catalogue(runner.client)))
    made = walk_for(inquire(plan, query), runner)[make_explainer]
    assert isinstance(made, LanguageModelExplainer)
    return made


def _texts(explainer: LanguageModelExplainer) -> list[list[str]]:
    """The words of the sentences that are trained on, in the order of their ids."""
    arm = explainer.arm
    with open_arm(arm.runner.artifacts, arm.encoded, arm.overlay) as text:
        words, by_id = text.vocabulary(), dict(zip(text.ids().tolist(), text, strict=True))
        return [[words[word] for word in by_id[id_]] for id_ in arm.sentence_ids().tolist()]


def _gradient_products(explainer: LanguageModelExplainer, removed: list[list[str]]) -> list[float]:
    """The score's gradient times that of each set's log-probability, in the finished model."""
    arm, asked = explainer.arm, explainer.scores(0).asked
    with tempfile.TemporaryDirectory() as folder:
        write_files(arm.runner.artifacts, model_files(arm.models[0].artifact), Path(folder))
        tokenizer = AutoTokenizer.from_pretrained(folder)
        weights = load_file(Path(folder, "model.safetensors"))
    size, processor = choose_engine(arm.embedding).options.resolved, torch.device("cpu")
    model = NewModel(tokenizer, size, 0, 0, Hardware(processor, torch.float32))
    model.state = starting_state(weights)
    [score] = explainer.explain_requests([asked])[0].scores
    of_score = SentenceSum(
        model, read_sentence_gradient(arm.runner.artifacts, "", score)
    ).gradient()
    products = []
    for texts in removed:
        of_loss = model.gradients([np.array(ids, np.int32) for ids in tokenizer(texts).input_ids])
        products.append(-sum(float((of_score[n] * of_loss[n]).sum()) for n in of_score))
    return products


def accuracy(explainer: LanguageModelExplainer, count: int) -> None:
    scores, seeds = explainer.scores(0), explainer.inquiry.seeds[:1]
    ranking = rank(explainer, find_influences(explainer, [scores.asked], seeds)[scores.asked])
    size, texts = len(ranking.ids), _texts(explainer)
    removals = [
        np.random.default_rng(number).choice(size, round(_SHARE * size), replace=False)
        for number in range(count)
    ]
    named = {f"random {n}": ranking.ids[places] for n, places in enumerate(removals)}
    actual = list(falls(explainer, scores.asked, named, seeds).values())
    asked = {w for text in explainer.inquiry.dataset.loaded.sentences for w in text.lower().split()}
    overlap = np.array([sum(word.lower() in asked for word in words) for words in texts])
    removed = [[" ".join(texts[place]) for place in places] for places in removals]
    methods: dict[str, Any] = {
        "explain": [ranking.influence[places].sum() for places in removals],
        "gradient product": _gradient_products(explainer, removed),
        "word overlap": [overlap[places].sum() for places in removals],
    }
    lines = {method: linregress(predicted, actual) for method, predicted in methods.items()}
    rows = [[name, f"{line.rvalue:.3f}", f"{line.slope:.3g}"] for name, line in lines.items()]
    title = f"{count} random removals of {_SHARE:.0%} of {size:,} sentences"
    print_table(title, ["predicted by", "Pearson's r", "slope"], rows)
    pairs = [
        [f"{fall:+.5f}" for fall in pair] for pair in zip(methods["explain"], actual, strict=True)
    ]
    print_table("The falls", ["predicted", "actual"], pairs)


def cost(explainer: LanguageModelExplainer) -> None:
    trained, request = (
        explainer.arm.models[0].artifact,
        explainer.explain_requests([explainer.scores(0).asked])[0],
    )
    [explained] = explainer.runner.run_stage("explain", {("cost",): request}).values()
    rows = [
        [
            name,
            f"{done.cpu_seconds:.0f}",
            f"{done.cpu_seconds / trained.cpu_seconds:.2f}",
            f"{done.peak_memory_bytes / 1e6:.0f}",
        ]
        for name, done in [("Train", trained), ("Explain", explained)]
    ]
    parameters, steps = trained.counts["parameters"], trained.counts["steps"]
    disk = attribution.state_bytes(parameters) * -(-steps // attribution.segment_steps(parameters))
    title = f"One score and seed, over {steps:,} steps, with {disk / 1e6:.0f} MB of snapshots"
    print_table(title, ["call", "CPU s", "in trainings", "peak MB"], rows)


def over_seeds(explainer: LanguageModelExplainer) -> None:
    """How much influence each seed gives the sentences that the other seeds rank highest."""
    asked = explainer.scores(0).asked
    files = find_influences(explainer, [asked], explainer.inquiry.seeds)[asked]
    by_seed, rows = rank(explainer, files).by_seed, []
    for by, combine in [("mean", partial(np.mean, axis=0)), ("expected", explainer.expected)]:
        sums = []
        for left_out, influences in enumerate(by_seed):
            strongest_first = np.argsort(-combine(np.delete(by_seed, left_out, axis=0)))
            sums.append([influences[strongest_first[:size]].sum() for size in _TOPS])
        rows.append([by, *(f"{total:.3f}" for total in np.mean(sums, axis=0))])
    correlation = np.corrcoef(by_seed)[np.triu_indices(len(by_seed), 1)].mean()
    title = f"The top's influence under a seed that is left out (seeds correlate {correlation:.2f})"
    print_table(title, ["ranked by", *(f"top {size:,}" for size in _TOPS)], rows)


def _smoothness_rows(explainer: LanguageModelExplainer) -> list[list[str]]:
    counts = explainer.arm.models[0].artifact.counts
    sizes = [f"{counts[name]:,}" for name in ("sentences", "steps")]
    return [
        [*sizes, f"{trial.last_share:.0%}", f"{trial.correlation:.3f}", f"{trial.slope:.2f}"]
        for trial in explainer.smoothness
    ]


def _small(epochs: int) -> Study:
    study = load_study(_EXAMPLES / "wikipedia-explained.yaml")
    corpora = {n: c.model_copy(update={"words": _SMALL_WORDS}) for n, c in study.corpora.items()}
    embedding = study.embedding.model_copy(update={"epochs": epochs})
    return study.model_copy(update={"corpora": corpora, "embedding": embedding})


def main(part: str, removals: int = _REMOVALS) -> None:
    settings = load_settings()
    torch.set_num_threads(1)
    with open_services(settings) as services:
        runner = Runner(settings, services, partial(on_threads, settings.workers))
        if part == "steps":
            explainers = [_explainer(_small(epochs), Query(), runner) for epochs in _EPOCHS]
        elif part == "seeds":
            study = load_study(_EXAMPLES / "childes-explained.yaml")
            explainers = [_explainer(study, _QUERIES["childes"], runner)]
            over_seeds(explainers[0])
        else:
            study = load_study(_EXAMPLES / f"{part}-explained.yaml")
            explainers = [_explainer(study, _QUERIES[part], runner)]
            accuracy(explainers[0], removals)
            cost(explainers[0])
    rows = [row for explainer in explainers for row in _smoothness_rows(explainer)]
    header = ["sentences", "steps", "last part", "correlation", "slope"]
    print_table("Smoothness, across the dataset's sentences", header, rows)


if __name__ == "__main__":
    main(sys.argv[1], *map(int, sys.argv[2:]))
