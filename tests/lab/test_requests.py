"""Every field of every request, spoilt in turn. The descriptors say which there are."""

import math
import re
from copy import deepcopy
from functools import cache
from importlib import import_module
from typing import Any, NamedTuple

import grpc
import pytest
from google.protobuf.descriptor import FieldDescriptor

from coablate import SERVICES
from coablate.data import tables
from coablate.data.decoys import MAX_DECOYS
from coablate.data.pairs import MAX_RATED_CELLS, MAX_SET_WORDS
from coablate.errors import CoablateError
from coablate.v1 import plugins_pb2
from coablate.v1.plugins_pb2 import Plugin

METHODS = {
    method.input_type.name: method
    for name in SERVICES
    for service in import_module(f"coablate.v1.{name}_pb2").DESCRIPTOR.services_by_name.values()
    for method in service.methods
}
# A request has one kind of dataset and of model, so some fields are set only in variants.
VARIANTS = {f"EvaluateRequest of {kind}" for kind in ("ratings", "minimal_pairs", "templates")}
VARIANTS |= {"AblateRequest of surveys", "EncodeRequest of indexes", "ExplainRequest of scores"}
METHODS |= {name: METHODS[name.split()[0]] for name in sorted(VARIANTS)}
ALTERNATIVES = {
    *("PairSet.pairs", "PairSet.digest"),
    *(f"AblateRequest.{name}" for name in ("shards", "rule", "view", "surveyed", "further")),
    *(f"EncodeRequest.{name}" for name in ("shards", "view", "indexed")),
    *(f"ExplainRequest.{name}" for name in ("vectors", "contexts", "scores")),
    *(f"ProbeTask.{name}" for name in ("pairs", "probes", "sets", "ratings", "axes")),
    *("ProbeTask.minimal_pairs", "ProbeTask.templates", "ScoreSentencesRequest.installed"),
    *(f"Model.{name}" for name in ("vectors", "contexts", "sentences", "word_counts")),
    "Model.pretraining_counts",
    "TrainRequest.checkpoints",
    "TrainRequest.start",
    # tests/evaluator/test_suites.py spoils it.
    "ProbeTask.suite",
    # tests/trainer/test_transformer_influence.py spoils these.
    *("TrainRequest.reweighting", "ExplainRequest.last_share", "ScoreGradient.sentences"),
}
# The top-level domain `invalid` is reserved: it is the address of nothing.
NO_REFERENCES = ["../x", "/x", "file:///x", "http://x.invalid/x", "../" + "0" * 61, "x" * 100_000]
# These choose something on the server. Any other string is a digest, or text that is only compared.
NAMES = {"language", "model", "system"}
# A call that does not read a blob checks only the form of its digest.
UNREAD = {
    "MatchRequest": {"lemmas", "mentions", "joins", "parts"},
    "AblateSelectionRequest": {"lemmas", "joins", "parts"},
    "EvaluateTriplesRequest": {"contexts"},
}
# No memory grows with these, and a long call can be cancelled.
ANY_POSITIVE = {"window", "epochs", "min_count", "words", "spare"}
MOST_ENTRIES = {
    "LemmatizeRequest.texts": 20_000,
    "ParseRequest.sentences": 20_000,
    "FindPairsRequest.sentences": 20_000,
    "Sentence.tokens": 256,
    "Sentence.edges": 2**2,
    "Term.tokens": 10_000,
    "Term.aliases": 1000,
    "Alias.tokens": 10_000,
    "AnalyzePairsRequest.names": 100_000,
    "TermToken.keys": 1000,
    "TermToken.inflections": 1000,
    "TermToken.ambiguous_plurals": 1000,
    "TagCandidatesRequest.known": 10_000,
    "WordVector.values": 100_000,
    "EstimateEffectsRequest.equivalence": 47,
    "AnswerQuestionsRequest.equivalence": 47,
    "JudgeDifferencesRequest.equivalence": 47,
    "EvaluateTriplesRequest.systems": 100,
    "SelectTriplesRequest.systems": 100,
    "SystemTraining.triples": 100,
    "DiscriminateRequest.splits": 100,
    "DiscriminateRequest.readings": 100_000,
    "JudgeTriplesRequest.readings": 100_000,
    "JudgeTriplesRequest.triples": 25_000,
    "JudgeTriplesRequest.training": 5000,
    **dict.fromkeys(["Pattern.tokens", "Pattern.dependencies", "Pattern.regex"], 1000),
    **dict.fromkeys(["AnalyzeShardRequest.candidates", "WordTest.needs", "ProbeTask.axes"], 2000),
    **dict.fromkeys(["ProbeTask.sets", "WordSet.terms"], MAX_SET_WORDS),
    **dict.fromkeys(["MeasureLiftsRequest.decoys", "Decoys.words"], MAX_DECOYS),
    **dict.fromkeys(["FindNearMissesRequest.words", "FindNearMissesRequest.regex"], 10_000),
    "ExplainRequest.scores": 100,
    "NearbyWords.choices": 100,
    "AblateRequest.further": 100,
    "MeasuredDataset.ladder": 100,
    "PartNames.names": 1000,
    "ProbeTask.ratings": MAX_RATED_CELLS,
    "ProbeTask.minimal_pairs": 20_000,
    "ScoreSentencesRequest.files": 1000,
}

