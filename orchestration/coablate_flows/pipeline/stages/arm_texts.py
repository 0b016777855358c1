"""The distinct texts that a study's arms come to, each under a name that can be a file's."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import chain, count

from coablate.data.arms import WITH
from coablate_flows.outputs.outcome import Removal
from coablate_flows.study.cells import ANY_TRAIT, Cell
from coablate_flows.study.plan import Plan

_LONGEST_PART = 40


@dataclass(frozen=True)
class Text:
    """One training: a corpus's main part under a seed's split and an overlay."""

    name: str
    corpus: str
    seed: int
    overlay: str
    # Each cell and arm that has this text.
    uses: list[tuple[Cell, str]] = field(default_factory=list)

    @property
    def datasets(self) -> list[str]:
        return list(dict.fromkeys(cell.dataset for cell, _ in self.uses))


def distinct_texts(plan: Plan, removals: Mapping[Cell, Removal]) -> list[Text]:
    """Seed by seed, so that a study cut short can be finished at once with fewer seeds."""
    texts: dict[tuple[str, int, str], Text] = {}
    for seed in plan.training.seeds:
        for cell, removal in removals.items():
            for arm in removal.arms:
                key = cell.corpus, seed, removal.overlay(arm, seed)
                if key not in texts:
                    wished = _name(plan, cell, arm if key[-1] else "", seed)
                    numbered = chain([wished], (f"{wished}_{n}" for n in count(2)))
                    taken = {each.name for each in texts.values()}
                    texts[key] = Text(next(n for n in numbered if n not in taken), *key)
                texts[key].uses.append((cell, arm))
    return list(texts.values())


def _name(plan: Plan, cell: Cell, arm: str, seed: int) -> str:
    """No arm stands for the unedited text."""
    # An edit does the same to a corpus for every dataset without pairs.
    dataset = [cell.dataset] * bool(plan.datasets[cell.dataset].loaded.pairs)
    rule = [cell.rule] * (cell.rule != ANY_TRAIT)
    has_variants = sum(other.group == cell.group for other in plan.removals) > 1
    variant = cell.interventions * (has_variants and arm != WITH)
    parts = [
        cell.corpus,
        *([*dataset, *rule, *variant] if arm else []),
        arm or WITH,
        f"seed {seed}",
    ]
    return "_".join(re.sub(r"\W+", "-", part.lower())[:_LONGEST_PART].strip("-") for part in parts)
