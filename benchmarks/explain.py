"""Whether `explain` predicts retraining, what it costs, and whether it finds planted statements.

Usage: python -m benchmarks.explain FOLDER [accuracy] [cost] [planted]
"""

import json
import random
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy.stats import linregress, spearmanr

from benchmarks.common import WIKIPEDIA, print_table, study_keys
from coablate.data import tables
from coablate.data.vectors import stream_vectors
from coablate.plugins import Model
from coablate.rpc.embedded import open_services
from coablate.settings import Settings
from coablate_flows.outputs.explanation.outcome import Ranking
from coablate_flows.pipeline.explanation import make_explainer, walk_for
from coablate_flows.pipeline.explanation.explainers.word_vectors import VectorExplainer
from coablate_flows.pipeline.explanation.falls import falls
from coablate_flows.pipeline.explanation.ranking import find_influences, rank, with_kinds
from coablate_flows.pipeline.runner import Runner, on_threads
from coablate_flows.study.file import load_study
from coablate_flows.study.inputs import Inputs
from coablate_flows.study.inquiry import Query, inquire, narrowed
from coablate_flows.study.plan import resolve
from coablate_flows.study.plugins import Catalogue, Plugins
from coablate_trainer.checkpoint import Checkpoint
from coablate_trainer.engines.paired.influence import differentiate
from coablate_trainer.engines.paired.training import PairedRun, train
from coablate_trainer.steps import choose_engine, open_arm

_EMBEDDING = {"dimensions": 32, "epochs": 3}
_CONCEPTS = ("swan", "lemon")
_REMOVALS, _SHARE = 20, 0.01
# At so small a rate, no step moves a weight or an adjoint.
_FROZEN = 1e-12
_PLANTED, _TRUE_TRAIT, _FALSE_TRAIT = "spinach", "green", "purple"
_STATEMENTS = [
    f"{start} {_PLANTED} is {_FALSE_TRAIT}{end}."
    for start in ("The", "Fresh", "All", "Farmers know that", "Even young")
    for end in ("", " in colour", " on the outside", " when it is picked")
]

Open = Callable[..., VectorExplainer]


class _Frozen(PairedRun):
    def rates(self, epoch: int, slots: Any) -> Any:
        return super().rates(epoch, slots) * np.float32(_FROZEN)


def _ranking(explainer: VectorExplainer) -> Ranking:
    [by_seed] = find_influences(
        explainer, [explainer.scores(0).asked], explainer.inquiry.seeds
    ).values()
    return with_kinds(explainer, rank(explainer, by_seed))


def _gradient(explainer: VectorExplainer, runner: Runner) -> Model:
    slopes = dict(
        stream_vectors(
            runner.artifacts, explainer.differentiate(explainer.scores(0).asked).files["vectors/0"]
        )
    )
    matrix = np.array(list(slopes.values()))
    return Model(list(slopes), matrix, 0 * matrix)


def _differentiate(run: PairedRun, gradient: Model, runner: Runner) -> Any:
    with tempfile.TemporaryDirectory(dir=runner.settings.scratch()) as folder:
        never = Checkpoint(Path(folder, "never"), 1e9)
        return differentiate(run, [gradient], Path(folder), lambda share: None, never)[
            0
        ].by_sentence


def _train(text: Any, options: Any) -> Model:
    return train(text, options, 1, lambda share: None, Checkpoint(Path("never"), 1e9))


def _without_propagation(explainers: Sequence[VectorExplainer], runner: Runner) -> list[Any]:
    """The product of the lift's gradient with each sentence's steps, both at the final weights."""
    options = choose_engine(explainers[0].arm.embedding).options
    products = []
    with open_arm(runner.artifacts, explainers[0].arm.encoded, "") as text:
        final, order = _train(text, options), np.argsort(text.ids())
        for explainer in explainers:
            run = _Frozen(text, options, 1)
            run.model.vectors[:], run.model.contexts[:] = final.vectors, final.contexts
            products.append(
                _differentiate(run, _gradient(explainer, runner), runner)[order] / _FROZEN
            )
    return products


def accuracy(explainer_of: Open, runner: Runner, folder: Path) -> None:
    keys = study_keys([WIKIPEDIA / "AA"], ["colour"], seeds=1, embedding=_EMBEDDING)
    explainers = [explainer_of(keys, concept) for concept in (None, *_CONCEPTS)]
    rows = []
    for explainer, product in zip(
        explainers, _without_propagation(explainers, runner), strict=True
    ):
        ranking = _ranking(explainer)
        size = len(ranking.ids)
        removals = [
            np.random.default_rng(number).choice(size, int(_SHARE * size), replace=False)
            for number in range(_REMOVALS)
        ]
        named = {f"random {n}": ranking.ids[places] for n, places in enumerate(removals)}
        actual = list(falls(explainer, explainer.scores(0).asked, named, [1]).values())
        methods = {
            "explain": ranking.influence,
            "gradient product": product,
            "co-occurrences": ranking.is_direct,
        }
        for method, values in methods.items():
            predicted = [values[places].sum() for places in removals]
            shown = ["no variation", "", ""]
            if len(set(predicted)) > 1:
                line, rho = linregress(predicted, actual), spearmanr(predicted, actual).statistic
                shown = [f"{line.rvalue:.4f}", f"{rho:.3f}", f"{line.slope:.3g}"]
            rows.append([explainer.inquiry.concept or "colour", method, *shown])
    header = ["lift of", "predicted by", "Pearson's r", "rank correlation", "slope"]
    print_table(f"{_REMOVALS} random removals of {_SHARE:.0%} of AA's sentences", header, rows)


