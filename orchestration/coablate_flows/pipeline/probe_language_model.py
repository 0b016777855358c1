"""Runs the probes on a pretrained language model."""

from pathlib import Path

from coablate.data import tables
from coablate.data.arms import WITH
from coablate.data.decoys import decoy_words
from coablate.errors import require
from coablate.settings import Settings
from coablate.v1.evaluator_pb2 import Model, ScoreSentencesRequest
from coablate_flows.inputs.datasets.kinds import LoadedDataset
from coablate_flows.inputs.install import MODEL_FILES, install_language_model
from coablate_flows.inputs.vectors.frequencies import dictionary_counts
from coablate_flows.pipeline.probe_vectors import Probed, plan_probes, probe_model
from coablate_flows.pipeline.runner import open_runner
from coablate_flows.pipeline.stages.language_models import put_texts
from coablate_flows.study.keys import Method


def probe_language_model(
    settings: Settings,
    source: str,
    label: str,
    loaded: LoadedDataset,
    language: str,
    method: Method,
) -> Probed:
    """`source` is a folder, or `hf:` with a folder or a name on the Hugging Face Hub."""
    is_named = source.lower().startswith("hf:")
    name = source[3:].strip() if is_named else source
    folder = Path(name).expanduser()
    require(
        (folder / "config.json").is_file() if folder.is_dir() else is_named,
        f"--model {source}: give a model's folder, or a name such as hf:distilbert/distilgpt2.",
    )
    with open_runner(settings, "probe") as runner:
        plan, store = plan_probes(runner, label, language, loaded, method), runner.artifacts
        counts = dictionary_counts(language)
        decoys = loaded.choose_decoys({}, counts) if plan.questions else {}
        sentences = [*loaded.sentences, *loaded.decoy_sentences(decoy_words(decoys))]
        request = ScoreSentencesRequest(sentences=put_texts(store, sentences))
        if folder.is_dir():
            files = (file for pattern in MODEL_FILES for file in folder.glob(pattern))
            request.files.update({f.name: store.put_file(f) for f in files if f.name[0] != "."})
        else:
            install_language_model(name)
            request.installed = name
        [scored] = runner.run_stage("score", {(name,): request}).values()
        vocabulary = tables.from_rows(tables.VOCABULARY, sorted(counts.items()))
        model = Model(
            arm=WITH,
            sentences=scored.files["scores"],
            word_counts=store.put_table(vocabulary) if counts else "",
        )
        return probe_model(runner, plan, {}, "", model, decoys)
