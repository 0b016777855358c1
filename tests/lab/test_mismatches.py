"""Requests whose fields are each in order, but which ask for too much or do not belong together."""

from copy import deepcopy

import numpy as np
import pytest

from coablate.data.vectors import write_vectors
from coablate.v1.filter_pb2 import FindPairsRequest
from coablate.v1.text_pb2 import PairSet
from coablate.v1.trainer_pb2 import GetVectorsRequest
from support.calls import encode, literal_pair, refusal, rule, store_sentences


@pytest.fixture
def request_of(valid):
    return lambda call: deepcopy(valid[f"{call}Request"])


@pytest.fixture
def refused(client):
    def message_of(request):
        status, message = refusal(client.send, request)
        assert status == "INVALID_ARGUMENT", message
        return message

    return message_of


@pytest.fixture
def wide_vectors(artifacts, tmp_path):
    matrix = np.ones((2, 8192), np.float32)
    write_vectors(tmp_path / "vectors", ["white", "black"], [1, 1], matrix, range(2))
    return artifacts.put_file(tmp_path / "vectors")


def test_vectors_are_given_up_to_the_size_of_a_message(client, refused, wide_vectors):
    def asking(times):
        return GetVectorsRequest(vectors=wide_vectors, words=["white"] * times)

    # 1,024 of these vectors are 32 MiB, and their words come on top.
    assert len(client.send(asking(1023)).vectors) == 1023
    for times in (1024, 10**5):
        assert refused(asking(times)).startswith("words asks for a response of over 32 MiB")


def test_sentences_with_millions_of_hits_are_refused(refused):
    tokens = [{"form": "ab"[n % 2], "start": 2 * n} for n in range(256)]
    request = FindPairsRequest(
        sentences=[{"text": "a b " * 128, "tokens": tokens}] * 70,
        dataset=PairSet(pairs=[literal_pair("a", "b")]),
        rule=rule("sentence"),
    )
    assert refused(request).startswith("sentences holds the dataset's terms too often")


@pytest.mark.parametrize("marks", ["!" * 1002, "\u0301\u0316" * 400_000], ids=["signs", "accents"])
def test_a_word_that_would_take_minutes_is_refused(request_of, refused, marks):
    text, pairs = request_of("Lemmatize"), request_of("AnalyzePairs")
    text.texts.append(marks)
    pairs.pairs[1].trait = marks
    assert refused(text).startswith("texts[1] has over 1,000 punctuation marks")
    assert refused(pairs).startswith("pairs[1] has over 1,000 punctuation marks")


def test_large_values_are_refused_only_where_they_would_stall_a_probe(client, request_of, refused):
    request = request_of("ProbeVectors")
    request.vectors[0].values[0] = 5000
    assert client.send(request).scores[0].score == 1
    request.task.probes.append("PROBE_MULTICLASS")
    assert refused(request) == "vectors[0].values must be numbers from -100 to 100."


def test_another_shards_layers_are_named(artifacts, request_of, refused):
    other = store_sentences(artifacts, ["short"] * 31)
    tag, scan, match, encoding = map(request_of, ("TagCandidates", "Scan", "Match", "Encode"))
    tag.known[1] = scan.targets[0].lemmas = encoding.shards[1].lemmas = other["lemmas"]
    del match.shards[0]
    match.shards[0].sentences = other["sentences"]
    assert refused(tag).startswith("known[1]: ")
    assert refused(scan).startswith("targets[0].lemmas: ")
    assert refused(encoding).startswith("shards[1].lemmas: ")
    assert refused(match).startswith("shards[0].hits: ")


@pytest.mark.parametrize("part", ["vocabulary", "main"])
def test_the_parts_of_two_corpora_are_not_trained_on(artifacts, request_of, refused, part):
    request = request_of("Train")
    setattr(request.corpus, part, getattr(encode(artifacts, ["one word"] * 20), part))
    assert "must come from one call of Encode" in refused(request)


def test_another_models_output_vectors_are_named(request_of, refused, wide_vectors):
    request = request_of("Evaluate")
    request.models[1].contexts = wide_vectors
    assert refused(request).startswith("models[1].contexts")


def test_an_arm_or_a_probe_that_is_not_there_is_named(request_of, refused):
    request = request_of("EstimateEffects")
    request.comparisons[1].second = "c"
    assert "comparisons[1].second" in refused(request)
    request.equivalence["marginal"] = 0.1
    assert refused(request).startswith("equivalence has 'marginal'")


def test_long_vectors_times_many_triples_are_refused(request_of, refused):
    request = request_of("JudgeTriples")
    for vector in request.vectors:
        vector.values[:] = [1] * 10_000
    request.triples.extend([request.triples[0]] * 1000)
    assert "times the length of vectors" in refused(request)


def test_pieces_that_overlap_or_stand_beside_shards_are_refused(valid, refused):
    for name, field in [("Ablate", "surveyed"), ("Encode", "indexed")]:
        [twice] = (
            deepcopy(own) for key, own in valid.items() if key.startswith(f"{name}Request of")
        )
        both, pieces = deepcopy(valid[f"{name}Request"]), getattr(twice, field)
        getattr(both, field).extend(pieces)
        assert refused(both).startswith(f"{field} stands in place of shards")
        pieces.append(pieces[0])
        if name == "Ablate":
            assert refused(twice) == "further[0].surveyed must be as long as surveyed."
            twice.ClearField("further")
        assert refused(twice).startswith(f"{field}[1] repeats sentence ids of {field}[0]")
