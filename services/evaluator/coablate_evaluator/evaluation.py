"""Selects the items of a task's probes once, and then scores any number of models on them."""

from collections import Counter
from collections.abc import Iterator, Sequence, Set
from dataclasses import replace

import coablate_evaluator.probes  # noqa: F401 (registers the built-in probes)
from coablate.data.text import vocabulary_word
from coablate.data.vectors import Vectors
from coablate.errors import SetupError, require
from coablate.plugins.probes import PROBES, ProbedModel, ProbePlugin, Score, Selection, WordModel
from coablate.plugins.registry import Chosen, as_dict, enum_name
from coablate.rpc.request_checks import (
    MAX_ENTRIES,
    check_count,
    check_name,
    check_optional_digest,
    numbered,
)
from coablate.store.artifacts import check_digest
from coablate.v1.evaluator_pb2 import Model, Probe, ProbeTask, SelectedItems
from coablate_evaluator.datasets import TaskDataset, check_dataset
from coablate_evaluator.scores import score_model

_MAX_REPEATS = 100
_NAMED = 30
# Two concepts always have the same lift, which would give an interval of no width.
_LEAST_TO_SHUFFLE = 3


def _chosen_probes(task: ProbeTask) -> dict[str, Chosen[ProbePlugin]]:
    """The task's probes by name, with those of the enum first."""
    check_count(task.probes, "task.probes")
    require(
        (task.probes or task.plugins) and set(task.probes) <= set(Probe.values()[1:]),
        f"task.probes must list some of {', '.join(Probe.keys()[1:])}. Other probes go in "
        "task.plugins.",
    )
    names = [enum_name(Probe.Name(probe)) for probe in dict.fromkeys(task.probes)]
    chosen = {name: PROBES.choose(name, {}, "task.probes") for name in names}
    for field, plugin in numbered(task.plugins, "task.plugins"):
        require(plugin.name not in chosen, f"{field} names {plugin.name} again. Name it once.")
        options = as_dict(plugin.options, f"{field}.options")
        chosen[plugin.name] = PROBES.choose(plugin.name, options, field)
    return chosen


def check_task(task: ProbeTask, most_pairs: int = MAX_ENTRIES) -> list[ProbePlugin]:
    """Refuse a bad task, and return the probes of a good one."""
    kind = check_dataset(task, most_pairs)
    check_count(task.words, "task.words")
    probes = _chosen_probes(task)
    for name, probe in probes.items():
        require(kind in probe.plugin.scores, f"The probe {name} does not score task.{kind}.")
    require(0 <= task.repeats <= _MAX_REPEATS, f"task.repeats must be from 0 to {_MAX_REPEATS}.")
    return [probe.plugin for probe in probes.values()]


def check_nouns(nouns: str, probes: Sequence[ProbePlugin]) -> None:
    if nouns or any("nouns" in probe.needs for probe in probes):
        check_digest(nouns, "nouns")


def check_models(
    models: Sequence[Model], field: str = "models", least: int = 1, task: ProbeTask | None = None
) -> None:
    has_sentences = task and (task.minimal_pairs or task.templates or task.HasField("suite"))
    needed = "sentences" if has_sentences else "vectors"
    for name, model in numbered(models, field, least=least):
        check_name(model.arm, f"{name}.arm")
        check_digest(getattr(model, needed), f"{name}.{needed}")
        check_optional_digest(model.contexts, f"{name}.contexts")
        check_optional_digest(model.word_counts, f"{name}.word_counts")
        check_optional_digest(model.pretraining_counts, f"{name}.pretraining_counts")
        require(
            model.word_counts or not model.pretraining_counts,
            f"{name}.pretraining_counts needs word_counts.",
        )


def word_of(term: str, task: ProbeTask) -> str:
    return task.words.get(term) or vocabulary_word(term)


