"""What the kinds of dataset for language models share."""

from collections.abc import Sequence
from typing import Any, ClassVar

from coablate.v1.plugins_pb2 import DescribePluginResponse
from coablate_flows.inputs.datasets.kinds import Measure
from coablate_flows.inputs.datasets.pairs import ProbedDataset


class SentenceDataset(ProbedDataset):
    reads_sentences: ClassVar[bool] = True
    own_probes: ClassVar[tuple[str, ...]] = ("preference_gap", "preference")
    # A language model trains on the text as it was written, and its batches keep their lengths.
    study_defaults: ClassVar[dict[str, Any]] = {
        "view": "raw",
        "replacement": "length",
        "embedding": {"engine": "transformer"},
    }

    @property
    def leading_probes(self) -> list[str]:
        return sorted(self.own_probes)

    def measures(self, probes: Sequence[DescribePluginResponse]) -> list[Measure]:
        phrases = {"preference": "the accuracy", "preference_gap": "the gap in log-probability"}
        return [
            measure._replace(phrase=phrases.get(measure.name, measure.phrase))
            for measure in super().measures(probes)
        ]
