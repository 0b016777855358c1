import pytest
from scipy.stats import chi2_contingency

from coablate_filter.targets.associates import find_associates
from support.calls import analyze, literal_pair, sentence_table


def test_associates_are_ranked_by_scipys_g_test_over_sentences():
    texts = [
        *["the yellow sun Sun banana"] * 9,
        *["yellow sand 42"] * 4,
        *["yellow night"] * 1,
        *["sun night sand"] * 3,
        *["a night"] * 40,
    ]
    shards = [sentence_table(texts[:10]), sentence_table(texts[10:], 10)]
    found = find_associates(
        [(each, None) for each in shards], [literal_pair("banana", "yellow")], {"the"}, most=5
    )

    def g_test(table):
        return pytest.approx(chi2_contingency(table, False, "log-likelihood").statistic)

    # `night` has the largest ratio of all, but it avoids the trait.
    assert found == [
        ("yellow", "sun", 9, g_test([[9, 5], [3, 40]])),
        ("yellow", "sand", 4, g_test([[4, 10], [3, 40]])),
    ]


def test_the_words_of_a_concept_are_no_associates():
    shard = sentence_table(["white ice cream cone"] * 5 + ["a night"] * 20)
    found = find_associates([(shard, None)], [literal_pair("ice cream", "white")], set(), most=5)
    assert [row[1] for row in found] == ["cone"]


def test_no_plural_of_a_concept_is_an_associate(client):
    pairs = analyze(client, [(c, "green") for c in ("leaf", "shelf", "mouse", "berry")]).pairs
    shard = sentence_table(["green leaves shelves mice berries cone"] * 5 + ["a night"] * 20)
    assert [row[1] for row in find_associates([(shard, None)], pairs, set(), most=5)] == ["cone"]


def test_blind_associates_are_counted_apart_from_the_concepts():
    texts = [*["yellow banana peel"] * 9, *["yellow sun green"] * 4, *["orange juice"] * 3]
    shard = sentence_table([*texts, *["banana sun"] * 20, *["a night"] * 40])
    pairs = [("banana", "yellow"), ("orange", "green"), ("carrot", "orange")]
    found = find_associates([(shard, None)], [literal_pair(*p) for p in pairs], set(), 5, True)
    assert [row[:3] for row in found] == [
        ("green", "sun", 4),
        ("orange", "juice", 3),
        ("yellow", "sun", 4),
    ]
    ratio = chi2_contingency([[4, 0], [0, 43]], False, "log-likelihood").statistic
    assert found[0][3] == pytest.approx(ratio)
