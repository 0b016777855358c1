"""Runs the trait probes on a file of vectors."""

import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from coablate import tables
from coablate.embedded import embedded_services
from coablate.errors import InputError, require
from coablate.languages import get_language
from coablate.settings import Settings
from coablate.text import vocabulary_word
from coablate.v1.evaluator_pb2 import EvaluateRequest, ListNounsRequest, Model
from coablate.vectors import Vectors, write_vectors
from coablate_flows import pairs
from coablate_flows.ablation import probe_task
from coablate_flows.runner import Runner, on_threads
from coablate_flows.study import Method
from coablate_flows.vector_files import read_vector_file


def probe_file(
    settings: Settings,
    vector_file: Path,
    context_file: Path | None,
    dataset: Path,
    language: str,
    method: Method,
) -> list[dict[str, Any]]:
    get_language(language)
    wanted = pairs.read_classes(dataset)
    concepts, traits = (
        {vocabulary_word(term) for term in terms} for terms in zip(*wanted, strict=True)
    )
    contexts = read_vector_file(context_file, traits) if context_file else {}
    with embedded_services(settings) as client:
        runner = Runner(settings, client, partial(on_threads, settings.workers))
        listing = {(language,): ListNounsRequest(language=language)}
        nouns = runner.run_stage("nouns", listing)[language,].files["nouns"]
        negatives = runner.artifacts.read_table(nouns, tables.WORDS)["word"].to_pylist()
        vectors = read_vector_file(vector_file, {*concepts, *traits, *negatives})
        if concepts.isdisjoint(vectors):
            raise InputError(
                f"{vector_file} has no concept of {dataset}, such as {wanted[0].concept!r}. "
                "Words are looked up in lower case. Check the language and the two files."
            )
        require(
            len({len(vector) for vector in (*vectors.values(), *contexts.values())}) == 1,
            f"The vectors in {context_file} and {vector_file} differ in length. Use one model's.",
        )
        model = Model(vectors=_store(runner, vectors), contexts=_store(runner, contexts))
        request = EvaluateRequest(
            models=[model], task=probe_task(method, wanted, language), nouns=nouns
        )
        [scored] = runner.run_stage("evaluate", {(dataset.name,): request}).values()
    for notice in scored.notices:
        runner.notify(dataset.name, notice)
    return [
        {name: row[name] for name in ("probe", "score", "n_items")}
        | {f"baseline_{name}": score for name, score in row["baselines"]}
        for row in runner.artifacts.read_table(scored.files["scores"], tables.SCORES).to_pylist()
    ]


def _store(runner: Runner, vectors: Vectors) -> str:
    if not vectors:
        return ""
    words = sorted(vectors)
    matrix = np.array([vectors[word] for word in words])
    with tempfile.NamedTemporaryFile(dir=runner.settings.scratch()) as file:
        write_vectors(Path(file.name), words, [0] * len(words), matrix, range(len(words)))
        return runner.artifacts.put_file(Path(file.name))
