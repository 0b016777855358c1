"""Today's public surface has all that the release's had."""

import json

import pytest

from coablate.data import outputs
from coablate_flows.cli import app
from coablate_flows.study.discrimination import AttributeStudy
from coablate_flows.study.keys import Study
from compatibility.programs import SECOND
from compatibility.surface import describe

# It holds all of the first release's.
FROZEN = json.loads((SECOND / "surface.json").read_text())


@pytest.fixture(scope="module")
def today():
    return describe(app, outputs, Study, AttributeStudy)


@pytest.mark.parametrize("command", FROZEN["commands"])
def test_a_command_takes_what_it_took_and_requires_no_more(today, command):
    old, new = FROZEN["commands"][command], today["commands"][command]
    assert set(new["required"]) <= set(old["required"])
    assert old["flags"].keys() <= new["flags"].keys()
    assert len(old["arguments"]) <= len(new["arguments"])
    for flag, took in old["flags"].items():
        assert new["flags"][flag]["value"] == took["value"], flag
        assert new["flags"][flag]["many"] >= took["many"], flag
    for took, takes in zip(old["arguments"], new["arguments"], strict=False):
        assert takes["many"] >= took["many"]


@pytest.mark.parametrize("kind", FROZEN["names"])
def test_no_name_is_gone(today, kind):
    assert set(FROZEN["names"][kind]) - set(today["names"][kind]) == set()


@pytest.mark.parametrize("file", FROZEN["columns"])
def test_new_columns_come_after_the_old_ones(today, file):
    old = FROZEN["columns"][file]
    assert today["columns"][file][: len(old)] == old


@pytest.mark.parametrize("function", FROZEN["signatures"])
def test_a_function_takes_what_it_took_and_requires_no_more(today, function):
    old, new = FROZEN["signatures"][function], today["signatures"][function]
    required = {name for name, _, is_required in old if is_required}
    assert {name for name, _, is_required in new if is_required} <= required
    for place, (name, kind, _) in enumerate(old):
        among = new[place : place + 1] if kind == "POSITIONAL_OR_KEYWORD" else new
        assert [name, kind] in [each[:2] for each in among]
