from coablate_flows.inputs.vectors.frequencies import frequencies_of

# From the commonest down, with a word that no dictionary has.
WORDS = [
    "the",
    "and",
    "that",
    "have",
    "with",
    "this",
    "from",
    "they",
    "time",
    "people",
    "little",
    "house",
    "water",
    "mother",
    "music",
    "garden",
    "river",
    "zorp",
    "castle",
    "violin",
    "lantern",
    "walnut",
    "heron",
    "trellis",
]


def test_a_files_order_stands_for_frequency_only_if_it_falls_with_it():
    in_order = frequencies_of(WORDS, "en")
    assert sorted(WORDS, key=in_order.get, reverse=True) == WORDS
    alphabetical = frequencies_of(sorted(WORDS), "en")
    assert alphabetical["the"] > alphabetical["garden"] > alphabetical["heron"]
    assert "zorp" not in alphabetical
    assert frequencies_of(sorted(WORDS), "xx") == {}
