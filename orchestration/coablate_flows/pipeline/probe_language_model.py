"""Runs the probes on a pretrained language model."""

from collections.abc import Mapping
from pathlib import Path

from coablate.caller import argument
from coablate.data.arms import WITH
from coablate.data.decoys import decoy_words
from coablate.errors import require
from coablate.requests import ProbeModel
from coablate.settings import Settings
from coablate.v1.evaluator_pb2 import Model, ScoreSentencesRequest
from coablate_flows.families.language_models import put_texts
from coablate_flows.inputs.datasets.kinds import LoadedDataset
from coablate_flows.inputs.install import install_language_model
from coablate_flows.inputs.language_models import files_of_model
from coablate_flows.inputs.vectors.frequencies import dictionary_counts, store_dictionary_counts
from coablate_flows.outputs.guard import whole_file
from coablate_flows.outputs.surprisals import DatasetWords, surprisal_bytes
from coablate_flows.pipeline.probe_vectors import ModelToProbe, Probed, plan_probes, probe_models
from coablate_flows.pipeline.runner import open_runner
from coablate_flows.study.method import Method


def probe_language_model(
    settings: Settings,
    request: ProbeModel,
    datasets: Mapping[str, LoadedDataset],
    language: str,
    method: Method,
) -> dict[str, Probed]:
    """By dataset. The request's model is a folder, or `hf:` with a folder or a name on the Hub."""
    source = request.model
    is_named = source.lower().startswith("hf:")
    name = source[3:].strip() if is_named else source
    folder = Path(name).expanduser()
    require(
        (folder / "config.json").is_file() if folder.is_dir() else is_named,
        f"{argument('model', source)}: give a model's folder, or a name such as "
        "hf:distilbert/distilgpt2.",
    )
    with open_runner(settings, "probe") as runner:
        store, counts = runner.artifacts, dictionary_counts(language)
        plans = {
            label: plan_probes(runner, label, language, loaded, method)
            for label, loaded in datasets.items()
        }
        files = {}
        if folder.is_dir():
            files = {file.name: store.put_file(file) for file in files_of_model(folder)}
        else:
            install_language_model(name)
        decoys, requests = {}, {}
        for label, loaded in datasets.items():
            has_decoys = plans[label].questions and loaded.has_traits
            decoys[label] = loaded.choose_decoys({}, counts) if has_decoys else {}
            sentences = [*loaded.sentences, *loaded.decoy_sentences(decoy_words(decoys[label]))]
            requests[name, label] = ScoreSentencesRequest(
                sentences=put_texts(store, sentences),
                files=files,
                installed="" if files else name,
                no_start_token=not request.start_token,
            )
        word_counts = store_dictionary_counts(store, language)
        asked = []
        for (_, label), scored in runner.run_stage("score", requests).items():
            model = Model(arm=WITH, sentences=scored.files["scores"], word_counts=word_counts)
            asked.append(ModelToProbe(plans[label], model, decoys[label]))
        probed = dict(zip(datasets, probe_models(runner, asked), strict=True))
        if request.surprisals:
            parts = (
                DatasetWords(loaded).under(store, entry.model.sentences, {"dataset": label})
                for (label, loaded), entry in zip(datasets.items(), asked, strict=True)
            )
            with whole_file(request.surprisals) as draft:
                draft.write_bytes(surprisal_bytes(parts))
        return probed
