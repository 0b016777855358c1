"""The paired engine beside gensim, on `wikipedia-en/AA`: speed, quality, noise and a real effect.

Usage: python -m benchmarks.engines NEW_FOLDER
"""

import os
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import product
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pyarrow as pa

from benchmarks.common import WIKIPEDIA, print_table, spread, study_keys
from benchmarks.training import Job, Trained, train
from coablate.data import tables
from coablate.rpc.embedded import open_services
from coablate.settings import load_settings
from coablate.store.key_forms import by_enum
from coablate.v1.trainer_pb2 import ARCHITECTURE_SKIPGRAM, Embedding, EncodedCorpus
from coablate_evaluator.statistics.effects import judge_family, mean_difference
from coablate_flows.pipeline.graph import Walk
from coablate_flows.pipeline.runner import Runner, on_threads
from coablate_flows.pipeline.stages.arms import make_arms
from coablate_flows.pipeline.stages.encode import encode_corpora
from coablate_flows.pipeline.stages.train import choose_embeddings
from coablate_flows.study.checks import checked_plan
from coablate_flows.study.inputs import Inputs
from coablate_flows.study.keys import Study
from coablate_flows.study.plugins import Catalogue
from coablate_trainer.mapped import MappedBatches
from coablate_trainer.steps import open_arm

_SEEDS = (1, 2, 3)
ONE_REMOVAL = {"seeds": 1, "arms": ["with", "without"], "parser": "spacy"}
_BOTH = ("gensim", "paired")

# By set-up, engine and arm, in the order of the seeds.
Results = dict[tuple[str, str, str], list[Trained]]


def prepare(study: Study, folder: Path) -> tuple[EncodedCorpus, dict[str, str], int, Embedding]:
    """The corpus, the overlay of each arm, the words in the text, and the settings."""
    settings = load_settings()
    with open_services(settings) as client:
        runner = Runner(settings, client, partial(on_threads, settings.workers))
        plan = checked_plan(settings, study, Inputs.load(study), Catalogue(client))
        walk = Walk(plan, runner)
        corpus = walk[encode_corpora]["wikipedia"][1]
        [removal] = (made for made in walk[make_arms].values() if made.by_seed)
    artifacts, without = runner.artifacts, removal.first.files["overlay"]
    with artifacts.open(corpus.main) as file:
        ids = np.concatenate([batch["id"].to_numpy() for batch in MappedBatches(file)])
    replacements = artifacts.read_table(without, tables.OVERLAY)["replacement"]
    removed = np.random.default_rng(0).choice(ids, len(replacements), replace=False)
    at_random = artifacts.put_table(pa.table([removed, replacements], schema=tables.OVERLAY))
    overlays = {"with": "", "without": without, "random": at_random}
    for arm, overlay in overlays.items():
        with open_arm(artifacts, corpus, overlay) as text:
            text.write(folder / arm)
    [encoded] = runner.log.stages["encode"].steps.values()
    return (
        corpus,
        overlays,
        encoded.artifact.counts["words"],
        by_enum(walk[choose_embeddings]["wikipedia"]),
    )


def _print_speed(results: Results, setups: dict[str, Embedding], words: int) -> None:
    rows = []
    for setup, engine in dict.fromkeys(key[:2] for key in results if key[1] != "paired"):
        clock = "wall_seconds" if setups[setup].threads > 1 else "cpu_seconds"
        theirs, ours = (
            words
            * setups[setup].epochs
            / np.array(
                [getattr(t, clock) for k in results if k[:2] == (setup, name) for t in results[k]]
            )
            for name in (engine, "paired")
        )
        speeds = [spread(each / 1000, ",.0f") for each in (theirs, ours)]
        rows.append([setup, engine, *speeds, spread(ours / theirs, ".1f")])
    header = ["set-up", "baseline", "its speed", "paired", "ratio"]
    print_table("Thousands of words a CPU second; with two threads, a second", header, rows)


def _print_quality(results: Results, setup: str) -> None:
    models = [results[setup, engine, "with"] for engine in _BOTH]
    rows = [
        [name, *(spread((each.quality[name] for each in seeds), ".3f") for seeds in models)]
        for name in models[0][0].quality
    ]
    print_table(f"Quality: {setup}", ["test", *_BOTH], rows)


def _print_noise(results: Results) -> None:
    rows, deviations = [], []
    for engine in _BOTH:
        whole, without, at_random = (
            np.array([each.margins for each in results["CBOW", engine, arm]])
            for arm in ("with", "without", "random")
        )
        deviations.append((whole - at_random).std(axis=1, ddof=1))
        effects = [
            judge_family([mean_difference(whole - arm)], None)[0] for arm in (without, at_random)
        ]
        shown = [f"{e.estimate:+.4f} ({e.ci_low:+.4f} to {e.ci_high:+.4f})" for e in effects]
        rows.append([engine, spread(deviations[-1], ".4f"), *shown])
    rows.append(["ratio", spread(deviations[1] / deviations[0], ".3f"), "", ""])
    header = ["engine", "SD per concept, random removal", "with-without", "with-random"]
    print_table("The margin of McRae's colours", header, rows)


def main(folder: Path) -> None:
    folder.mkdir(parents=True)
    os.environ["COABLATE_HOME"] = str(folder / "home")
    study = Study.model_validate(study_keys([WIKIPEDIA / "AA"], ["colour"], **ONE_REMOVAL))
    corpus, overlays, words, usual = prepare(study, folder)

    def one_epoch(**changes: int) -> Embedding:
        embedding = Embedding.FromString(usual.SerializeToString())
        embedding.MergeFrom(Embedding(epochs=1, **changes))
        return embedding

    setups = {
        "CBOW": usual,
        "skip-gram, one epoch": one_epoch(architecture=ARCHITECTURE_SKIPGRAM),
        "CBOW, one epoch, two threads": one_epoch(threads=2),
    }
    jobs = [
        (setup, Job(engine, arm, seed, embedding, corpus, overlays[arm], folder))
        for setup, embedding in setups.items()
        for seed, arm, engine in product(_SEEDS, overlays if setup == "CBOW" else ["with"], _BOTH)
    ]
    # Compiles the kernel, which is done once for an installation.
    train(Job("paired", "with", 1, one_epoch(threads=2), corpus, "", folder))
    results: Results = {}
    for threads in (1, 2):
        chosen = [(setup, job) for setup, job in jobs if job.embedding.threads == threads]
        # Two models at a time, as in a study on two cores.
        with ProcessPoolExecutor(2 // threads, get_context("spawn")) as pool:
            for (setup, job), trained in zip(
                chosen, pool.map(train, [job for _, job in chosen]), strict=True
            ):
                print(
                    setup,
                    *job[:3],
                    f"{trained.cpu_seconds:.1f} s",
                    trained.quality,
                    file=sys.stderr,
                )
                results.setdefault((setup, job.engine, job.arm), []).append(trained)
    _print_speed(results, setups, words)
    for setup in ("CBOW", "skip-gram, one epoch"):
        _print_quality(results, setup)
    _print_noise(results)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
