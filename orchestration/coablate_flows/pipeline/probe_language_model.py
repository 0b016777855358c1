"""Runs the probes on a pretrained language model."""

from pathlib import Path

from spellchecker import SpellChecker

from coablate.data import tables
from coablate.data.arms import WITH
from coablate.errors import require
from coablate.settings import Settings
from coablate.store.artifacts import Artifacts
from coablate.v1.evaluator_pb2 import Model, ScoreSentencesRequest
from coablate_flows.inputs.datasets.kinds import LoadedDataset
from coablate_flows.inputs.install import MODEL_FILES, install_language_model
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
        request = ScoreSentencesRequest(sentences=put_texts(store, loaded.sentences))
        if folder.is_dir():
            files = (file for pattern in MODEL_FILES for file in folder.glob(pattern))
            request.files.update({f.name: store.put_file(f) for f in files if f.name[0] != "."})
        else:
            install_language_model(name)
            request.installed = name
        [scored] = runner.run_stage("score", {(name,): request}).values()
        counts = _word_counts(store, language)
        model = Model(arm=WITH, sentences=scored.files["scores"], word_counts=counts)
        return probe_model(runner, plan, {}, "", model)


def _word_counts(artifacts: Artifacts, language: str) -> str:
    """The model's own corpus is not at hand, so these are of film subtitles."""
    if language not in SpellChecker.languages():
        return ""
    counts = SpellChecker(language=language).word_frequency.dictionary
    return artifacts.put_table(tables.from_rows(tables.VOCABULARY, sorted(counts.items())))
