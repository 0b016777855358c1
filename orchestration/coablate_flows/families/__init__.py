"""The families of model, one to a file. `base.py` has the requests that all of them answer."""

from coablate.errors import SetupError
from coablate.plugins.families import FAMILIES, FamilyPlugin
from coablate.plugins.loading import import_all
from coablate_flows.families.base import ModelFamily

import_all(__name__)


def registered_family(name: str, engine: object) -> FamilyPlugin:
    """The family that has claimed a study's engine, or else the one that a dataset names."""
    installed = FAMILIES.installed()
    claiming = (plugin for plugin in installed.values() if engine in plugin.engines)
    return next(claiming, installed[name])


def family_of(plugin: FamilyPlugin) -> ModelFamily:
    family = plugin.function()
    if not isinstance(family, ModelFamily):
        raise SetupError(f"The function of the family {plugin.name} must return a ModelFamily.")
    return family