every_request = pytest.mark.parametrize("name", METHODS)


class Place(NamedTuple):
    """A field in a request: the attributes and indices that lead to it."""

    steps: tuple[Any, ...]
    field: FieldDescriptor
    value: Any

    @property
    def path(self):
        parts = (f"[{step[0]}]" if isinstance(step, tuple) else f".{step}" for step in self.steps)
        return "".join(parts)[1:]

    @property
    def is_list(self):
        return self.field.is_repeated and not isinstance(self.steps[-1], tuple)

    def holder(self, request):
        for step in self.steps[:-1]:
            request = request[step[0]] if isinstance(step, tuple) else getattr(request, step)
        return request

    def changed(self, request, value):
        request, last = deepcopy(request), self.steps[-1]
        # `best` takes seconds to load, and only `readings` needs it.
        if "readings" in request.DESCRIPTOR.fields_by_name and self.field.name != "readings":
            request.ClearField("readings")
            (request if hasattr(request, "system") else request.training).system = "cosine"
        if isinstance(last, tuple):
            self.holder(request)[last[0]] = value
        else:
            setattr(self.holder(request), last, value)
        return request


def is_map(field):
    return bool(field.message_type and field.message_type.GetOptions().map_entry)


def places(message, steps=()):
    """Of a list, the list itself and its last entry."""
    for field in message.DESCRIPTOR.fields:
        # A plug-in stands in for an enum, so it has tests of its own.
        if field.message_type is Plugin.DESCRIPTOR:
            continue
        here, value = (*steps, field.name), getattr(message, field.name)
        is_set = any(own is field for own, _ in message.ListFields())
        if not is_set and field.full_name.removeprefix("coablate.v1.") in ALTERNATIVES:
            continue
        if field.is_repeated:
            yield Place(here, field, value)
            assert value, f"Set {field.full_name} in the valid request."
            key = max(value) if is_map(field) else len(value) - 1
            here, value = (*here, (key,)), value[key]
        if field.message_type and not is_map(field):
            yield from places(value, here)
        else:
            assert value or field.type == field.TYPE_BOOL, f"Set {field.full_name}."
            yield Place(here, field, value)


def is_digest(place):
    return isinstance(place.value, str) and re.fullmatch("[0-9a-f]{64}", place.value)


def outcome(client, request):
    """Its status and message, and whether a job was started for it."""
    updates = []
    try:
        if METHODS[request.DESCRIPTOR.name].server_streaming:
            client.run(request, updates.append)
        else:
            client.send(request)
    except CoablateError as error:
        return error.status.name, str(error), bool(updates)
    return "OK", "", bool(updates)


def check_only(client, request):
    """The status, with no job started for a long call."""
    if not METHODS[request.DESCRIPTOR.name].server_streaming:
        return outcome(client, request)[0]
    try:
        client.find(request)
    except CoablateError as error:
        return error.status.name
    return "OK"


def assert_refused(client, request, named):
    status, message, started = outcome(client, request)
    assert named in message
    assert (status, started) == ("INVALID_ARGUMENT", False), message


@every_request
def test_an_empty_request_is_refused(client, valid, name):
    status, message, started = outcome(client, type(valid[name])())
    assert (status, started) == ("INVALID_ARGUMENT", False)
    assert re.match(r"\w+", message)[0] in valid[name].DESCRIPTOR.fields_by_name


