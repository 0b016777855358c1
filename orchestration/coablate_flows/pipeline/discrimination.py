"""Runs systems on sets of vectors, stage by stage."""

from collections.abc import Callable
from functools import partial
from itertools import product

from coablate.data.text import vocabulary_word
from coablate.data.triples import OWN_SYSTEMS, put_split, terms_of, word_pairs
from coablate.data.vectors import Vectors
from coablate.errors import InputError
from coablate.v1 import evaluator_pb2 as evaluator
from coablate_flows.inputs.datasets.pairs import messages
from coablate_flows.inputs.datasets.triple_files import overlap_notice
from coablate_flows.inputs.vectors.names import keys_as_written, keys_with_capitals
from coablate_flows.inputs.vectors.sources import (
    labels_of,
    read_source,
    store_vectors,
)
from coablate_flows.outputs.outcome import Entry, SystemsOutcome
from coablate_flows.pipeline.runner import Runner
from coablate_flows.study.discrimination import OWN, Problem

# A step takes under a minute, which is all that a stopped run loses.
_PAIRS_PER_STEP = 400
_WORDS_NAMED = 10


def compare_systems(problem: Problem, runner: Runner) -> SystemsOutcome:
    settings = problem.settings
    stored = {name: put_split(runner.artifacts, split) for name, split in problem.splits.items()}
    _warn_of_overlap(problem, runner)
    wanted = _words(problem, runner)
    vectors = {}
    for label, source in labels_of(settings.vectors).items():
        found = _read_vectors(problem, source, wanted, partial(runner.notify, label))
        if not found:
            raise InputError(
                f"{source} has no word of the triples, such as {min(wanted)!r}. Check the "
                "language and the file."
            )
        _warn_of_guesses(problem, runner, label, {w for w, row in found.items() if row.any()})
        vectors[label] = store_vectors(runner.artifacts, found), len(next(iter(found.values())))
    readings = _ask_language_models(problem, runner) if "best" in settings.systems else []
    requests = {}
    for entry in map(Entry._make, product(vectors, settings.systems, settings.folds)):
        trained = settings.training_of(entry.system)
        if trained or entry.folds == settings.folds[0]:
            requests[entry] = evaluator.DiscriminateRequest(
                training=evaluator.SystemTraining(
                    system=entry.system,
                    triples=[stored[split] for split in trained],
                    folds=evaluator.Folds.Value(f"FOLDS_{entry.folds.upper()}"),
                ),
                vectors=vectors[entry.vectors][0],
                splits={split: stored[split] for split in problem.answered_by(entry.system)},
                readings=readings if entry.system == "best" else [],
            )
    return SystemsOutcome(problem, runner.log, vectors, runner.run_stage("discriminate", requests))


def _warn_of_overlap(problem: Problem, runner: Runner) -> None:
    notices = (
        overlap_notice(
            [problem.splits[split] for split in problem.settings.training_of(system)],
            name,
            problem.splits[name],
        )
        for system in problem.settings.systems
        for name in problem.answered_by(system)
        if problem.splits[name].labels
    )
    for notice in dict.fromkeys(filter(None, notices)):
        runner.notify("data", notice)


def _warn_of_guesses(problem: Problem, runner: Runner, label: str, known: set[str]) -> None:
    for name in dict.fromkeys(
        s for system in problem.settings.systems for s in problem.answered_by(system)
    ):
        triples = problem.splits[name].triples
        unknown = {term for term in terms_of(triples) if vocabulary_word(term) not in known}
        if guessed := sum(not unknown.isdisjoint(triple) for triple in triples):
            listed = ", ".join(sorted(unknown)[:_WORDS_NAMED])
            if len(unknown) > _WORDS_NAMED:
                listed += ", …"
            runner.notify(
                f"{label}/{name}",
                f"{guessed:,} of the {len(triples):,} answers are guesses, for lack of a vector: "
                + listed,
            )


def _read_vectors(
    problem: Problem, source: str, wanted: set[str], notify: Callable[[str], None]
) -> Vectors:
    """Under the words in lower case, though one that was typed with capitals has their vector."""
    capitals = problem.capitals
    found = read_source(
        source, wanted | keys_with_capitals(capitals), problem.settings.strip, notify
    )
    keys = {word: word for word in wanted}
    if capitals:
        columns = map(set, zip(*problem.splits[OWN].triples, strict=True))
        written = keys_as_written(capitals, columns, found.keys())
        keys |= {vocabulary_word(term): key for term, key in written.items()}
    return {word: found[key] for word, key in keys.items() if key in found}


def _words(problem: Problem, runner: Runner) -> set[str]:
    """Of every split, used or not, so that a later call with more systems finds these cached."""
    ours = [system for system in problem.settings.systems if system in OWN_SYSTEMS]
    # Both of our own read the same words.
    asked = [
        ("cosine", list(problem.splits)),
        *((name, problem.used_by(name)) for name in ours[:1]),
    ]
    words: set[str] = set()
    for system, splits in asked:
        triples = (triple for split in splits for triple in problem.splits[split].triples)
        request = evaluator.ListSystemWordsRequest(
            system=system, triples=[evaluator.Triple(**triple._asdict()) for triple in triples]
        )
        words.update(runner.client.call(request, evaluator.ListSystemWordsResponse).words)
    return words


def _ask_language_models(problem: Problem, runner: Runner) -> list[str]:
    """Split by split, so that what was asked for training serves every later call."""
    requests = {}
    for model, split in product(problem.settings.language_models, problem.used_by("best")):
        questions = word_pairs(problem.splits[split].triples)
        for start in range(0, len(questions), _PAIRS_PER_STEP):
            requests[model, split, start] = evaluator.AskLanguageModelRequest(
                model=model, pairs=messages(questions[start : start + _PAIRS_PER_STEP])
            )
    return [done.files["readings"] for done in runner.run_stage("ask", requests).values()]
