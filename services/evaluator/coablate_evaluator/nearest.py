"""The long call FindNearest: the traits and the words that each arm puts nearest to a term."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from coablate.data import tables
from coablate.data.arms import WITH
from coablate.data.neighbours import LEAST_COUNT, MOST_CANDIDATES, NEIGHBOURS
from coablate.data.text import is_plain_word
from coablate.data.vectors import read_vectors, read_vocabulary, unit_rows
from coablate.errors import require
from coablate.libraries import library_versions
from coablate.store.artifacts import Artifacts
from coablate.store.steps import Step, Work
from coablate.v1.evaluator_pb2 import FindNearestRequest, Model
from coablate_evaluator.evaluation import check_models, check_task, word_of
from coablate_evaluator.rankings import ranking_rows
from coablate_evaluator.steps import model_reader, open_evaluation

# The cosines of so many terms with all the candidates are held at once.
_TERMS_AT_ONCE = 2000


def _check(request: FindNearestRequest) -> dict[str, str]:
    probes = check_task(request.task)
    check_models(request.models, task=request.task)
    require(request.task.pairs or request.task.ratings, "task must have concepts and traits.")
    require(any(model.arm == WITH for model in request.models), f"models must have the arm {WITH}.")
    versions = {name: version for probe in probes for name, version in probe.versions().items()}
    return library_versions("numpy") | versions


def _find(request: FindNearestRequest, work: Work) -> None:
    evaluation = open_evaluation(work.artifacts, request.models, request.task)
    read = model_reader(work.artifacts, evaluation)
    stored, loaded = defaultdict(list), defaultdict(list)
    for number, model in enumerate(request.models):
        stored[model.arm].append(model)
        loaded[model.arm].append(read(model, number))
    selection = evaluation.with_rivals()
    rankings = ranking_rows(selection, loaded) if selection.items else []
    work.save("rankings", tables.from_rows(tables.MARKED_RANKINGS, rankings))
    if evaluation.dataset.sentences:
        return
    terms = sorted(evaluation.dataset.concept_terms | evaluation.dataset.trait_terms)
    words = {term: word_of(term, request.task) for term in terms}
    searches = {"neighbours": dict(stored)}
    if request.in_full_text:
        searches["full_text_neighbours"] = {WITH: stored[WITH]}
    for done, (file, by_arm) in enumerate(searches.items()):
        work.report_progress(done / len(searches))
        rows = _neighbour_rows(work.artifacts, by_arm, words)
        work.save(file, tables.from_rows(tables.NEIGHBOURS, rows))


def _neighbour_rows(
    artifacts: Artifacts, by_arm: Mapping[str, Sequence[Model]], words: Mapping[str, str]
) -> Iterator[tuple[Any, ...]]:
    """Rows of `tables.NEIGHBOURS`. `words` has the word that stands for each of the terms."""
    digests = {model.vectors for models in by_arm.values() for model in models}
    shared = set.intersection(*(read_vocabulary(artifacts, digest) for digest in digests))
    first = min(by_arm[WITH], key=lambda model: model.seed)
    counted = artifacts.read_table(first.vectors, tables.VECTORS, "word", "count")
    counts = {word: count for word, count in tables.to_rows(counted) if word in shared}
    term_of = {word: term for term, word in reversed(list(words.items()))}
    candidates = _candidates(counts, term_of)
    terms = [term for term, word in words.items() if word in shared]
    if not candidates:
        return
    sizes = len(candidates), sum(word not in term_of for word in candidates)
    columns = {word: column for column, word in enumerate(candidates)}
    for arm, models in by_arm.items():
        for start in range(0, len(terms), _TERMS_AT_ONCE):
            some = terms[start : start + _TERMS_AT_ONCE]
            cosines = _mean_cosines(artifacts, models, [words[term] for term in some], candidates)
            for term, of_term in zip(some, cosines, strict=True):
                nearest = _nearest(of_term, columns.get(words[term]))
                for rank, column in enumerate(nearest, 1):
                    neighbour = term_of.get(candidates[column], candidates[column])
                    cosine = float(of_term[column])
                    yield arm, term, neighbour, rank, cosine, counts[words[term]], *sizes


def _candidates(counts: Mapping[str, int], term_of: Mapping[str, str]) -> list[str]:
    """The dataset's words and the commonest others. Rare words are near each other by luck."""
    frequent = sorted(
        (w for w in counts if counts[w] >= LEAST_COUNT), key=lambda w: (-counts[w], w)
    )
    others = [word for word in frequent if word not in term_of and is_plain_word(word)]
    return [word for word in frequent if word in term_of] + others[:MOST_CANDIDATES]


def _mean_cosines(
    artifacts: Artifacts, models: Sequence[Model], words: Sequence[str], candidates: Sequence[str]
) -> NDArray[np.float32]:
    """Two seeds' vectors lie in unrelated spaces, so it is their cosines that are averaged."""
    sums = np.zeros((len(words), len(candidates)), np.float32)
    for model in models:
        vectors = read_vectors(artifacts, model.vectors, {*words, *candidates})
        rows, columns = (
            unit_rows(vectors, side).astype(np.float32) for side in (words, candidates)
        )
        sums += rows @ columns.T
    sums /= len(models)
    return sums


def _nearest(cosines: NDArray[np.float32], itself: int | None) -> list[int]:
    """The columns of the highest cosines, without the term's own."""
    count = min(NEIGHBOURS + 1, len(cosines))
    highest = np.sort(np.argpartition(-cosines, count - 1)[:count])
    in_order = highest[np.argsort(-cosines[highest], kind="stable")].tolist()
    return [column for column in in_order if column != itself][:NEIGHBOURS]


FIND_NEAREST = Step("find_nearest", 1, FindNearestRequest, _check, _find)
