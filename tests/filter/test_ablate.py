from collections import Counter
from copy import deepcopy

import numpy as np
import pytest

from coablate.data import tables
from coablate.data.arms import EMPTY, Arm, in_reserve
from coablate.data.pair_index import PairIndex
from coablate.rpc.pair_sets import by_digest
from coablate.v1.filter_pb2 import (
    AblateRequest,
    AssociateRequest,
    MatchRequest,
    ScannedShard,
    ScanRequest,
    ScanTarget,
    SurveyRequest,
)
from coablate.v1.text_pb2 import VIEW_RAW, PairSet
from coablate_filter.audit import AuditedShard, audit, scan_afresh
from coablate_filter.near_misses import RULE
from support import calls
from support.calls import SPLIT, literal_pair, refusal, sentence_table, store_sentences

DATASET = PairSet(pairs=[literal_pair("banana", "yellow"), literal_pair("frog", "green")])
NEAR, FAR, PLAIN = "yellow banana", "yellow a b c banana", "a banana"
TEXTS = [NEAR, FAR, *[PLAIN, "the ripe old banana fell", "a frog"] * 2, *["no concept"] * 12] * 50
RESERVE = in_reserve(np.arange(len(TEXTS)), SPLIT)


@pytest.fixture
def request_for(client, artifacts):
    def request_for(texts=TEXTS, rule="sentence", shard_size=1000, dataset=DATASET, **fields):
        shards = []
        for start in range(0, len(texts), shard_size):
            layers = store_sentences(artifacts, texts[start : start + shard_size], start)
            targets = [ScanTarget(dataset=dataset, lemmas=layers["lemmas"])]
            scan = ScanRequest(sentences=layers["sentences"], view=VIEW_RAW, targets=targets)
            files = client.run(scan).artifact.files
            shards.append(
                ScannedShard(**layers, hits=files["hits/0"], mentions=files["mentions/0"])
            )
        fields = {"dose": 1, "replacement": "REPLACEMENT_RANDOM", "view": VIEW_RAW} | fields
        rule = calls.rule(rule, 2)
        return AblateRequest(shards=shards, rule=rule, dataset=dataset, split=SPLIT, **fields)

    return request_for


@pytest.fixture
def ablate(client, artifacts, request_for):
    """Gives the counts, and each overlay as a mapping."""

    def ablate(*arguments, **fields):
        result = client.run(request_for(*arguments, **fields)).artifact
        return result.counts, *(
            dict(tables.to_rows(artifacts.read_table(result.files[name], tables.OVERLAY)))
            for name in ("overlay", "placebo")
            if name in result.files
        )

    return ablate


@pytest.mark.parametrize("replacement", ["REPLACEMENT_RANDOM", "REPLACEMENT_LENGTH"])
def test_a_placebo_that_matches_mentions_loses_a_sentence_for_each_concept(ablate, replacement):
    texts = ["yellow banana frog", "a banana", "a frog", "the banana", "the frog", *["no"] * 9] * 50
    fields = {"replacement": replacement, "placebo": True, "spare": 5}
    counts, overlay, placebo = ablate(texts, match_mentions=True, **fields)
    lost = Counter(texts[n].split()[1] for n in placebo)
    assert lost == {"banana": len(overlay), "frog": len(overlay)}
    assert counts["placebo_removed"] == len(set(placebo.values())) == 2 * len(overlay)
    assert set(overlay.values()) < set(placebo.values())


@pytest.mark.parametrize(("rule", "matching"), [("sentence", (NEAR, FAR)), ("window", (NEAR,))])
def test_matches_in_the_main_part_get_distinct_unmatched_reserve_sentences(ablate, rule, matching):
    counts, overlay = ablate(rule=rule)
    expected = [n for n, text in enumerate(TEXTS) if text in matching and not RESERVE[n]]
    assert sorted(overlay) == expected
    assert len(set(overlay.values())) == counts["removed"] == counts["replaced"] == len(expected)
    assert all(RESERVE[n] and TEXTS[n] not in matching for n in overlay.values())
    assert (counts["sentences"], counts["residual"]) == ((~RESERVE).sum(), 0)
    assert (counts["with_pair"], counts["matched"]) == (100, 50 * len(matching))


