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
    "existential-there": ("so isn't there room for rugs?", "Many people were there."),
    "reflexive": ("you can do it all by yourself.", "She kept her self-respect."),
    "superlative-quantifier": ("Ann saw at most two.", "At night, most are more than glad."),
    "negative-polarity": ("Only Ann has any.", "Any child has known it ever since."),
    "passive": ("The cups were washed by Ann.", "Ann was washing the cups."),
}
NODES = "dependencies: [{RIGHT_ID: a}, {LEFT_ID: a, REL_OP: '>', RIGHT_ID: b, "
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
        ("subject-pp", ["The [keys of cars were]n't [lost]."]),
        ("passive", ["The keys of cars [weren't lost]."]),
        ("tokens: [{lemma: Lose}, {morph: Number=Plur, pos: noun}]", ["Ann [lost keys]"]),
        (
            "tokens:\n - [{TAG: VBN}]\n - [{IS_TITLE: true, LENGTH: 3}, {LOWER: lost}]",
            ["The keys of cars weren't [lost].", "[Ann lost] keys"],
        ),
        ("tokens: [{TAG: {REGEX: ^vbd}}, {POS: {REGEX: ^noun}}]", ["Ann [lost keys]"]),
        ("regex: [c.rs, 'n\\b']", ["The keys of [cars] were[n]'t lost.", "An[n] lost keys"]),
    ],
)
def test_a_treebank_is_searched_with_its_own_words_and_trees(found, pattern, marked):
    assert found(pattern, "a.conllu") == marked


@pytest.mark.parametrize("mark", "'’")
@pytest.mark.parametrize("pattern", ['tokens: [{LOWER: "n_t"}]', 'regex: "n_t"'])
def test_either_apostrophe_matches_both(found, tmp_path, pattern, mark):
    (tmp_path / "b.txt").write_text("I don't mind.\nThey don’t eat.")
    assert found(pattern.replace("_", mark), "b.txt") == ["I do[n't] mind.", "They do[n’t] eat."]


def test_a_treebanks_root_and_hyphens_are_its_own(found):
    pattern = "tokens: [{DEP: ROOT, TAG: vbd, LOWER: {IN: [lost, well-known]}}]"
    assert found(pattern, "a.conllu") == ["Ann [lost] keys"]


def test_no_pattern_runs_for_ever(found, tmp_path):
    long = "we the people " * 60 + "forever"
    (tmp_path / "b.txt").write_text(f"It is pneumonoultramicroscopicsilicovolcano.\n{long}.")
    stars = "{OP: '*'}, " * 30
    assert found(f"tokens: [{stars}{{LOWER: forever}}]", "b.txt") == [f"[{long}]."]
    gap = found("tokens: [{LOWER: we}, {OP: '{0,30}'}, {LOWER: forever}]", "b.txt")
    assert gap == ["we the people " * 50 + "[" + "we the people " * 10 + "forever]."]
    nested = r"tokens: [{TEXT: {REGEX: '^(\w+)+s-$'}}]"
    assert "A REGEX of the pattern takes too long" in refusal(found, nested, "b.txt")[1]


def test_the_near_misses_are_listed_on_request(found):
    pattern = "tokens: [{LOWER: cup}, {LOWER: is}]"
    assert found(pattern, near_misses=True)[0] == "The [cups] [were] washed by Ann."
    assert found("existential-there", near_misses=True) == []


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
        ("dependencies: [{RIGHT_ID: a}, {RIGHT_ID: b}]", "the word b needs a LEFT_ID"),
        (NODES + "OP: '!'}]", "OP is for `tokens` alone"),
        (NODES + "DEP: neg}]", "has DEP beside RIGHT_ID, where it would be ignored"),
        ("tokens: [{LOWER: {IN: [ever, at least, don't]}}]", "match: 'at least', \"don't\"."),
        ("tokens: [{LOWER: {NOT_IN: [well-known, cannot]}}]", "match: 'well-known', 'cannot'."),
        ("""tokens: [{LOWER: {REGEX: "^((do|ca)n't|dogs)$"}}]""", """match: "don't", "can't"."""),
        ("tokens: [{LOWER: {INTERSECTS: [im, wed, at least]}}]", "'im', 'wed', 'at least'"),
        (r"tokens: [{LOWER: {REGEX: ^at\sleast$}}]", "has a space, but looks at one word"),
        ("tokens: [{MORPH: {IS_SUPERSET: [Number=Plural]}}]", "Use one of Number=Plur."),
        ("tokens: [{SHAPE: Xxxxxx}]", "no word has the SHAPE 'Xxxxxx'"),
        ("tokens: [{LOWER: {IN: []}}]", "LOWER has an empty value or list"),
        ("tokens: [{LOWER: {REGEX: ^The}}]", "has a capital, but LOWER has none"),
        ("tokens: [{TEXT: {REGEX: at least}}]", "has a space, but looks at one word"),
        ("tokens: [{POS: {IN: [NOUN, NNS]}}]", "no word has the POS 'NNS'"),
        ("tokens: [{DEP: {IN: [obj, subject]}}]", "no parser gives the DEP 'subject'"),
        ("tokens: [{TAG: NOUN}]", "no word has the TAG 'NOUN'"),
        ("tokens: [{NORM: not}]", "takes no contraction"),
        ("tokens: [{LOWER: the, OP: '{2000000000}'}]", "no sentence has over 256"),
        ("tokens: [{LOWER: the, OP: '{3,1}'}]", "allows no word at all"),
        ("regex: (?<=a)b", "no look-ahead, look-behind or back-reference"),
        ("audit: there", "needs one of the keys"),
        ("regex: a\naudit: (?<=a)b", "line 2: Invalid regular expression"),
        ("regex: a\naudit: a*", "`audit` matches even an empty text"),
        ("regex: a*", "matches even an empty text"),
        ("regex: [[a-z]]", "put single quotes round the regular expression"),
    ],
)
def test_a_bad_pattern_is_refused_with_its_cause(found, pattern, said):
    status, message = refusal(found, pattern)
    assert status == "INVALID_ARGUMENT"
    assert said in message
