"""Fixes the items of a task's probes once, and then scores any number of models on them."""

from collections import Counter
from collections.abc import Set

from coablate.datasets import Pair
from coablate.errors import require
from coablate.text import vocabulary_word
from coablate.v1.evaluator_pb2 import PROBE_BINARY, PROBE_MULTICLASS, Probe, ProbeTask
from coablate.vectors import Vectors
from coablate_evaluator import probes
from coablate_evaluator.items import Selection, select_binary, select_multiclass

_SCORERS = {PROBE_MULTICLASS: probes.multiclass, PROBE_BINARY: probes.binary}


def probe_name(probe: Probe.ValueType) -> str:
    return Probe.Name(probe).removeprefix("PROBE_").lower()


def check_task(task: ProbeTask) -> None:
    require(task.pairs, "task.pairs is empty.")
    require(
        task.probes and all(probe in _SCORERS for probe in task.probes),
        "task.probes must list PROBE_MULTICLASS, PROBE_BINARY or both.",
    )


class Evaluation:
    def __init__(self, task: ProbeTask, vocabulary: Set[str], nouns: Set[str]) -> None:
        self._seed = task.seed
        pairs = [Pair(pair.concept, pair.trait) for pair in task.pairs]
        drop = task.drop_self_paired_classes
        self.selections: dict[Probe.ValueType, Selection] = {
            probe: select_binary(pairs, vocabulary, drop, nouns, task.seed)
            if probe == PROBE_BINARY
            else select_multiclass(pairs, vocabulary, drop)
            for probe in task.probes
        }

    def words(self) -> set[str]:
        """The words whose vectors `score` may read."""
        items = [item for selection in self.selections.values() for item in selection.items]
        return {vocabulary_word(term) for item in items for term in (item.concept, item.trait)}

    def score(self, vectors: Vectors) -> dict[Probe.ValueType, probes.Score]:
        return {
            probe: _SCORERS[probe](selection.items, vectors, self._seed)
            for probe, selection in self.selections.items()
            if selection.items
        }

    def notices(self) -> list[str]:
        notices = []
        # Both probes mostly leave out the same pairs, which is said once.
        probes_by_loss: dict[tuple[str, int], list[str]] = {}
        for probe, selection in self.selections.items():
            if selection.skipped_because:
                notices.append(f"{probe_name(probe)} is skipped: {selection.skipped_because}")
                continue
            for loss in Counter(reason for _, reason in selection.left_out).items():
                probes_by_loss.setdefault(loss, []).append(probe_name(probe))
        for (reason, count), names in probes_by_loss.items():
            pairs = "1 pair is" if count == 1 else f"{count} pairs are"
            notices.append(f"{pairs} left out of {' and '.join(names)}: {reason}")
        return notices
