"""The edit `pattern`: it removes the sentences that have a construction."""

from typing import ClassVar

import numpy as np

from coablate.data.arms import Ids
from coablate.errors import require
from coablate_flows.interventions.edit import EditedCorpus
from coablate_flows.interventions.pattern_search import search_pattern
from coablate_flows.interventions.selecting import SelectingEdit
from coablate_flows.interventions.with_pattern import PatternEdit


class PatternMatches(PatternEdit, SelectingEdit):
    key: ClassVar[str] = "pattern"

    @property
    def caution(self) -> str:
        return (
            "A pattern misses some sentences with its construction, and takes some without, the "
            "more so where it rests on a parser. What the model still knows may come from those "
            "that it missed. Read a sample with `coablate find --pattern`."
        )

    def select(self, corpus: EditedCorpus) -> Ids:
        found = search_pattern(corpus, self.read(corpus.source))
        hint = found.hint or "Try it with `coablate find --pattern`."
        require(found.counts["matches"], f"no sentence matches the pattern. {hint}")
        return np.concatenate([t["id"].to_numpy() for t in found.tables(corpus.runner.artifacts)])
