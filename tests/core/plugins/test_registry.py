"""How a lab's plug-ins reach a server, and the recipe key."""

import shutil

import pytest

from coablate.errors import SetupError
from coablate.plugins.registry import Registry
from coablate.plugins.rules import RulePlugin
from coablate.v1.filter_pb2 import MatchRequest, ScanRequest
from coablate.v1.jobs_pb2 import FindRequest, FindResponse
from coablate_filter.steps import MATCH
from support.calls import literal_pair, refusal
from support.plugins import EXAMPLES, describe, installed, services_with

SOURCE = (EXAMPLES / "adjacent_rule.py").read_text()
SHARDS = [{"sentences": "0" * 64, "hits": "1" * 64}]


def key(client, request):
    asked = FindRequest()
    asked.request.Pack(request)
    return client.call(asked, FindResponse, "filter").key


def test_an_unknown_name_lists_the_known_ones(client):
    status, message = refusal(describe, client, "filter", "adjacent")
    assert status == "INVALID_ARGUMENT"
    assert "'adjacent', but should be one of sentence, syntactic, window" in message
    assert (
        "paired, transformer. An engine of your own" in refusal(describe, client, "trainer", "x")[1]
    )


def test_a_module_and_an_entry_point_are_loaded_and_a_file_only_once(tmp_path, monkeypatch):
    (tmp_path / "by_module.py").write_text(SOURCE.replace('"adjacent"', '"by-module"'))
    (tmp_path / "by_entry.py").write_text(SOURCE.replace('"adjacent"', '"by-entry"'))
    (info := tmp_path / "lab-1.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: lab\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[coablate.plugins]\nlab = by_entry\n")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=":")
    with services_with(" by_module ", tmp_path / "by_module.py", "") as client:
        names = list(installed(client, "filter"))
    assert names == ["by-entry", "by-module", "sentence", "syntactic", "window"]


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (SOURCE.replace('"adjacent"', '"window"'), "There is a rule named window already"),
        ("import sys\nsys.exit('no licence')", "SystemExit: no licence"),
        ("def broken(:", "SyntaxError"),
    ],
    ids=["taken", "exits", "syntax"],
)
def test_a_file_that_fails_to_load_is_named_with_the_cause(tmp_path, source, cause):
    (tmp_path / "lab.py").write_text(source)
    with services_with(tmp_path / "lab.py") as client:
        status, message = refusal(installed, client, "filter")
        assert refusal(installed, client, "filter") == (status, message)
    assert status == "FAILED_PRECONDITION"
    assert f"{tmp_path}/lab.py (in COABLATE_PLUGINS) could not be loaded. {cause}" in message


def test_editing_a_file_changes_the_keys_of_its_steps_alone(client, tmp_path):
    path = shutil.copy(EXAMPLES / "adjacent_rule.py", tmp_path)
    target = {"lemmas": "2" * 64, "dataset": {"pairs": [literal_pair("snow", "white")]}}
    others = [
        ScanRequest(sentences="0" * 64, view="VIEW_TOKENS", targets=[target]),
        MatchRequest(shards=SHARDS, rule={"kind": "RULE_KIND_SENTENCE"}),
    ]
    own = MatchRequest(shards=SHARDS, rule={"plugin": {"name": "adjacent"}})
    with services_with(path) as lab:
        before = key(lab, own)
        (tmp_path / "adjacent_rule.py").write_text(SOURCE.replace("== 1", "== 2"))
        status, message = refusal(lab.run, own)
        assert (status, "has changed since the rule adjacent" in message) == (
            "FAILED_PRECONDITION",
            True,
        )
    with services_with(path) as lab:
        assert key(lab, own) != before
        assert [key(lab, each) for each in others] == [key(client, each) for each in others]
    assert MATCH.recipe(others[1]).tools == {}


@pytest.mark.parametrize(
    ("name", "fields", "problem"),
    [
        ("My rule", {"description": "It."}, "cannot be named 'My rule'"),
        ("mine", {}, "needs a docstring"),
        ("mine", {"description": "It.", "needs": "trees"}, r'needs=\("trees",\)'),
    ],
)
def test_a_bad_registration_is_refused(name, fields, problem):
    with pytest.raises(SetupError, match=problem):
        Registry(RulePlugin).decorator(name, **fields)(lambda hit: True)
