from coablate import tables
from coablate.datasets import Pair
from coablate.v1.trainer_pb2 import TrainingShard
from coablate_flows.vocabulary_checks import VocabularyCheck
from support.calls import SPLIT, refusal, store_sentences


def test_the_exact_check_counts_joined_terms_in_the_main_part_alone(artifacts):
    sentences = store_sentences(artifacts, ["ice cream"] * 100)["sentences"]
    joins = artifacts.put_table(tables.from_rows(tables.JOINS, [(n, 0, 9) for n in range(100)]))

    def check(min_count, joins):
        shards = [TrainingShard(sentences=sentences, joins=joins)]
        pairs = [Pair("ice cream", "cold")]
        VocabularyCheck(artifacts, "c", "d", pairs, min_count).before_training(shards, SPLIT)

    check(60, joins)
    assert "No concept" in refusal(check, 60, "")[1]
    assert "No concept" in refusal(check, 100, joins)[1]
