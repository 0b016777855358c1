import random

import numpy as np
import pytest
from coablate_trainer.training_text import write_training_text

from coablate import tables
from coablate.arms import Arm, in_reserve
from coablate.v1.trainer_pb2 import GetVectorsRequest, GetVectorsResponse, Keep
from coablate.vectors import read_vectors, read_vocabulary
from support.calls import SPLIT, refusal, sentence_table, train_request

TOPICS = (["cat", "dog", "cow", "hen"], ["red", "blue", "Green", "pink,"])
chance = random.Random(0)
TEXTS = [" ".join(chance.choices(topic, k=8)) for topic in TOPICS * 500]
NO_JOINS = tables.JOINS.empty_table()


def written(path, texts, overlay=(), joins=NO_JOINS, shard_size=1000):
    table = sentence_table(texts).select(["id", "text"])
    shards = [(table.slice(start, shard_size), joins) for start in range(0, len(texts), shard_size)]
    arm = Arm.from_overlay(SPLIT, tables.from_rows(tables.OVERLAY, overlay))
    size = write_training_text(shards, arm, path / "training.txt")
    lines = (path / "training.txt").read_text().splitlines()
    assert size == (len(lines), len(" ".join(lines).split()))
    return lines


def test_arms_differ_only_in_the_replaced_lines_whatever_the_shards(tmp_path):
    texts = [f"Sentence número {number}." for number in range(1000)]
    reserve = in_reserve(np.arange(1000), SPLIT)
    removed, replacement = np.flatnonzero(~reserve)[3], np.flatnonzero(reserve)[-1]
    before = written(tmp_path, texts)
    after = written(tmp_path, texts, [(removed, replacement)], shard_size=77)
    assert sorted(before) == sorted(np.array(texts)[~reserve])
    assert after == [texts[replacement] if line == texts[removed] else line for line in before]


def test_a_term_of_several_words_becomes_one(tmp_path):
    joins = tables.from_rows(tables.JOINS, [(n, 2, 11) for n in range(10)])
    assert set(written(tmp_path, ["A ice cream, too"] * 10, joins=joins)) == {"A ice_cream, too"}


def test_an_overlay_of_another_corpus_is_refused(tmp_path):
    assert "other shards" in refusal(written, tmp_path, TEXTS, [(5000, 5001)])[1]


@pytest.mark.parametrize("architecture", ["ARCHITECTURE_CBOW", "ARCHITECTURE_SKIPGRAM"])
def test_words_of_one_topic_end_up_together(client, artifacts, architecture):
    model = client.run(train_request(artifacts, TEXTS, architecture=architecture)).artifact
    request = GetVectorsRequest(vectors=model.files["vectors"], words=["cat", "dog", "red", "yak"])
    response = client.call(request, GetVectorsResponse)
    cat, dog, red = (v.values / np.linalg.norm(v.values) for v in response.vectors)
    assert cat @ dog > cat @ red + 0.5
    assert response.missing == ["yak"]


def test_the_vectors_are_those_of_a_plain_gensim_script(client, artifacts, tmp_path):
    from gensim.models import Word2Vec

    written(tmp_path, TEXTS)
    text = str(tmp_path / "training.txt")
    expected = Word2Vec(corpus_file=text, vector_size=16, window=10, workers=1, seed=7).wv
    model = client.run(train_request(artifacts, TEXTS, seed=7, window=10, sample=1e-3)).artifact
    vectors = read_vectors(artifacts, model.files["vectors"], set(expected.index_to_key))
    assert len(vectors) == 8
    assert all(np.array_equal(vector, expected[word]) for word, vector in vectors.items())


def test_only_the_vectors_asked_for_are_kept(client, artifacts):
    listed = artifacts.put_table(tables.from_rows(tables.WORDS, [("hen",), ("yak",)]))
    for keep, expected in [
        (Keep(words=["Green"], word_list=listed), {"Green", "hen"}),
        (Keep(plain_words=True), {"cat", "dog", "cow", "hen", "red", "blue"}),
    ]:
        model = client.run(train_request(artifacts, TEXTS, keep=keep)).artifact
        assert read_vocabulary(artifacts, model.files["vectors"]) == expected


def test_threads_that_would_overtrain_a_small_text_are_refused(client, artifacts):
    request = train_request(artifacts, TEXTS, threads=8)
    assert "fewer `embedding.threads`" in refusal(client.run, request)[1]


def test_bad_requests(client, artifacts):
    assert "embedding.epochs" in refusal(client.run, train_request(artifacts, TEXTS, epochs=0))[1]
    assert "no word occurs 5 times" in refusal(client.run, train_request(artifacts, ["a b"]))[1]
