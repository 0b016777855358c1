"""The record of how a study's numbers were made."""

import platform
from collections import Counter
from collections.abc import Mapping
from typing import Any

from coablate import __version__
from coablate.data.spellings import spellings_of
from coablate.libraries import library_versions
from coablate.plugins.families import FAMILIES
from coablate.store.artifacts import file_digest
from coablate.store.steps import peak_memory_bytes
from coablate.v1.jobs_pb2 import Artifact
from coablate.v1.text_pb2 import Alias, PairSet, Term
from coablate_flows.inputs.corpora.source import Source
from coablate_flows.inputs.datasets.kinds import LoadedDataset
from coablate_flows.inputs.language_models import files_of_model, folder_of
from coablate_flows.outputs.outcome import Outcome, RunLog, StageRecord
from coablate_flows.study.dataset_plan import PROBE_SEED
from coablate_flows.study.keys import Study
from coablate_flows.study.plan import Plan
from coablate_flows.study.plugins import options_of

FORMAT_VERSION = 1


def provenance(outcome: Outcome) -> dict[str, Any]:
    edits = [
        {
            "corpus": corpus,
            "name": name,
            "files": edit.files,
            "sentences": edit.size,
            "digest": edit.added or edit.selected,
        }
        for corpus, edits in outcome.edits.items()
        for name, edit in edits.items()
    ]
    record = record_of_study(outcome.plan, outcome.reads, outcome.matched, outcome.log)
    return record | {"edits": edits} | _start(outcome.plan) | outcome.record


def _start(plan: Plan) -> dict[str, dict[str, str]]:
    """The digests of the pretrained model's files, since its name may come to mean another."""
    if not plan.study.start or "start" not in plan.plugins.engine.offers:
        return {}
    files = files_of_model(folder_of(plan.study.start))
    return {"start": {file.name: file_digest(file) for file in files}}


def record_of_study(
    plan: Plan, reads: Mapping[str, Artifact], matched: Mapping[str, PairSet], log: RunLog
) -> dict[str, Any]:
    study, plugins = plan.study, plan.plugins
    sizes = {name: plan.corpora[name].size(read.counts["words"]) for name, read in reads.items()}
    used = {
        "rule": plugins.rules.values(),
        "probe": plugins.probes.values(),
        "engine": {id(about): about for about in map(plugins.engine_for, sizes.values())}.values(),
        "format": plugins.formats.values(),
        "intervention": [edit.plugin for edit in study.edits.values() if edit.plugin],
    }
    if study.has_ladder:
        routes = {route.words.plugin.name: route.words for route in study.ladder}
        used["route"] = [route.describe() for route in routes.values()]
    if not (family := study.family_plugin).is_built_in:
        used["family"] = [FAMILIES.choose(family.name, {}, "family").describe()]
    return {
        "study": study.model_dump(mode="json") | {"embedding": _shared_settings(study, sizes)},
        "seeds": {
            "training": list(study.training_seeds),
            "split": study.split_seeds[1],
            "splits": list(study.split_seeds.values()),
            "probes": PROBE_SEED,
        },
        "corpora": {
            name: {
                "files": plan.corpora[name].source.digests,
                "counts": dict(sorted(read.counts.items())),
                "training": plan.engine_options(sizes[name]),
                **_metadata(plan.corpora[name].source),
            }
            for name, read in reads.items()
        },
        "datasets": {
            name: {"sha256": plan.datasets[name].loaded.digest, "matched_as": _matched_as(pairs)}
            | _trained_as(plan.datasets[name].loaded)
            for name, pairs in matched.items()
        },
        "plugins": [
            {
                "kind": kind,
                "name": about.plugin.name,
                "version": about.version,
                "options": options_of(about),
            }
            for kind, plugins_of_kind in used.items()
            for about in plugins_of_kind
        ],
    } | record_of_steps(log)


def _shared_settings(study: Study, sizes: Mapping[str, int]) -> dict[str, Any]:
    """The keys of `embedding`. One that differs between the corpora, by their sizes, is None."""
    first, *others = map(study.training_settings, sizes.values())
    return {k: value if all(o[k] == value for o in others) else None for k, value in first.items()}


def _metadata(source: Source) -> dict[str, Any]:
    table = source.metadata
    return {"metadata": {"name": table.path.name, "sha256": table.sha256}} if table else {}


def record_of_steps(log: RunLog) -> dict[str, Any]:
    steps = [(name, step) for name, stage in log.stages.items() for step in stage.steps.values()]
    cached = sum(step.cached for _, step in steps)
    # A cached step may have been made with other versions than a fresh one.
    versions: dict[str, set[str]] = {}
    for _, step in steps:
        for name, version in step.artifact.versions.items():
            versions.setdefault(name, set()).add(version)
    return {
        "format": FORMAT_VERSION,
        "cached": cached,
        "computed": len(steps) - cached,
        "versions": {
            "coablate": __version__,
            "python": platform.python_version(),
            **library_versions("prefect"),
            **{name: ", ".join(sorted(seen)) for name, seen in sorted(versions.items())},
        },
        "notices": log.notices,
        "stages": {name: _stage(stage) for name, stage in log.stages.items()},
        "flow_peak_memory_bytes": peak_memory_bytes(),
        "steps": [
            {
                "stage": name,
                "subject": step.subject,
                "key": step.artifact.key,
                "cached": step.cached,
                "files": dict(sorted(step.artifact.files.items())),
            }
            for name, step in steps
        ],
    }


def _matched_as(dataset: PairSet) -> dict[str, str]:
    matched = {}
    for term in (term for pair in dataset.pairs for term in (pair.concept, pair.trait)):
        forms = " or ".join(map(_forms, spellings_of(term)))
        matched[term.text] = f"{forms} as {term.part_of_speech}" if term.part_of_speech else forms
    return matched


def _trained_as(dataset: LoadedDataset) -> dict[str, dict[str, str]]:
    words = {
        term: dataset.names[term].word for term in sorted(dataset.terms & dataset.names.keys())
    }
    return {"trained_as": words} if words else {}


def _forms(term: Term | Alias) -> str:
    if term.capitals != term.capitals.lower():
        return term.capitals
    forms = " ".join("|".join([*token.keys, *token.inflections]) for token in term.tokens)
    return f"{forms} in lower case" if term.capitals else forms


def _stage(stage: StageRecord) -> dict[str, Any]:
    artifacts = [step.artifact for step in stage.steps.values()]
    counts: Counter[str] = Counter()
    for artifact in artifacts:
        counts.update(dict(artifact.counts))
    cached = sum(step.cached for step in stage.steps.values())
    return {
        "cached": cached,
        "computed": len(artifacts) - cached,
        "wall_seconds": round(stage.seconds, 1),
        "step_seconds": round(sum(artifact.seconds for artifact in artifacts), 1),
        "cpu_seconds": round(sum(artifact.cpu_seconds for artifact in artifacts), 1),
        "peak_memory_bytes": max(artifact.peak_memory_bytes for artifact in artifacts),
        "counts": dict(sorted(counts.items())),
    }
