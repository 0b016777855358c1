"""Items: the evaluator says what it will be able to score, before any model is trained."""

from collections.abc import Mapping, Sequence, Set
from typing import Any, NamedTuple

from coablate.data import tables
from coablate.errors import InputError
from coablate.v1.evaluator_pb2 import ProbeTask, SelectedItems
from coablate_flows.pipeline.graph import Walk, stage
from coablate_flows.pipeline.runner import Runner
from coablate_flows.pipeline.stages.edits import added_words, prepare_edits
from coablate_flows.pipeline.stages.encode import encode_corpora, frequent_words
from coablate_flows.pipeline.stages.nouns import list_nouns
from coablate_flows.pipeline.stages.terms import analyze_datasets
from coablate_flows.results.rows import Relation
from coablate_flows.study.dataset_plan import DatasetPlan


def select_items(
    runner: Runner,
    dataset: DatasetPlan,
    words: Mapping[str, str],
    nouns: str,
    vocabulary: Set[str] | None,
) -> list[SelectedItems]:
    """What each measure would score, the leading one first. None stands for every word."""
    task = ProbeTask(words=words)
    task.MergeFrom(dataset.task)
    request: Any = dataset.loaded.selection(task, runner.artifacts)
    if dataset.has_only_questions:
        request.for_lifts = True
    wanted = set(words.values())
    if nouns:
        request.nouns = nouns
        wanted |= set(runner.artifacts.read_table(nouns, tables.WORDS)["word"].to_pylist())
    request.vocabulary.extend(wanted if vocabulary is None else wanted & vocabulary)
    response: Any = runner.client.send(request)
    by_name = {selection.name: selection for selection in response.selections}
    return [by_name[measure.name] for measure in dataset.measures]


def why_skipped(selections: Sequence[SelectedItems]) -> str:
    """The reasons, each after the probes that share it."""
    probes_of: dict[str, list[str]] = {}
    for selection in selections:
        if selection.skipped_because:
            probes_of.setdefault(selection.skipped_because, []).append(selection.name)
    return "; ".join(f"for {', '.join(probes)}, {reason}" for reason, probes in probes_of.items())


@stage(list_nouns)
def check_datasets(walk: Walk) -> None:
    """Refuse a dataset that could not be scored in any corpus."""
    for name, dataset in walk.plan.datasets.items():
        pairs = dataset.loaded.pairs + dataset.loaded.asked
        words = {term: term for pair in pairs for term in pair}
        selections = select_items(walk.runner, dataset, words, walk[list_nouns][name], None)
        if not any(selection.n_items for selection in selections):
            raise InputError(
                f"Nothing in the dataset {name!r} could be scored, even if all its words had "
                f"vectors: {why_skipped(selections)}. Add to the dataset, or choose other `probes`."
            )


class Unscorable(NamedTuple):
    """Why a corpus can score nothing of a dataset."""

    reasons: str
    # How many of the dataset's words are frequent enough, and what to do about it.
    advice: str


@stage(list_nouns, encode_corpora)
def find_unscorable(walk: Walk) -> dict[Relation, Unscorable]:
    """By corpus and dataset, where too few of its words are frequent enough to score it."""
    runner, min_count = walk.runner, walk.plan.setup.min_count
    found: dict[Relation, Unscorable] = {}
    for name, corpus in walk.plan.corpora.items():
        unedited = frequent_words(runner.artifacts, walk[encode_corpora][name].values(), min_count)
        for dataset in corpus.datasets:
            words, nouns = (
                walk[analyze_datasets][dataset.name].words,
                walk[list_nouns][dataset.name],
            )
            for added in added_words(corpus, walk[prepare_edits][name], dataset.name):
                frequent, needed = unedited | added, set(words.values())
                selections = select_items(runner, dataset, words, nouns, frequent)
                if not any(selection.n_items for selection in selections):
                    found[name, dataset.name] = Unscorable(
                        why_skipped(selections),
                        f"A word needs {min_count} occurrences in the training text for a vector, "
                        f"and {len(needed & frequent):,} of the dataset's {len(needed):,} words "
                        "have them. `coablate plan` lists their frequencies. Use a larger corpus, "
                        "lower `embedding.min_count`, or leave the dataset out",
                    )
                    break
    return found


@stage(find_unscorable)
def check_items(walk: Walk) -> None:
    """Refuse a dataset that none of its corpora can score."""
    unscorable = walk[find_unscorable]
    scored = {
        dataset.name
        for name, corpus in walk.plan.corpora.items()
        for dataset in corpus.datasets
        if (name, dataset.name) not in unscorable
    }
    for (corpus, dataset), why in unscorable.items():
        if dataset not in scored:
            others = ", or with any other" if dataset in walk.plan.shared_datasets else ""
            raise InputError(
                f"Nothing in the dataset {dataset!r} could be scored with the corpus {corpus!r}"
                f"{others}: {why.reasons}. {why.advice}."
            )