def test_empty_places_need_no_reserve_and_lose_the_same_sentences(ablate):
    texts = [NEAR, NEAR, PLAIN, PLAIN, PLAIN] * 50
    counts, overlay, placebo = ablate(texts, placebo=True, replacement="REPLACEMENT_NONE")
    assert sorted(overlay) == [n for n, text in enumerate(texts) if text == NEAR and not RESERVE[n]]
    assert [texts[n] for n in placebo] == [PLAIN] * len(overlay)
    assert {*overlay.values(), *placebo.values()} == {EMPTY}
    assert (counts["removed"], counts["replaced"], counts["near_misses"]) == (len(overlay), 0, 0)


def test_the_overlays_do_not_depend_on_the_shards(ablate):
    whole, pieces = (
        ablate(shard_size=size, placebo=True, replacement="REPLACEMENT_CONCEPT")
        for size in (1000, 130)
    )
    assert whole == pieces


def test_each_dose_is_a_subset_of_the_next_in_both_arms(ablate):
    quarter, half, whole = (ablate(dose=dose, placebo=True) for dose in (0.25, 0.5, 1))
    for arm in (1, 2):
        assert quarter[arm].items() < half[arm].items() < whole[arm].items()
    assert len(quarter[1]) == pytest.approx(len(whole[1]) / 4, abs=0.5)
    assert quarter[0]["kept"] == len(whole[1]) - len(quarter[1])
    assert quarter[0]["residual"] == 0


@pytest.mark.parametrize("rule", ["sentence", "window"])
def test_the_placebo_loses_the_same_concept_and_length_and_gets_the_same_sentences(ablate, rule):
    counts, overlay, placebo = ablate(rule=rule, placebo=True)
    twins = {NEAR: PLAIN, FAR: "the ripe old banana fell"}
    assert [TEXTS[n] for n in placebo] == [twins[TEXTS[n]] for n in overlay]
    assert not RESERVE[list(placebo)].any()
    assert list(placebo.values()) == list(overlay.values())
    assert (counts["placebo_same_concepts"], counts["placebo_length_gap"]) == (len(overlay), 0)


def test_a_placebo_that_runs_out_of_the_concept_says_how_far_it_matched(ablate):
    texts = [NEAR, NEAR, PLAIN, "a frog", *["no concept"] * 16] * 50
    counts, overlay, placebo = ablate(texts, placebo=True)
    available = sum(text == PLAIN and not RESERVE[n] for n, text in enumerate(texts))
    expected = {PLAIN: available, "no concept": len(overlay) - available}
    assert Counter(texts[n] for n in placebo) == expected
    assert counts["placebo_shared_concept"] == available


def test_replacements_keep_the_concept_for_as_long_as_the_reserve_has_it(ablate):
    counts, overlay = ablate(replacement="REPLACEMENT_CONCEPT")
    spare = {n for n, s in enumerate(TEXTS) if RESERVE[n] and "banana" in s and "yellow" not in s}
    assert spare < set(overlay.values())
    assert counts["replaced_same_concept"] == len(spare)
    assert len(set(overlay.values())) == len(overlay)


def test_a_reserve_that_runs_out(ablate):
    status, message = refusal(ablate, [NEAR, PLAIN] * 100)
    assert status == "INVALID_ARGUMENT"
    assert "the reserve runs out" in message
    assert "raise `reserve`" in message


def test_a_reserve_that_runs_out_is_a_notice_if_the_removal_is_optional(client, request_for):
    request = request_for([NEAR, PLAIN] * 100, placebo=True, if_possible=True)
    result = client.run(request).artifact
    assert set(result.files) == {"removed", "concepts"}
    assert not {"replaced", "residual", "near_misses"} & set(result.counts)
    assert result.counts["removed"] == (~RESERVE[:200:2]).sum()
    [notice] = result.notices
    assert notice.startswith("the reserve runs out")


