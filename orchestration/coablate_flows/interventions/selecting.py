"""The edits that remove the sentences which they select. Their arms are those of a rule."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from itertools import product
from typing import ClassVar

import numpy as np
import pyarrow as pa

from coablate.data import tables
from coablate.data.arms import PLACEBO, WITH, WITHOUT, Ids
from coablate.store.artifacts import Artifacts
from coablate.v1.filter_pb2 import AblateSelectionRequest
from coablate_flows.design.experiment import Contrast, Group, Treatment, Variant
from coablate_flows.interventions.base import FilterWork, Grid, Setup, Telling
from coablate_flows.interventions.edit import Edit, EditedCorpus, Pipeline, PreparedEdit
from coablate_flows.interventions.removal import removal, removal_contrasts, replacement_message
from coablate_flows.results.design import SELECTION, InterventionRecord

_LEAST_CHOICE = 0.01


def selection_luck(counts: Mapping[str, int], dose: float, over_items: bool) -> float:
    """The placebos show how far random text of this size strays, and a selection strays as far.

    Of whole documents they show less, the more the selection leaves them no choice. Where
    scattered sentences have their luck item by item, an interval that is `over_items` has it.
    """
    if "selected_words" not in counts:
        return 0 if over_items else dose / (2 - dose)
    share = counts["selected_words"] / (counts["selected_words"] + counts["other_words"])
    return dose / max(2 - dose - 2 * share, _LEAST_CHOICE)


def store_selection(artifacts: Artifacts, ids: Ids) -> str:
    return artifacts.put_table(pa.table([ids], schema=tables.SELECTION))


class SelectingEdit(Edit):
    """An edit that removes sentences. A subclass says which, in `select`."""

    verb: ClassVar[str] = "takes out"
    report_kind: ClassVar[str] = SELECTION
    # Whether it selects whole documents, so that its placebo must lose whole documents too.
    whole_documents: ClassVar[bool] = False

    @abstractmethod
    def select(self, corpus: EditedCorpus) -> Ids:
        """The sentences to remove, those of the reserve included."""

    def check_grid(self, grid: Grid) -> None:
        if WITHOUT not in grid.arms:
            raise ValueError(f"removes text. Add {WITHOUT} to `arms`")
        if not self._possible(grid.replacements):
            raise ValueError(f"cannot use `replacement: {grid.replacements[0]}`. Add another")

    def _possible(self, replacements: Sequence[str]) -> list[str]:
        if not self.whole_documents:
            return list(replacements)
        # Their sentences are replaced at random, or not at all.
        others = (name for name in replacements if name != "concept")
        return list(dict.fromkeys("random" if name == "length" else name for name in others))

    def treatments(self, group: Group, grid: Grid) -> list[Treatment]:
        return [
            removal(group, grid.rule_arms, Variant(group.intervention, dose, replacement))
            for replacement, dose in product(self._possible(grid.replacements), grid.doses)
        ]

    def contrasts(self, treatment: Treatment) -> list[Contrast]:
        """Any text would move the score, and only a placebo shows how far."""
        return [
            contrast._replace(is_tested=contrast.name != f"{WITH}-{WITHOUT}")
            for contrast in removal_contrasts(treatment)
        ]

    def work(self, treatment: Treatment, setup: Setup) -> FilterWork:
        request = AblateSelectionRequest(
            whole_documents=self.whole_documents,
            dose=treatment.variant.dose,
            replacement=replacement_message(treatment.variant.replacement),
            placebo=PLACEBO in treatment.arms,
            spare=setup.min_count,
        )
        return FilterWork(request, draws_by_seed=True)

    def luck(self, contrast: Contrast, counts: Mapping[str, int], over_items: bool) -> float:
        if contrast.first.arm != PLACEBO:
            return 0
        return selection_luck(counts, contrast.first.treatment.variant.dose, over_items)

    def prepare(self, corpus: EditedCorpus, pipeline: Pipeline) -> PreparedEdit:
        ids = np.unique(self.select(corpus))
        digest = store_selection(corpus.runner.artifacts, ids)
        return PreparedEdit(AblateSelectionRequest(selection=digest), digest, size=len(ids))

    def describe(self, treatment: Treatment, telling: Telling) -> InterventionRecord:
        placebo = self._placebo_phrase(telling.has_concepts)
        further = {"placebo_phrase": placebo, "whole_documents": self.whole_documents}
        return super().describe(treatment, telling).model_copy(update=further)

    def _placebo_phrase(self, has_concepts: bool) -> str:
        """What its placebo loses, beside a dataset with concepts or without."""
        if self.whole_documents:
            return "other whole documents, drawn at random, with about as many words"
        if not has_concepts:
            return "as many other sentences, matched on their length in tokens"
        return (
            "as many other sentences that hold no pair, matched on concepts, where possible, and "
            "then on length"
        )