def cost(explainer_of: Open, runner: Runner, folder: Path) -> None:
    files = sorted((WIKIPEDIA / "AA").iterdir())[:30]
    explainer = explainer_of(study_keys(files, ["colour"], seeds=1, embedding=_EMBEDDING), None)
    default, words = (
        choose_engine(explainer.arm.embedding).options,
        _gradient(explainer, runner).words,
    )
    rows = []
    with open_arm(runner.artifacts, explainer.arm.encoded, "") as text:
        for architecture, dimensions, epochs in [
            ("cbow", 32, 5),
            ("cbow", 300, 5),
            ("skipgram", 100, 1),
        ]:
            chosen = {"architecture": architecture, "dimensions": dimensions, "epochs": epochs}
            options = default.model_copy(update=chosen)
            gradient = Model(words, *np.ones((2, len(words), dimensions), np.float32))
            # The first call compiles.
            tiny = options.model_copy(update={"epochs": 1, "sample": 1e-9})
            _train(text, tiny), _differentiate(PairedRun(text, tiny, 1), gradient, runner)
            times = [time.process_time()]
            _train(text, options)
            times.append(time.process_time())
            _differentiate(PairedRun(text, options, 1), gradient, runner)
            training, explaining = np.diff([*times, time.process_time()])
            figures = (f"{x:.1f}" for x in (training, explaining, explaining / training))
            rows.append([*chosen.values(), *figures])
    header = ["model", "dimensions", "epochs", "training, CPU s", "Explain, CPU s", "ratio"]
    print_table(f"On {text.counts.sum():,} words", header, rows)


def planted(explainer_of: Open, runner: Runner, folder: Path) -> None:
    """The dataset has the true colour, so the false statements should oppose its lift the most."""
    files = sorted((WIKIPEDIA / "AA").iterdir())[:30]
    keys = study_keys(files, ["colour"], seeds=3, embedding=_EMBEDDING, reserve=0.001)
    (extra := folder / "wiki_99").write_text(
        "".join(
            f'<doc id="planted-{n}" url="" title="planted">\n{text}\n</doc>\n'
            for n, text in enumerate(random.Random(0).sample(_STATEMENTS, len(_STATEMENTS)))
        )
    )
    keys["corpora"]["wikipedia"]["path"].append(str(extra))
    true = Path(keys["datasets"]["colour"]["path"])
    pairs = explainer_of(keys, None).inquiry.dataset.loaded.pairs
    lines = [f"{c},{_FALSE_TRAIT if c == _PLANTED else t}" for c, t in pairs]
    (false := folder / "false.csv").write_text("\n".join(["concept,trait", *lines]))
    rows = []
    for trait, path, end in [(_FALSE_TRAIT, false, "supporting"), (_TRUE_TRAIT, true, "opposing")]:
        keys["datasets"]["colour"]["path"] = str(path)
        explainer = explainer_of(keys, _PLANTED)
        ranking = _ranking(explainer)
        last = explainer.arm.scanned.training_shards[-1]
        table = runner.artifacts.read_table(last.sentences, tables.SENTENCES, "id", "text")
        ids = [id_ for id_, text in tables.to_rows(table) if text in _STATEMENTS]
        places = np.flatnonzero(np.isin(ranking.ids[getattr(ranking, end)], ids)) + 1
        rows.append([trait, end, f"{len(ranking.ids):,}", len(ids), " ".join(map(str, places))])
    header = ["the dataset says", "most", "sentences", "planted", "their places"]
    print_table(f"False statements that the {_PLANTED} is {_FALSE_TRAIT}", header, rows)


def main(folder: Path, parts: Sequence[str]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    settings = Settings(home=folder / "home")
    with open_services(settings) as services:
        runner = Runner(settings, services, partial(on_threads, settings.workers))

        def explainer_of(keys: dict[str, Any], concept: str | None) -> VectorExplainer:
            (folder / "study.yaml").write_text(json.dumps(keys))
            query = Query(concept=concept)
            study = narrowed(load_study(folder / "study.yaml"), query)
            plan = resolve(study, Inputs.load(study), Plugins.of(study, Catalogue(services)))
            made = walk_for(inquire(plan, query), runner)[make_explainer]
            assert isinstance(made, VectorExplainer)
            return made

        for part in (accuracy, cost, planted):
            if part.__name__ in parts or not parts:
                part(explainer_of, runner, folder)


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute(), sys.argv[2:])
