"""What every way to measure gives the stages `measure` and `judge`."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import ClassVar

from google.protobuf.message import Message

from coablate.v1.evaluator_pb2 import Model
from coablate.v1.jobs_pb2 import Artifact
from coablate_flows.design.experiment import Group
from coablate_flows.pipeline.graph import Walk
from coablate_flows.study.plan import Plan


class Way(ABC):
    """A kind of measurement: one step for each group, and then one test of them all."""

    # The names of those steps.
    step: ClassVar[str]
    test_step: ClassVar[str]

    @abstractmethod
    def request(self, walk: Walk, group: Group, models: Sequence[Model]) -> Message:
        """The evaluator's request that scores a group's models on the same items."""

    @abstractmethod
    def notify(self, walk: Walk, measured: Mapping[Group, Artifact]) -> None:
        """Pass the evaluator's notices on."""

    @abstractmethod
    def test_request(self, walk: Walk, measured: Mapping[Group, Artifact]) -> Message | None:
        """The evaluator's request for estimates, intervals and verdicts, if any is wanted."""

    def scorings(self, plan: Plan) -> int:
        """For `plan`: how often each model is scored."""
        return 1
