"""`light` and `best`: a support vector machine whose kernel has a term for each source."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from coablate.data.pairs import Pair
from coablate.data.text import vocabulary_word
from coablate.data.triples import Triple, terms_of
from coablate.data.vectors import Matrix, Vectors
from coablate.errors import InputError, require
from coablate.libraries import as_if_missing
from coablate_evaluator.attributes.evidence import KINDS, WordEvidence
from coablate_evaluator.attributes.features import by_term, features
from coablate_evaluator.attributes.fitting import Evidence, System
from coablate_evaluator.attributes.learners import Learner, Rule, Settings
from coablate_evaluator.attributes.lexicon import Lexicon
from coablate_evaluator.attributes.scoring import Answers
from coablate_evaluator.svm import fit_svm

# The kernel is held whole, which takes 3.3 GB for the task's train and validation together.
MAX_TRAINING = 25_000
_ROWS_AT_ONCE = 2000

_Records = NDArray[Any]


class Reading(NamedTuple):
    yes: float
    states: NDArray[np.float32]


# By language model.
Readings = Mapping[str, Mapping[Pair, Reading]]


class _Source(NamedTuple):
    describe: Callable[[Triple], Sequence[float] | NDArray[np.float32]]
    # Of a Gaussian kernel, over the mean squared distance. None gives a linear kernel.
    gamma: float | None
    weight: float = 1


def own_system(
    lexicon: Lexicon,
    vectors: Vectors,
    training: Sequence[Triple],
    asked: Sequence[Triple],
    readings: Readings,
    kinds: Sequence[str] = KINDS,
) -> System:
    """Build `light` or, given readings, `best`. It uses only the listed `kinds` of evidence."""
    require(len(training) <= MAX_TRAINING, f"Give at most {MAX_TRAINING:,} training triples.")
    known = by_term(vectors, terms_of([*training, *asked]))
    typical = {vocabulary_word(word) for triple in training for word in triple[:2]}
    require(known, "vectors has no word of the triples.")
    evidence = WordEvidence(lexicon, by_term(vectors, vectors), typical)

    def facts(word: str, attribute: str) -> dict[str, float]:
        found = evidence.facts(word, attribute)
        return {name: value for kind in kinds for name, value in found[kind].items()}

    def read(triple: Triple, model: str) -> list[Reading]:
        try:
            return [readings[model][Pair(word, triple.attribute)] for word in triple[:2]]
        except KeyError:
            raise InputError(
                f"readings has nothing from {model} for {', '.join(triple)}."
            ) from None

    def from_words(triple: Triple) -> list[float]:
        first, second = (facts(word, triple.attribute).values() for word in triple[:2])
        likeness = lexicon.likeness(*map(vocabulary_word, triple[:2]))
        return [*first, *second, features("v1", known, [triple])[0, 0], likeness]

    def from_answers(triple: Triple) -> list[float]:
        answers = (read(triple, model) for model in readings)
        return [value for a, b in answers for value in (a.yes, b.yes, a.yes - b.yes)]

    def from_states(triple: Triple) -> NDArray[np.float32]:
        return np.concatenate(
            [reading.states for model in readings for reading in read(triple, model)]
        )

    def explain(triple: Triple) -> Evidence:
        first, second = (facts(word, triple.attribute) for word in triple[:2])
        answers = {model: read(triple, model) for model in readings}
        return [
            *((f"log-odds of yes from {model}", a.yes, b.yes) for model, (a, b) in answers.items()),
            *((name, float(first[name]), float(second[name])) for name in first),
        ]

    sources = [_Source(from_words, gamma=1)]
    if readings:
        sources += [_Source(from_answers, gamma=0.3), _Source(from_states, gamma=None, weight=2)]
    return _kernel_machine(known, explain, sources)


def _kernel_machine(
    vectors: Vectors, explain: Callable[[Triple], Evidence], sources: Sequence[_Source]
) -> System:
    """An SVM with a sum of kernels. A triple's features are a record with a field per source."""

    def describe(triples: Sequence[Triple]) -> _Records:
        fields = [("", np.float32, (len(source.describe(triples[0])),)) for source in sources]
        records = (tuple(source.describe(triple) for source in sources) for triple in triples)
        return np.fromiter(records, np.dtype(fields), len(triples))

    def fit(rows: _Records, labels: Answers, settings: Settings) -> Rule:
        with as_if_missing("pandas"):
            from sklearn.metrics.pairwise import linear_kernel, rbf_kernel
            from sklearn.preprocessing import StandardScaler

        fields = rows.dtype.names or ()
        scalers = [StandardScaler().fit(rows[field]) for field in fields]
        seen = [
            scaler.transform(rows[field]) for scaler, field in zip(scalers, fields, strict=True)
        ]

        def kernel(others: _Records) -> Matrix:
            total = np.zeros((len(others), len(rows)))
            for source, scaler, field, trained in zip(sources, scalers, fields, seen, strict=True):
                scaled, width = scaler.transform(others[field]), trained.shape[1]
                if source.gamma is None:
                    total += source.weight * linear_kernel(scaled, trained) / width
                else:
                    total += source.weight * rbf_kernel(scaled, trained, source.gamma / width)
            return total

        def in_parts(work: Callable[[_Records], Matrix], others: _Records) -> Matrix:
            starts = range(0, len(others), _ROWS_AT_ONCE)
            return np.concatenate([work(others[at : at + _ROWS_AT_ONCE]) for at in starts])

        model = fit_svm(
            in_parts(kernel, rows),
            labels,
            kernel="precomputed",
            class_weight="balanced",
            **settings,
        )
        return Rule(
            lambda others: in_parts(lambda part: model.decision_function(kernel(part)), others),
            settings,
        )

    return System(vectors, describe, explain, Learner(fit, [{"C": 1}, {"C": 0.3}]))
