"""A section that is laid out by a template, as the built-in ones are."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from coablate.data.text_table import Table
from coablate.plugins.sections import Plot


@dataclass(frozen=True)
class SectionLayout:
    # A file in templates/sections. Beside `values`, it gets `lookup`, `study` and `record`, and
    # every section's `tables` and `figures`.
    template: str
    values: Mapping[str, Any] = field(default_factory=dict)
    # By the names under which they are saved in tables/ and figures/.
    tables: Mapping[str, Table] = field(default_factory=dict)
    figures: Mapping[str, Plot] = field(default_factory=dict)
    # Any further files, by their paths below the folder of results.
    texts: Mapping[str, str] = field(default_factory=dict)
