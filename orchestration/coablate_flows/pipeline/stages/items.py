"""Items: the evaluator says what it will be able to score, before any model is trained."""

from collections.abc import Collection, Iterable, Mapping, Sequence, Set
from functools import reduce
from typing import Any

import pyarrow.compute as pc

from coablate.data import tables
from coablate.errors import InputError
from coablate.store.artifacts import Artifacts
from coablate.v1.evaluator_pb2 import ProbeTask, SelectedItems
from coablate.v1.trainer_pb2 import EncodedCorpus
from coablate_flows.inputs.edits.base import PreparedEdit
from coablate_flows.pipeline.edits import added_words
from coablate_flows.pipeline.runner import Runner
from coablate_flows.pipeline.stages.terms import Terms
from coablate_flows.study.plan import CorpusPlan, DatasetPlan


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
    by_name = {each.name: each for each in response.selections}
    return [by_name[measure.name] for measure in dataset.measures]


def why_skipped(selections: Sequence[SelectedItems]) -> str:
    """The reasons, each after the probes that share it."""
    names: dict[str, list[str]] = {}
    for each in selections:
        if each.skipped_because:
            names.setdefault(each.skipped_because, []).append(each.name)
    return "; ".join(f"for {', '.join(own)}, {reason}" for reason, own in names.items())


def check_datasets_have_items(
    runner: Runner, datasets: Iterable[DatasetPlan], nouns: Mapping[str, str]
) -> None:
    """Refuse a dataset that could not be scored in any corpus."""
    for dataset in datasets:
        pairs = dataset.loaded.pairs + dataset.loaded.asked
        words = {term: term for pair in pairs for term in pair}
        selections = select_items(runner, dataset, words, nouns[dataset.name], None)
        if not any(each.n_items for each in selections):
            raise InputError(
                f"Nothing in the dataset {dataset.name!r} could be scored, even if all its words "
                f"had vectors: {why_skipped(selections)}. Add to the dataset, or choose other "
                "`probes`."
            )


def frequent_words(
    artifacts: Artifacts, splits: Iterable[EncodedCorpus], min_count: int
) -> set[str]:
    """The words that reach `min_count` in the main part under every split."""

    def frequent(vocabulary: str) -> set[str]:
        table = artifacts.read_table(vocabulary, tables.VOCABULARY)
        return set(table.filter(pc.field("count") >= min_count)["word"].to_pylist())

    return reduce(set.intersection, map(frequent, {each.vocabulary for each in splits}))


def check_corpus_gives_items(
    runner: Runner,
    corpus: CorpusPlan,
    terms: Mapping[str, Terms],
    nouns: Mapping[str, str],
    splits: Collection[EncodedCorpus],
    min_count: int,
    edits: Mapping[str, PreparedEdit],
) -> None:
    """Refuse a corpus in which too few of a dataset's words are frequent enough to score it."""
    unedited = frequent_words(runner.artifacts, splits, min_count)
    cases = ((d, added) for d in corpus.datasets for added in added_words(corpus, edits, d.name))
    for dataset, added in cases:
        words, frequent = terms[dataset.name].words, unedited | added
        selections = select_items(runner, dataset, words, nouns[dataset.name], frequent)
        if not any(each.n_items for each in selections):
            own = set(words.values())
            raise InputError(
                f"Nothing in the dataset {dataset.name!r} could be scored with the corpus "
                f"{corpus.name!r}: {why_skipped(selections)}. A word needs {min_count} occurrences "
                f"in the training text for a vector, and {len(own & frequent):,} of the dataset's "
                f"{len(own):,} words have them. `coablate plan` lists their frequencies. Use a "
                "larger corpus, lower `embedding.min_count`, or leave the dataset out."
            )
