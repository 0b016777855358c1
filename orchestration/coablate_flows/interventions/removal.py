"""What the interventions that remove sentences share: their arms, contrasts and labels."""

from collections.abc import Sequence

from coablate.data.arms import PLACEBO, WITH, WITHOUT
from coablate.v1.filter_pb2 import Replacement
from coablate_flows.design.experiment import Condition, Contrast, Group, Treatment, Variant
from coablate_flows.results.rows import CellKey

_CONTRASTS = [(WITH, WITHOUT), (WITH, PLACEBO), (PLACEBO, WITHOUT)]


def replacement_message(name: str) -> Replacement.ValueType:
    return Replacement.Value(f"REPLACEMENT_{name.upper()}")


def removal(group: Group, arms: Sequence[str], variant: Variant) -> Treatment:
    labels = CellKey(*group, *variant[1:]).qualifiers
    return Treatment(group, tuple(labels), arms, variant, target=variant.second_order)


def contrast_of(treatment: Treatment, first: str, second: str) -> Contrast:
    return Contrast(f"{first}-{second}", Condition(treatment, first), Condition(treatment, second))


def removal_contrasts(treatment: Treatment) -> list[Contrast]:
    return [contrast_of(treatment, *arms) for arms in _CONTRASTS if {*arms} <= {*treatment.arms}]