@every_request
def test_no_string_names_a_path_or_an_address(client, valid, name):
    request = valid[name]
    for place in places(request):
        for text in NO_REFERENCES if isinstance(place.value, str) else ():
            spoilt = place.changed(request, text)
            if is_digest(place) or place.field.name in NAMES:
                assert_refused(client, spoilt, place.path)
            elif text in ("../x", NO_REFERENCES[-1]):
                assert check_only(client, spoilt) in ("OK", "INVALID_ARGUMENT"), place.path


@pytest.fixture(scope="module")
def wrong_blobs(artifacts, tmp_path_factory):
    statuses = {"0" * 64: "NOT_FOUND"}
    statuses[artifacts.put_table(tables.CONCEPTS.empty_table())] = "INVALID_ARGUMENT"
    for content in (b"", b"This is no table."):
        (path := tmp_path_factory.mktemp("blob") / "blob").write_bytes(content)
        statuses[artifacts.put_file(path)] = "INVALID_ARGUMENT"
    return statuses


@every_request
def test_a_wrong_or_missing_blob_is_named(client, valid, wrong_blobs, name):
    references = [place for place in places(valid[name]) if is_digest(place)]
    assert references or name.startswith(("List", "Ask")) or not METHODS[name].server_streaming
    for place in references:
        for digest, expected in wrong_blobs.items():
            status, message, _ = outcome(client, place.changed(valid[name], digest))
            if place.field.name in UNREAD.get(name, ()):
                assert status == "OK", message
            else:
                # A model's files are loaded together.
                named = "files" if place.field.name == "files" else place.path
                assert (status, named in message) == (expected, True), (place.path, message)


def bad_numbers(place):
    if place.field.enum_type:
        return [99, -1]
    if isinstance(place.value, float):
        huge = [] if place.field.name == "equivalence" else [1e30]
        return [math.nan, math.inf, -1e30, *huge]
    if place.field.type == FieldDescriptor.TYPE_INT32 and not place.is_list:
        return [-1] if place.field.name in ANY_POSITIVE else [-1, 2**31 - 1]
    if place.field.name == "drawn" and not place.is_list:
        # They must rise.
        return [0]
    # What is left is a list, a text, a switch or a seed.
    assert place.is_list or isinstance(place.value, str | bool) or "seed" in place.field.name
    return []


@every_request
def test_a_bad_number_or_enum_value_is_refused(client, valid, name):
    for place in places(valid[name]):
        for number in [] if place.is_list else bad_numbers(place):
            named = re.sub(r"\[\d+\]$", "", place.path)
            assert_refused(client, place.changed(valid[name], number), named)


@cache
def empty_entries(field, count):
    """As bytes of the field's message, which is far quicker than adding them one by one."""
    tag = bytes([field.number << 3 | 2])
    if is_map(field):
        return b"".join(tag + b"\x07\x0a\x05%05x" % key for key in range(count))
    if field.type == field.TYPE_FLOAT:
        return bytes([field.number << 3 | 5, 0, 0, 0, 0]) * count
    is_number = field.enum_type or field.type == field.TYPE_UINT32
    return (bytes([field.number << 3]) if is_number else tag).ljust(2, b"\0") * count


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def with_entries(message, steps, entries):
    """The message's bytes, with other entries in the list that the steps lead to."""
    (name, *further), rest = steps, deepcopy(message)
    if not further:
        rest.ClearField(name)
        return rest.SerializeToString() + entries
    inner = getattr(message, name)
    if isinstance(further[0], tuple):
        # A place is always in a list's last entry.
        inner, further = inner[-1], further[1:]
        getattr(rest, name).pop()
    else:
        rest.ClearField(name)
    inside = with_entries(inner, further, entries)
    tag = varint(message.DESCRIPTOR.fields_by_name[name].number << 3 | 2)
    return rest.SerializeToString() + tag + varint(len(inside)) + inside


@pytest.fixture
def send_bytes(services):
    """Only the server then unpacks a million entries."""

    def responses(name, body):
        service = METHODS[name].containing_service
        address = services[f"{service.name.removesuffix('Service').lower()}_address"]
        with grpc.insecure_channel(address) as channel:
            yield from channel.unary_stream(f"/{service.full_name}/{METHODS[name].name}")(body)

    return responses


