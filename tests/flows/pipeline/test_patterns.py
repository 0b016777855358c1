"""Patterns, on plain text with spaCy's trees and on a treebank's own."""

import json

import pytest

from coablate_flows.cli.find import find
from support.calls import refusal

# By built-in pattern: a sentence that has its construction, and a near one that has not.
CASES = {
    "subject-pp": ("The keys to the cabinet are rusty.", "The keys are in the old cabinet."),
    "subject-relative": ("The boys who like Ann are here.", "Ann likes the boys who are here."),
    "demonstrative-adjective": ("She liked those long films.", "She said that long films end."),
    "existential-there": ("There are many rugs in the hall.", "Many people live there."),
    "passive": ("The cups were washed by Ann.", "Ann was washing the cups."),
}
TREEBANK = """\
# text = The keys of cars weren't lost.
1 The the DET DT _ 2 det _ _
2 keys key NOUN NNS Number=Plur 7 nsubj:pass _ _
3 of of ADP IN _ 4 case _ _
4 cars car NOUN NNS Number=Plur 2 nmod _ _
5-6 weren't _ _ _ _ _ _ _ _
5 were be AUX VBD _ 7 aux:pass _ _
6 n't not PART RB _ 7 advmod _ _
7 lost lose VERB VBN _ 0 root _ SpaceAfter=No
8 . . PUNCT . _ 7 punct _ _

# text = Ann lost keys
1 Ann Ann PROPN NNP _ 2 nsubj _ _
2 lost lose VERB VBD _ 0 root _ _
3 keys key NOUN NNS Number=Plur 2 obj _ _
"""


@pytest.fixture
def found(tmp_path, warm_here, capsys):
    (tmp_path / "a.txt").write_text("\n".join(text for both in CASES.values() for text in both))
    rows = (row if "#" in row else row.replace(" ", "\t") for row in TREEBANK.splitlines())
    (tmp_path / "a.conllu").write_text("\n".join(rows))

    def found(pattern, corpus="a.txt", **flags):
        if pattern not in CASES:
            (tmp_path / "pattern.yaml").write_text(pattern)
            pattern = str(tmp_path / "pattern.yaml")
        find([str(tmp_path / corpus)], "en", pattern=pattern, **flags)
        return capsys.readouterr().out.splitlines()

    return found


@pytest.mark.parametrize("name", CASES)
def test_a_built_in_pattern_finds_its_construction_alone(found, name):
    assert [json.loads(line)["text"] for line in found(name, as_json=True)] == [CASES[name][0]]


@pytest.mark.parametrize(
    ("pattern", "marked"),
    [
        ("subject-pp", ["The [keys] [of] [cars] weren't [lost]."]),
        ("passive", ["The keys of cars [were]n't [lost]."]),
        ("tokens: [{lemma: Lose}, {morph: Number=Plur, pos: noun}]", ["Ann [lost keys]"]),
        (
            "tokens:\n - [{TAG: VBN}]\n - [{IS_TITLE: true, LENGTH: 3}, {LOWER: lost}]",
            ["The keys of cars weren't [lost].", "[Ann lost] keys"],
        ),
        ("regex: [c.rs, 'n\\b']", ["The keys of [cars] were[n]'t lost.", "An[n] lost keys"]),
    ],
)
def test_a_treebank_is_searched_with_its_own_words_and_trees(found, pattern, marked):
    assert found(pattern, "a.conllu") == marked


def test_an_optional_word_is_no_test_of_a_candidate(found):
    pattern = 'tokens: [{LOWER: old, OP: "?"}, {LOWER: cabinet, POS: NOUN}]'
    assert found(pattern) == [
        "The keys to the [cabinet] are rusty.",
        "The keys are in the [old cabinet].",
    ]


@pytest.mark.parametrize(
    ("pattern", "said"),
    [
        ("token: [{LOWER: no}]", "line 1: unknown key `token`"),
        ("[{LOWER: no}]", "needs one of the keys tokens, dependencies, regex"),
        ("tokens: there", "tokens[0] should be a list with an entry for each word"),
        ("tokens: [{ENT_TYPE: PERSON}]", "tokens[0] has ENT_TYPE, which no word has here"),
        ("tokens: [{IS_DIGIT: perhaps}]", "tokens[0] is no pattern that spaCy takes"),
        ("dependencies: [{RIGHT_ID: a}, {RIGHT_ID: b}]", "dependencies[0] is no pattern"),
        ("regex: (?<=a)b", "no look-ahead, look-behind or back-reference"),
        ("regex: a*", "matches even an empty text"),
        ("regex: [[a-z]]", "put single quotes round the regular expression"),
    ],
)
def test_a_bad_pattern_is_refused_with_its_cause(found, pattern, said):
    status, message = refusal(found, pattern)
    assert status == "INVALID_ARGUMENT"
    assert said in message