class Evaluation:
    """A task's probes, with the items that each scores every model on."""

    def __init__(
        self, task: ProbeTask, vocabulary: Set[str], contexts: Set[str], nouns: Set[str]
    ) -> None:
        """Select each probe's items.

        `vocabulary` and `contexts` are the words that have a vector and an output vector.
        """
        self._task = task
        self.probes = _chosen_probes(task)
        self.dataset = dataset = TaskDataset.of(task)
        words = {term: word_of(term, task) for term in dataset.concept_terms | dataset.trait_terms}
        self._nouns = (nouns & vocabulary) - {*words, *words.values()}
        # A language model can score any word.
        self._known = {t for t, word in words.items() if dataset.sentences or word in vocabulary}
        traits = dataset.trait_terms & self._known
        self._has_contexts = all(words[trait] in contexts for trait in traits)
        self.selections = {name: self._select(probe) for name, probe in self.probes.items()}

    def _select(self, probe: Chosen[ProbePlugin]) -> Selection:
        task, plugin = self._task, probe.plugin
        nouns = self._nouns if "nouns" in plugin.needs else set()
        selection = plugin.select(
            replace(
                self.dataset.candidates(self._known | nouns),
                drop_self_paired_classes=task.drop_self_paired_classes,
                nouns=nouns,
                seed=task.seed,
                repeats=max(task.repeats, 1),
                options=probe.options,
            )
        )
        if not isinstance(selection, Selection):
            raise SetupError(f"The `select` of the probe {plugin.name} must return a Selection.")
        if "contexts" in plugin.needs and not self._has_contexts:
            selection.skip("the traits have no output vectors")
        if not (selection.items or selection.skipped_because):
            selection.skip("it selected no items")
        return selection

    def skip_what_cannot_be_shuffled(self) -> None:
        """Skip the probes that cannot answer the three questions.

        Shuffling needs concepts that differ in their traits.
        """
        if not self.dataset.has_traits:
            return
        for name, selection in self.selections.items():
            items, plugin = selection.items, self.probes[name].plugin
            if not items or plugin.by_word:
                continue
            if len({item.concept for item in items if item.related}) < len(items):
                selection.skip("it does not have exactly one item for each concept")
            elif len({item.trait for item in items}) < 2 and not plugin.sides:
                selection.skip("all the concepts that can be scored have the same trait")
            elif len(items) < _LEAST_TO_SHUFFLE:
                selection.skip(f"under {_LEAST_TO_SHUFFLE} of its concepts can be scored")

    def with_rivals(self) -> Selection:
        """The first selection that sets traits against each other, or else every concept's."""
        for selection in self.selections.values():
            if selection.items and selection.rivals:
                return selection
        return self.dataset.candidates(self._known).by_concept()

    def _terms(self) -> dict[str, str]:
        selections = self.selections.values()
        concepts = {item.concept for selection in selections for item in selection.items}
        return {term: word_of(term, self._task) for term in concepts | self._known}

    def words(self) -> set[str]:
        """The words whose vectors `score` may read."""
        return set(self._terms().values())

    def context_words(self) -> set[str]:
        """The words whose output vectors `score` may read."""
        return {
            word_of(trait, self._task)
            for name, selection in self.selections.items()
            if selection.items and "contexts" in self.probes[name].plugin.needs
            for trait in selection.blend.trait_words
        }

    def by_term(self, vectors: Vectors, contexts: Vectors) -> WordModel:
        """A model's vectors under the dataset's terms, as the probes read them."""
        terms = self._terms().items()
        return WordModel(
            *({t: by_word[w] for t, w in terms if w in by_word} for by_word in (vectors, contexts))
        )

    def score(self, vectors: Vectors, contexts: Vectors) -> dict[str, Score]:
        return self.score_model(self.by_term(vectors, contexts))

    def score_model(self, model: ProbedModel) -> dict[str, Score]:
        """One model's scores, by the name of each probe that is not skipped."""
        return {
            name: score_model(self.probes[name], selection, model)
            for name, selection in self.selections.items()
            if selection.items
        }

    def describe(self) -> list[SelectedItems]:
        described = []
        for name, selection in self.selections.items():
            scored = {item.concept for item in selection.items if item.related}
            # Reversed, so that a concept with several pairs keeps its first reason.
            reasons = {item.concept: why for item, why in selection.left_out[::-1] if item.related}
            described.append(
                SelectedItems(
                    name=name,
                    n_items=len(selection.items),
                    skipped_because=selection.skipped_because,
                    concepts=sorted(scored),
                    left_out={c: why for c, why in reasons.items() if c not in scored},
                )
            )
        return described

    def left_out(self) -> Iterator[tuple[str, str, str, str]]:
        """Rows of `tables.LEFT_OUT`. A word that a set or the ratings lose has no concept."""
        for probe, selection in self.selections.items():
            for item, reason in selection.left_out:
                yield probe, item.concept, item.trait, reason
            for heading, words in self.dataset.lost_words(self._known).items():
                yield from ((probe, "", word, heading) for word in words)

    def notices(self) -> list[str]:
        lost = self.dataset.lost_words(self._known).items()
        notices = [f"{heading}: {', '.join(words)}" for heading, words in lost]
        # The probes mostly leave out the same pairs, which is said once.
        probes_by_loss: dict[tuple[str, int], list[str]] = {}
        probes_by_several: dict[int, list[str]] = {}
        for probe, selection in self.selections.items():
            if selection.skipped_because:
                notices.append(f"{probe} is skipped: {selection.skipped_because}")
                continue
            for loss in Counter(reason for _, reason in selection.left_out).items():
                probes_by_loss.setdefault(loss, []).append(probe)
            sets = selection.trait_sets
            if several := sum(len(sets.get(item.concept, ())) > 1 for item in selection.items):
                probes_by_several.setdefault(several, []).append(probe)
        for count, names in probes_by_several.items():
            concepts = "1 concept has" if count == 1 else f"{count} concepts have"
            notices.append(
                f"{concepts} several traits. In {', '.join(names)}, such a concept is one item, "
                "and its traits are set only against those that it lacks"
            )
        for (reason, count), names in probes_by_loss.items():
            unit = "pair" if self.dataset.kind in ("pairs", "templates") else "concept"
            pairs = f"1 {unit} is" if count == 1 else f"{count} {unit}s are"
            everywhere = len(names) == len(self.selections) > 1
            which = "every probe" if everywhere else ", ".join(names)
            listed = ""
            if unit == "concept":
                left_out = self.selections[names[0]].left_out
                named = ", ".join(
                    [item.concept for item, why in left_out if why == reason][:_NAMED]
                )
                listed = f" ({named}, …)" if count > _NAMED else f" ({named})"
            notices.append(f"{pairs} left out of {which}: {reason}{listed}")
        return notices
