"""Nouns: WordNet's, from which some probes draw their negatives."""

from collections.abc import Iterable

from coablate.v1.evaluator_pb2 import ListNounsRequest
from coablate_flows.pipeline.graph import Walk, stage
from coablate_flows.pipeline.runner import Runner
from coablate_flows.study.dataset_plan import DatasetPlan


@stage()
def list_nouns(walk: Walk) -> dict[str, str]:
    """It takes seconds whatever the corpus, and later steps' keys need them."""
    return nouns_for(walk.for_small_steps, walk.plan.datasets.values())


def nouns_for(runner: Runner, datasets: Iterable[DatasetPlan]) -> dict[str, str]:
    """By dataset, the digest of the nouns if one of its probes needs them, or ""."""
    languages = {d.name: d.language if d.needs_nouns else "" for d in datasets}
    wanted = sorted(set(languages.values()) - {""})
    done = runner.run_stage("nouns", {(code,): ListNounsRequest(language=code) for code in wanted})
    return {name: code and done[code,].files["nouns"] for name, code in languages.items()}
