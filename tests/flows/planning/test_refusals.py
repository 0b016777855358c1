"""A study that cannot answer stops before it trains, and one that may mislead says so."""

import pytest

from coablate_flows.pipeline.study import run_study
from support.calls import refusal

PAIRS = ["banana,yellow", "frog,green"]
TEXT = {"The banana fell.": 30, "The frog jumped.": 30, "A green and yellow wall.": 30}


@pytest.mark.parametrize(
    ("pairs", "probe", "reason"),
    [
        (["banana,yellow", "banana,green"], "margin", "under 2 of its concepts have vectors"),
        (PAIRS, "multiclass", "under 2 classes have 3 concepts with vectors"),
    ],
    ids=["one concept", "small classes"],
)
def test_a_dataset_that_no_corpus_could_score_is_refused_unread(
    plan_of, runner, pairs, probe, reason
):
    status, message = refusal(run_study, plan_of(TEXT, pairs, probes=probe), runner)
    assert (status, runner.log.stages) == ("INVALID_ARGUMENT", {})
    assert f"for {probe}, {reason}" in message


@pytest.mark.parametrize(
    ("pairs", "reason"),
    [
        (["banana,yellow", "yeti,green"], "under 2 of its concepts have vectors"),
        (["banana,yellow", "frog,olive"], "under 2 of its traits have vectors"),
    ],
    ids=["rare concepts", "rare traits"],
)
def test_too_few_frequent_words_stop_a_run_once_they_are_counted(plan_of, runner, pairs, reason):
    status, message = refusal(run_study, plan_of(TEXT, pairs), runner)
    assert (status, list(runner.log.stages)[-1]) == ("INVALID_ARGUMENT", "encode")
    assert reason in message
    assert "3 of the dataset's 4 words" in message


def test_binary_is_refused_where_the_corpus_has_too_few_other_nouns(plan_of, runner):
    pairs = [f"{c},green" for c in ("frog", "fern", "pea")]
    pairs += [f"{c},yellow" for c in ("banana", "lemon", "yolk")]
    text = {"frog fern pea banana lemon yolk": 30, "green yellow wall": 30}
    message = refusal(run_study, plan_of(text, pairs, probes="binary"), runner)[1]
    assert "it needs 6 other nouns, and the vocabulary has 1" in message


def test_triples_with_one_answer_left_are_refused(plan_of, runner, tmp_path):
    (tmp_path / "task").mkdir()
    (tmp_path / "task/truth.txt").write_text("banana,frog,yellow,1\nyeti,banana,yellow,0")
    datasets = {"triples": {"path": "task", "language": "en"}}
    message = refusal(run_study, plan_of(TEXT, PAIRS, datasets=datasets, systems="cosine"), runner)
    assert "for cosine, too few triples have vectors" in message[1]
    assert "train" not in runner.log.stages


def test_removing_nothing_and_a_rule_within_the_training_window_are_cautions(plan_of, runner):
    outcome = run_study(plan_of(TEXT, PAIRS, rules="window", window=3), runner)
    first, *_, second, last = runner.log.cautions
    assert first.startswith("window: this rule removes only pairs within a distance of 3, but ")
    assert "`embedding.window` is 10" in first
    assert "no sentence is removed anywhere in this study" in second
    assert "the three questions cannot be answered" in last
    assert outcome.judged["lifts"]


@pytest.mark.parametrize(
    "keys", [{"rules": "window"}, {"window": 3}, {"rules": "window", "window": 3, "arms": "with"}]
)
def test_a_rule_that_covers_the_training_window_or_is_unused_gets_no_notice(plan_of, keys):
    assert plan_of(TEXT, PAIRS, **keys).short_rules == {}
