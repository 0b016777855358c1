"""The scores that an explained arm's language models give to sentences, and their gradients."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from coablate.data import tables
from coablate.data.arms import WITH
from coablate.data.model_formats import scores_file
from coablate.data.vectors import Matrix
from coablate.store.artifacts import Artifacts
from coablate.v1.evaluator_pb2 import Model, ScoreSentencesRequest
from coablate_flows.families.language_models import model_files, put_texts
from coablate_flows.inputs.datasets.sentences.base import SentenceDataset
from coablate_flows.pipeline.explanation.arm import ExplainedArm, TrainedModel


def read_sentences(
    arm: ExplainedArm, sentences: Mapping[str, list[str]], models: Sequence[TrainedModel]
) -> dict[str, list[Model]]:
    """By the name of some sentences, each model with its scores of them."""
    first, *further = (put_texts(arm.runner.artifacts, texts) for texts in sentences.values())
    requests = {
        (*arm.subject, model.name, f"seed {model.seed}"): ScoreSentencesRequest(
            files=model_files(model.artifact), sentences=first, further_sentences=further
        )
        for model in models
    }
    scored = arm.runner.run_stage("score", requests).values()
    return {
        name: [
            # The evaluator takes models that stand alone as those of the full text.
            Model(
                arm=WITH,
                seed=model.seed,
                sentences=done.files[scores_file(number)],
                word_counts=arm.encoded.vocabulary,
            )
            for model, done in zip(models, scored, strict=True)
        ]
        for number, name in enumerate(sentences)
    }


def contrasts(
    arm: ExplainedArm, datasets: Mapping[str, SentenceDataset], models: Sequence[TrainedModel]
) -> Matrix:
    """By model and sentence, its log-probability minus the mean of its item's sentences."""
    sentences = {name: dataset.sentences for name, dataset in datasets.items()}
    columns: list[Matrix] = []
    for name, readings in read_sentences(arm, sentences, models).items():
        by_model = [_log_probabilities(arm.runner.artifacts, reading) for reading in readings]
        for versions in datasets[name].versions_by_item().values():
            of_item = np.array([[logs[text] for text in versions] for logs in by_model], float)
            columns.append(of_item - of_item.mean(axis=1, keepdims=True))
    # A sentence that is too long has no score, which the evaluator reports.
    return np.nan_to_num(np.hstack(columns))


def _log_probabilities(artifacts: Artifacts, reading: Model) -> dict[str, float]:
    table = artifacts.read_table(reading.sentences, tables.WORD_SCORES, "text", "log_probability")
    return dict(tables.to_rows(table))


def mean_gradient(artifacts: Artifacts, digests: Sequence[str]) -> str:
    """Store the mean of some `tables.SENTENCE_GRADIENT`. They may share sentences."""
    logs: dict[str, float] = defaultdict(float)
    bits: dict[str, Matrix] = {}
    for digest in digests:
        for text, log, by_word in tables.to_rows(
            artifacts.read_table(digest, tables.SENTENCE_GRADIENT)
        ):
            logs[text] += log / len(digests)
            if by_word:
                bits[text] = bits.get(text, 0) + np.array(by_word) / len(digests)
    rows = [(text, log, bits.get(text)) for text, log in logs.items()]
    return artifacts.put_table(tables.from_rows(tables.SENTENCE_GRADIENT, rows))