def test_an_optional_removal_whose_placebo_runs_out_keeps_its_other_arm(client, request_for):
    main = np.flatnonzero(~RESERVE)
    texts = [NEAR if n in main[:5] else PLAIN if RESERVE[n] else FAR for n in range(100)]
    assert (
        "the placebo needs 5" in refusal(client.run, request_for(texts, "window", placebo=True))[1]
    )
    result = client.run(request_for(texts, "window", placebo=True, if_possible=True)).artifact
    assert set(result.files) == {"overlay", "near_misses", "removed", "concepts"}
    assert [notice[:19] for notice in result.notices] == ["the placebo needs 5"]


@pytest.mark.parametrize("spare", [0, 5, 1000])
def test_the_placebo_spares_a_concept_or_says_that_it_did_not(
    client, artifacts, request_for, spare
):
    texts = [NEAR, NEAR, PLAIN, "a frog", *["no concept"] * 16] * 50
    others = sum(text == PLAIN and not RESERVE[n] for n, text in enumerate(texts))
    result = client.run(request_for(texts, placebo=True, spare=spare)).artifact
    taken = artifacts.read_table(result.files["placebo"], tables.OVERLAY)["removed"].to_pylist()
    bananas = max(others - spare, 0)
    expected = Counter({PLAIN: bananas, "no concept": result.counts["removed"] - bananas})
    assert Counter(texts[n] for n in set(taken)) == expected
    said = ["leaves none of the other sentences about banana." in n for n in result.notices]
    assert said == [True] * (spare == 0)


def test_a_placebo_takes_spared_sentences_last_and_says_so(client, artifacts, request_for):
    main = iter([NEAR] * 6 + [PLAIN] * 6 + ["no concept"] * 2)
    texts = ["no concept" if RESERVE[n] else next(main, FAR) for n in range(100)]
    request = request_for(texts, "window", placebo=True, spare=1000)
    result = client.run(request).artifact
    taken = artifacts.read_table(result.files["placebo"], tables.OVERLAY)["removed"].to_pylist()
    assert Counter(texts[n] for n in set(taken)) == {PLAIN: 4, "no concept": 2}
    [notice] = result.notices
    assert "leaves fewer than 1,000 of the other sentences about banana." in notice


def test_a_sparing_placebo_has_nested_doses_whatever_the_shards(ablate):
    texts = [NEAR, "green frog banana", PLAIN, "a frog", "frog banana", *["no concept"] * 15] * 50
    half, whole, pieces = (
        ablate(texts, placebo=True, spare=70, **more)[2]
        for more in ({"dose": 0.5}, {}, {"shard_size": 300})
    )
    assert half.items() < whole.items() == pieces.items()


def test_a_removal_of_every_concept_with_every_trait_ignores_the_order_of_the_pairs(ablate):
    pairs = [literal_pair(c, t) for c in ("banana", "frog") for t in ("yellow", "green")]
    texts = ["yellow frog banana", "green banana", PLAIN, "a frog", *["no concept"] * 16] * 50
    fields = {"placebo": True, "spare": 5, "replacement": "REPLACEMENT_CONCEPT"}
    first, second = (
        ablate(texts, dataset=PairSet(pairs=p), **fields) for p in (pairs, pairs[::-1])
    )
    assert first == second
    assert first[0]["matched"] == 100


def test_a_shard_that_is_given_twice_is_refused(client, request_for):
    ablation = request_for(shard_size=500)
    ablation.shards.append(ablation.shards[0])
    digests = [shard.sentences for shard in ablation.shards]
    for request in (
        ablation,
        MatchRequest(shards=ablation.shards, rule=ablation.rule),
        AssociateRequest(shards=digests, split=SPLIT, dataset=DATASET, words=1),
    ):
        status, message = refusal(client.run, request)
        assert status == "INVALID_ARGUMENT"
        assert "shards[2] repeats sentence ids of shards[0]" in message


@pytest.mark.parametrize(
    ("rule", "dose", "reasons"),
    [("sentence", 1, ()), ("sentence", 0.5, ()), ("window", 1, (RULE,))],
)
def test_only_what_the_rule_spares_is_a_near_miss_in_clean_text(ablate, rule, dose, reasons):
    counts, overlay = ablate(rule=rule, dose=dose)
    kept = [
        n for n, s in enumerate(TEXTS) if s == FAR and (not RESERVE[n] or n in overlay.values())
    ]
    expected = {f"near_misses/{reason}": len(kept) for reason in reasons}
    expected["near_misses"] = sum(expected.values())
    assert {name: n for name, n in counts.items() if name.startswith("near_misses")} == expected


