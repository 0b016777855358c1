"""Model families, which say how the models of some engines are stored and scored."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Unpack

from coablate.plugins.registry import Details, Function, Plugin, Registry


@dataclass(kw_only=True)
class FamilyPlugin(Plugin):
    """A registered model family. `model_family` explains its field."""

    kind = "family"

    engines: Sequence[str]


FAMILIES = Registry(FamilyPlugin)


def model_family(
    name: str, *, engines: Sequence[str] = (), **details: Unpack[Details]
) -> Callable[[Function], Function]:
    """Register a function that returns a `coablate_flows.families.base.ModelFamily`.

    A study whose engine is among the `engines` gets this family in place of the built-in one. The
    services load the same file without the flows, so import those inside the function.
    """
    return FAMILIES.decorator(name, engines=engines, **details)
