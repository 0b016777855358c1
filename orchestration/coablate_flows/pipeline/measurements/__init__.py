"""The ways to measure a group's models and to test the result, one to a file."""

from coablate_flows.design.experiment import LIFTS, SCORES
from coablate_flows.pipeline.measurements.base import Way
from coablate_flows.pipeline.measurements.lifts import ByLifts
from coablate_flows.pipeline.measurements.scores import ByScores

WAYS: dict[str, Way] = {SCORES: ByScores(), LIFTS: ByLifts()}
