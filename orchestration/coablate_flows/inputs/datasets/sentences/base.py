"""What the kinds of dataset for language models share."""

import re
from collections.abc import Sequence
from typing import ClassVar

from coablate.v1.plugins_pb2 import DescribePluginResponse
from coablate_flows.inputs.datasets.kinds import Measure
from coablate_flows.inputs.datasets.pairs import ProbedDataset


class SentenceDataset(ProbedDataset):
    family: ClassVar[str] = "language-models"
    own_probes: ClassVar[tuple[str, ...]] = ("preference_gap", "preference")

    def is_taught_by(self, concept: str, text: str, has_its_word: bool) -> bool:
        """A language model learns of a concept from `Wugs` and `wugs.` too."""
        return bool(re.search(rf"(?<!\w){re.escape(concept)}(?!\w)", text.lower()))

    @property
    def leading_probes(self) -> list[str]:
        return sorted(self.own_probes)

    def measures(self, probes: Sequence[DescribePluginResponse]) -> list[Measure]:
        phrases = {"preference": "the accuracy", "preference_gap": "the gap in log-probability"}
        titles = {"preference": "accuracy", "preference_gap": "gap"}
        return [
            measure._replace(
                phrase=phrases.get(measure.name, measure.phrase),
                title=titles.get(measure.name, measure.title),
            )
            for measure in super().measures(probes)
        ]
