"""The edits that give sentences a new text, each in its own place."""

import random
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import ClassVar

import pyarrow as pa

from coablate.data import tables
from coablate.data.arms import REWRITTEN, WITH
from coablate.errors import require
from coablate.v1.filter_pb2 import RewriteRequest
from coablate_flows.design.experiment import Contrast, Group, Treatment, Variant
from coablate_flows.inputs.datasets.kinds import LoadedDataset
from coablate_flows.interventions.base import FilterWork, Grid, Setup, Telling
from coablate_flows.interventions.edit import Edit, EditedCorpus, NewText, Pipeline, PreparedEdit
from coablate_flows.interventions.removal import contrast_of
from coablate_flows.results.design import REWRITING, InterventionRecord

_EXAMPLES = 200


class RewritingEdit(Edit):
    """An edit that rewrites sentences. A subclass says how, in `new_texts`."""

    verb: ClassVar[str] = "rewrites"
    report_kind: ClassVar[str] = REWRITING
    own_arms: ClassVar[tuple[str, ...]] = (WITH, REWRITTEN)

    @property
    def caution(self) -> str:
        return (
            "A rewriting has no placebo. An effect shows that rewriting these sentences matters, "
            "and not that it matters more than doing the same to any others."
        )

    @abstractmethod
    def new_texts(self, corpus: EditedCorpus) -> Iterable[NewText]:
        """The sentences that it changes or should have changed, those of the reserve included."""

    def leaves_alone(self, dataset: LoadedDataset) -> bool:
        """Whether it is certain that the dataset has nothing of the kind that is rewritten."""
        return False

    def treatments(self, group: Group, grid: Grid) -> list[Treatment]:
        variant = Variant(group.intervention, replacement=REWRITTEN)
        return [Treatment(group, (), self.own_arms, variant)]

    def contrasts(self, treatment: Treatment) -> list[Contrast]:
        return [contrast_of(treatment, REWRITTEN, WITH)]

    def work(self, treatment: Treatment, setup: Setup) -> FilterWork:
        return FilterWork(RewriteRequest())

    def prepare(self, corpus: EditedCorpus, pipeline: Pipeline) -> PreparedEdit:
        found, put = sorted(self.new_texts(corpus)), corpus.runner.artifacts.put_table
        changed = {new.id: new.after for new in found if new.after != new.before}
        unfinished = [new for new in found if new.obstacle]
        problem = about_unfinished(unfinished)
        require(changed, f"the edit changes no sentence of the corpus. {problem}".strip())
        if problem:
            corpus.notify(problem.removesuffix("."), may_bias=True)
        request = RewriteRequest(
            shards=corpus.shards,
            sentences=put(pipeline.rewritten(changed)),
            unfinished=put(_selection(unfinished)) if unfinished else "",
        )
        # An unfinished sentence is no fair held-out one either: it has what the arm has lost.
        selected = put(_selection(found))
        examples = _examples(found)
        return PreparedEdit(request, selected, request.sentences, len(changed), examples=examples)

    def method(self, name: str, telling: Telling) -> str:
        return f"The edit {name} rewrote {self.phrase}. Each kept its place in the training order."

    def describe(self, treatment: Treatment, telling: Telling) -> InterventionRecord:
        untouched = [name for name, loaded in telling.datasets.items() if self.leaves_alone(loaded)]
        return super().describe(treatment, telling).model_copy(update={"untouched": untouched})


def _selection(sentences: Sequence[NewText]) -> pa.Table:
    return pa.table([[new.id for new in sentences]], schema=tables.SELECTION)


def _by_obstacle(sentences: Iterable[NewText]) -> dict[str, list[NewText]]:
    groups = defaultdict(list)
    for new in sentences:
        groups[new.obstacle].append(new)
    return dict(sorted(groups.items()))


def about_unfinished(unfinished: Sequence[NewText]) -> str:
    """How many sentences keep a match, and why. It is empty if none does."""
    if not unfinished:
        return ""
    groups = _by_obstacle(unfinished).items()
    reasons = "; ".join(f"{len(group):,} because {obstacle}" for obstacle, group in groups)
    sentences = "1 sentence" if len(unfinished) == 1 else f"{len(unfinished):,} sentences"
    if len(groups) == 1:
        return f"A match stays as it was in {sentences}, because {unfinished[0].obstacle}."
    return f"A match stays as it was in {sentences}: {reasons}."


def _examples(sentences: Iterable[NewText]) -> list[NewText]:
    """A sample for each obstacle, after that of the sentences with none."""
    groups, chance = _by_obstacle(sentences).values(), random.Random(0)
    return [new for group in groups for new in chance.sample(group, min(len(group), _EXAMPLES))]
