import numpy as np

from coablate import tables
from coablate.arms import Arm, in_reserve
from coablate.v1.filter_pb2 import AblateRequest, PairSet, ScannedShard, ScanRequest
from coablate_filter.audit import audit
from coablate_flows.text_stages import rule_message
from support.calls import SPLIT, literal_pair, refusal, sentence_table, store_sentences

DATASET = PairSet(pairs=[literal_pair("banana", "yellow")])
NEAR, FAR, PLAIN = "yellow banana", "yellow a b c banana", "a banana"
TEXTS = [NEAR, FAR, *[PLAIN] * 18] * 50
RESERVE = in_reserve(np.arange(len(TEXTS)), SPLIT)


def request_for(client, artifacts, texts, rule="sentence", shard_size=1000):
    shards = []
    for start in range(0, len(texts), shard_size):
        layers = store_sentences(artifacts, texts[start : start + shard_size], start)
        scan = client.run(ScanRequest(**layers, datasets=[DATASET])).artifact
        shards.append(ScannedShard(**layers, hits=scan.files["hits/0"]))
    return AblateRequest(shards=shards, rule=rule_message(rule, 2), dataset=DATASET, split=SPLIT)


def test_matches_in_the_main_part_get_distinct_unmatched_reserve_sentences(client, artifacts):
    for rule, matching in [("sentence", (NEAR, FAR)), ("window", (NEAR,))]:
        result = client.run(request_for(client, artifacts, TEXTS, rule)).artifact
        overlay = artifacts.read_table(result.files["overlay"], tables.OVERLAY).to_pydict()
        expected = [n for n, text in enumerate(TEXTS) if text in matching and not RESERVE[n]]
        assert overlay["removed"] == expected
        assert len(set(overlay["replacement"])) == len(expected)
        assert all(RESERVE[n] and TEXTS[n] not in matching for n in overlay["replacement"])
        assert result.counts == {
            "sentences": (~RESERVE).sum(),
            "removed": len(expected),
            "replaced": len(expected),
            "residual": 0,
        }


def test_the_overlay_does_not_depend_on_the_shards(client, artifacts):
    whole, pieces = (
        client.run(request_for(client, artifacts, TEXTS, shard_size=size)).artifact
        for size in (1000, 130)
    )
    assert whole.key != pieces.key
    assert whole.files["overlay"] == pieces.files["overlay"]


def test_a_reserve_that_runs_out(client, artifacts):
    status, message = refusal(client.run, request_for(client, artifacts, [NEAR, PLAIN] * 100))
    assert status == "INVALID_ARGUMENT"
    assert "the reserve runs out" in message
    assert "raise `reserve`" in message


def test_the_audit_does_not_trust_the_stored_hits(client, artifacts):
    request = request_for(client, artifacts, TEXTS)
    hits = artifacts.read_table(request.shards[0].hits, tables.HITS)
    request.shards[0].hits = artifacts.put_table(hits.slice(10))
    assert "the audit failed" in refusal(client.run, request)[1]


def test_the_audit_reads_the_replacements():
    main, reserve = np.flatnonzero(~RESERVE)[0], np.flatnonzero(RESERVE)[0]
    table = sentence_table([NEAR if n == reserve else PLAIN for n in range(len(TEXTS))])
    arm = Arm(SPLIT, np.array([main]), np.array([reserve]))
    _, message = refusal(audit, [(table, {})], arm, DATASET.pairs, rule_message("sentence", 0))
    assert "1 sentences still match" in message


def test_the_windows_residual_counts_words_as_they_are_trained_on():
    row = (int(np.flatnonzero(~RESERVE)[0]), "", "yellow, (a) banana")
    tokens, starts = ["yellow", ",", "(", "a", ")", "banana"], [0, 6, 8, 9, 10, 12]
    table = tables.from_rows(sentence_table([]).schema, [(*row, tokens, starts, tokens)])
    untouched = Arm.from_overlay(SPLIT, tables.OVERLAY.empty_table())
    assert audit([(table, {})], untouched, DATASET.pairs, rule_message("window", 2)) == (1, 1)
    assert audit([(table, {})], untouched, DATASET.pairs, rule_message("window", 1)) == (1, 0)
