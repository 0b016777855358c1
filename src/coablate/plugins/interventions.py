"""A lab's own kinds of edit: functions that select sentences, or give them a new text."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Unpack

from coablate.errors import SetupError
from coablate.plugins.registry import Details, Function, Plugin, Registry


class CorpusSentence(NamedTuple):
    """One sentence of a corpus. Its id is the same in every run, so it can seed a random choice."""

    id: int
    document: str
    text: str


@dataclass(kw_only=True)
class InterventionPlugin(Plugin):
    """A registered kind of edit. Its options are the edit's keys in a study file."""

    kind = "intervention"

    rewrites: bool

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.name not in self.options.model_fields:
            raise SetupError(
                f"The intervention {self.name} needs `options` with a field named {self.name}. "
                "That key marks an edit of its kind in a study file."
            )


INTERVENTIONS = Registry(InterventionPlugin)


def selecting_edit(name: str, **details: Unpack[Details]) -> Callable[[Function], Function]:
    """Register a function that says, of a `CorpusSentence` and its options, whether to remove it.

    The edit gets the arms, doses, replacements and placebo of any other removal.
    """
    return INTERVENTIONS.decorator(name, rewrites=False, **details)


def rewriting_edit(name: str, **details: Unpack[Details]) -> Callable[[Function], Function]:
    """Register a function from a `CorpusSentence` and its options to the sentence's new text.

    It returns the same text for a sentence that stays. The edit's arms are `with` and `rewritten`.
    """
    return INTERVENTIONS.decorator(name, rewrites=True, **details)
