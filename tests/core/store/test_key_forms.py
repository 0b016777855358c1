"""A built-in plug-in has one recipe key, whether a request gives its name or its enum's value."""

import pytest

from coablate.store.key_forms import key_inputs
from coablate.v1.evaluator_pb2 import EvaluateRequest, Probe
from coablate.v1.filter_pb2 import SurveyRequest
from coablate.v1.trainer_pb2 import ExplainRequest, TrainRequest
from coablate_evaluator.server import Evaluator
from coablate_filter.server import Filter
from coablate_trainer.server import Trainer


def named(service, name, **options):
    """The plug-in as the flows send it, with every option."""
    return service.plugins.choose(name, options, "options").describe().plugin


@pytest.mark.parametrize(
    ("name", "options", "stored"),
    [
        ("sentence", {}, {"kind": "RULE_KIND_SENTENCE"}),
        ("syntactic", {}, {"kind": "RULE_KIND_SYNTACTIC"}),
        ("window", {}, {"kind": "RULE_KIND_WINDOW", "window": 10, "count_words": True}),
        ("window", {"window": 3, "count_words": False}, {"kind": "RULE_KIND_WINDOW", "window": 3}),
    ],
)
def test_a_rule_by_name_has_the_stored_key(name, options, stored):
    by_name = SurveyRequest(rule={"plugin": named(Filter, name, **options)})
    assert key_inputs(by_name) == key_inputs(SurveyRequest(rule=stored)) == {"rule": stored}


@pytest.mark.parametrize("request_type", [TrainRequest, ExplainRequest])
@pytest.mark.parametrize("name", ["gensim", "paired"])
def test_an_engine_by_name_has_the_stored_key(request_type, name):
    plugin = named(Trainer, name, architecture="skipgram", min_count=2, sample=0)
    inputs = key_inputs(request_type(embedding={"plugin": plugin, "min_count": 2}))
    # Compared as text, since a key tells 300 from 300.0.
    assert repr(inputs["embedding"]) == (
        f"{{'engine': 'ENGINE_{name.upper()}', 'architecture': 'ARCHITECTURE_SKIPGRAM', "
        "'dimensions': 300, 'window': 10, 'epochs': 5, 'negatives': 5, 'min_count': 2, "
        "'alpha': 0.025, 'min_alpha': 0.0001, 'threads': 1}"
    )


def test_probes_by_name_have_the_stored_key():
    values = Probe.keys()[1:]
    names = [value.removeprefix("PROBE_").lower() for value in values]
    task = {"plugins": [named(Evaluator, name) for name in (*names, "weat")]}
    stored = {"probes": values, "plugins": [{"name": "weat"}]}
    assert key_inputs(EvaluateRequest(task=task)) == {"task": stored}
    assert key_inputs(EvaluateRequest(task=stored)) == {"task": stored}


@pytest.mark.parametrize(
    ("request_type", "fields"),
    [
        # By name it counts words, and by the enum it would count tokens.
        (SurveyRequest, {"rule": {"plugin": {"name": "window", "options": {"window": 3}}}}),
        (
            SurveyRequest,
            {
                "rule": {
                    "plugin": {"name": "window", "options": {"window": 2**40, "count_words": True}}
                }
            },
        ),
        (SurveyRequest, {"rule": {"plugin": {"name": "adjacent"}}}),
        (TrainRequest, {"embedding": {"min_count": 5, "plugin": {"name": "paired"}}}),
        (EvaluateRequest, {"task": {"plugins": [{"name": "weat"}, {"name": "margin"}]}}),
    ],
)
def test_what_the_enum_cannot_say_keeps_a_key_of_its_own(request_type, fields):
    assert key_inputs(request_type(**fields)) == fields