@every_request
def test_every_list_has_a_limit(send_bytes, valid, name):
    # A million entries take a while, so a variant tries only the lists that its request lacks.
    tried = {place.path for place in places(valid[name.split()[0]]) if name in VARIANTS}
    for place in places(valid[name]):
        if not place.is_list or place.path in tried:
            continue
        most = MOST_ENTRIES.get(place.field.full_name.removeprefix("coablate.v1."), 10**6)
        if (name, place.path) == ("ProbeVectorsRequest", "task.pairs"):
            most = 2000
        body = with_entries(valid[name], place.steps, empty_entries(place.field, most + 1))
        # A long call that is refused gives no update before that.
        with pytest.raises(grpc.RpcError) as raised:
            next(send_bytes(name, body))
        limit = f"{place.path} has {most + 1:,} entries. The limit is {most:,}."
        assert limit in raised.value.details()
        assert raised.value.code() == grpc.StatusCode.INVALID_ARGUMENT


# By the field that holds a Plugin: the enum that it stands in for, and a built-in plug-in.
PLUGIN_FIELDS = {
    "coablate.v1.Rule.plugin": ("kind", "window"),
    "coablate.v1.Embedding.plugin": ("engine", "gensim"),
    "coablate.v1.ProbeTask.plugins": ("probes", "margin"),
}
BUILT_IN = {"filter": "window", "trainer": "gensim", "evaluator": "margin"}
PLUGIN_PLACES = [
    (name, holder.name, field)
    for name, method in METHODS.items()
    if name not in VARIANTS
    for holder in method.input_type.fields
    for field in (holder.message_type.fields if holder.message_type else ())
    if field.message_type is Plugin.DESCRIPTOR
]


def bad_plugins(name):
    yield from (Plugin(name=text) for text in ["", *NO_REFERENCES])
    for option in ("window", "../x", "x" * 100_000):
        for value in (-1, math.nan, math.inf, "../x", None, [1], {"a": 1}):
            yield Plugin(name=name, options={option: value})


def test_every_field_for_a_plugin_is_tried():
    files = {method.containing_service.file for method in METHODS.values()}
    messages = [message for file in files for message in file.message_types_by_name.values()]
    fields = [f for message in messages for f in message.fields]
    assert {f.full_name for f in fields if f.message_type is Plugin.DESCRIPTOR} == {
        field.full_name for _, _, field in PLUGIN_PLACES
    }


@pytest.mark.parametrize(
    ("name", "holder", "field"), PLUGIN_PLACES, ids=[name for name, _, _ in PLUGIN_PLACES]
)
def test_a_bad_plugin_is_refused(client, valid, name, holder, field):
    enum, built_in = PLUGIN_FIELDS[field.full_name]
    built_in = "paired" if name == "ExplainRequest" else built_in

    def naming(plugin, beside_enum=False):
        request = deepcopy(valid[name])
        message = getattr(request, holder)
        if not beside_enum:
            message.ClearField(enum)
        message.MergeFrom(type(message)(**{field.name: [plugin] if field.is_repeated else plugin}))
        return request

    assert check_only(client, naming(Plugin(name=built_in))) == "OK"
    for plugin in bad_plugins(built_in):
        assert_refused(client, naming(plugin), f"{holder}.")
    if not field.is_repeated:
        assert_refused(client, naming(Plugin(name=built_in), True), f"{holder}.{enum}")


@pytest.mark.parametrize("service", SERVICES)
def test_every_server_lists_its_plugins_and_describes_no_other(client, service):
    listing = client.call(
        plugins_pb2.ListPluginsRequest(), plugins_pb2.ListPluginsResponse, service
    )
    names = [plugin.name for plugin in listing.plugins]
    assert BUILT_IN[service] in names if service in BUILT_IN else names == []

    def describe(plugin):
        request = plugins_pb2.DescribePluginRequest(plugin=plugin)
        return client.call(request, plugins_pb2.DescribePluginResponse, service)

    for name in names:
        assert describe(Plugin(name=name)).description.endswith(".")
    for plugin in bad_plugins(BUILT_IN.get(service, "window")):
        with pytest.raises(CoablateError, match=r"^plugin") as raised:
            describe(plugin)
        assert raised.value.status.name == "INVALID_ARGUMENT"
        assert len(str(raised.value)) < 1000