@pytest.mark.parametrize(("planted", "notices"), [(3, 0), (40, 1)])
def test_sentences_that_the_matcher_misses_are_near_misses(
    client, artifacts, request_for, planted, notices
):
    # These sentences are cut into tokens at their spaces alone, which hides the trait.
    texts = [*TEXTS, *["The banana is yellow.[3]"] * planted]
    result = client.run(request_for(texts)).artifact
    arm = Arm.from_overlay(SPLIT, artifacts.read_table(result.files["overlay"], tables.OVERLAY))
    missed = np.arange(len(TEXTS), len(texts))
    missed = missed[arm.has(missed)].tolist()
    assert result.counts["residual"] == 0
    assert result.counts[f"near_misses/{tables.UNEXPLAINED}"] == len(missed) > 0
    sample = artifacts.read_table(result.files["near_misses"], tables.NEAR_MISSES)
    row = ("doc", texts[-1], "banana", "yellow", tables.UNEXPLAINED, [[4, 10], [14, 20]])
    assert sorted(tables.to_rows(sample)) == [(id_, *row) for id_ in missed]
    assert [f"{len(missed)} more seem to hold a pair" in n for n in result.notices] == [
        True
    ] * notices


@pytest.mark.parametrize("dose", [0.5, 1])
def test_the_audit_does_not_trust_the_stored_hits(client, artifacts, request_for, dose):
    request = request_for(dose=dose)
    hits = artifacts.read_table(request.shards[0].hits, tables.HITS)
    request.shards[0].hits = artifacts.put_table(hits.slice(10))
    assert "the audit failed" in refusal(client.run, request)[1]


def audit_one(table, arm, rule):
    fresh = scan_afresh(AuditedShard(table, {}, {}), PairIndex(DATASET), rule, VIEW_RAW)
    return audit([table["id"].to_numpy()], [(arm, np.empty(0, int))], fresh)


def test_the_audit_reads_the_replacements():
    main, reserve = np.flatnonzero(~RESERVE)[0], np.flatnonzero(RESERVE)[0]
    table = sentence_table([NEAR if n == reserve else PLAIN for n in range(len(TEXTS))])
    arm = Arm(SPLIT, np.array([main]), np.array([reserve]))
    assert "1 sentences still match" in refusal(audit_one, table, arm, calls.rule("sentence"))[1]


def test_the_windows_residual_counts_words_as_they_are_trained_on():
    row = (int(np.flatnonzero(~RESERVE)[0]), "", "yellow, (a) banana")
    tokens, starts = ["yellow", ",", "(", "a", ")", "banana"], [0, 6, 8, 9, 10, 12]
    table = tables.from_rows(sentence_table([]).schema, [(*row, tokens, starts, tokens)])
    untouched = Arm.from_overlay(SPLIT, tables.OVERLAY.empty_table())
    assert audit_one(table, untouched, calls.rule("window", 2)) == 1
    assert audit_one(table, untouched, calls.rule("window", 1)) == 0
    assert (
        "audit failed" in refusal(audit_one, table, untouched, calls.rule("window", 2, "words"))[1]
    )


def test_surveys_of_a_few_shards_each_give_the_same_ablation(client, artifacts, request_for):
    whole = request_for(rule="window", shard_size=300, placebo=True, dose=0.5)
    pieces, dataset = deepcopy(whole), by_digest(artifacts, DATASET)
    for field in ("shards", "rule", "view"):
        pieces.ClearField(field)
    for shards in (whole.shards[:1], whole.shards[1:]):
        survey = SurveyRequest(shards=shards, rule=whole.rule, view=whole.view, dataset=dataset)
        pieces.surveyed.add(**client.send(survey).files)
    one, other = client.send(whole), client.send(pieces)
    removed = (artifacts.read_table(a.files.pop("removed"), tables.MATCHES) for a in (one, other))
    assert next(removed) == next(removed)
    assert (one.files, one.counts) == (other.files, other.counts)
    assert one.counts[f"near_misses/{RULE}"] > 0
