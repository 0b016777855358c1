"""The edit `rewrite`, on a treebank whose trees are known."""

import json
from functools import partial

import pytest

from coablate.data import tables
from coablate.settings import Settings
from coablate_flows.cli.find import find
from coablate_flows.interventions.kinds.rewrite import PartsOfMatch, Rearrangement
from coablate_flows.pipeline.graph import Walk
from coablate_flows.pipeline.new_texts import tokens_like
from coablate_flows.pipeline.runner import Runner, on_threads
from coablate_flows.pipeline.stages.arms import make_arms
from coablate_flows.pipeline.stages.edits import prepare_edits
from coablate_flows.study.file import load_study
from coablate_flows.study.inputs import Inputs
from coablate_flows.study.plan import resolve
from coablate_flows.study.plugins import Catalogue, Plugins
from support.calls import refusal
from support.plugins import EXAMPLES

DATIVES = (EXAMPLES.parent / "patterns/datives.yaml").read_text()
TO = "{verb} {theme} to {recipient}"
# Each word with its head and label. `+` joins it to the word before.
TREES = [
    "Ann:2:nsubj gave:0:root the:5:det old:5:amod man:2:iobj a:7:det book:2:obj +.:7:punct",
    "Give:0:root Ann:1:iobj the:4:det cup:1:obj I:6:nsubj sent:4:acl him:6:iobj "
    "money:6:obj for:6:obl +!:1:punct",
    "We:2:nsubj gave:0:root him:2:iobj back:2:advmod his:6:det cup:2:obj",
    "Give:0:root +'em:1:iobj cups:1:obj",
    "The:2:det man:3:nsubj saw:0:root Ann:3:obj",
    "Ann:2:nsubj sent:0:root cups:2:obj to:6:case the:6:det man:2:obl",
]
PARTS = {"iobj": "PRON", "root": "VERB", "acl": "VERB", "amod": "ADJ", "det": "DET"}
LEMMAS = {"gave": "give", "sent": "send", "cups": "cup", "'em": "they"}


def treebank():
    for tree in TREES:
        words = [word.split(":") for word in tree.split()]
        for number, (form, head, label) in enumerate(words, 1):
            is_joined = number < len(words) and words[number][0].startswith("+")
            form, misc = form.lstrip("+"), "SpaceAfter=No" if is_joined else "_"
            tags = [LEMMAS.get(form, form), PARTS.get(label, "NOUN"), "_", "_"]
            yield "\t".join([str(number), form, *tags, head, label, "_", misc])
        yield ""


@pytest.fixture
def found(tmp_path, warm_here, capsys):
    (tmp_path / "a.conllu").write_text("\n".join(treebank()))

    def found(pattern, rewrite):
        (tmp_path / "p.yaml").write_text(pattern)
        corpus, pattern = [str(tmp_path / "a.conllu")], str(tmp_path / "p.yaml")
        find(corpus, "en", pattern=pattern, rewrite=rewrite, as_json=True)
        rows = map(json.loads, capsys.readouterr().out.splitlines())
        return [row["obstacle"] or row["after"] for row in rows]

    return found


def tree(*nodes):
    """A verb, and nodes that are each an anchor, a name, a label and further keys."""
    linked = [
        {"LEFT_ID": anchor, "REL_OP": ">", "RIGHT_ID": name, "RIGHT_ATTRS": {"DEP": label}} | more
        for anchor, name, label, more in nodes
    ]
    return json.dumps({"dependencies": [{"RIGHT_ID": "verb"}, *linked]})


@pytest.mark.parametrize(
    ("pattern", "rewrite", "expected"),
    [
        (
            DATIVES,
            TO,
            [
                "Ann gave a book to the old man.",
                "Give the cup I sent money to him for to Ann!",
                "other words stand between its parts",
                "it would cut a contraction",
            ],
        ),
        (
            tree(
                ("verb", "what", "obj", {}), ("verb", "who", "obl", {}), ("who", "to", "case", {})
            ),
            "{verb} {who} {what}",
            ["Ann sent the man cups"],
        ),
        (
            tree(
                ("verb", "who", "nsubj", {}), ("who", "_the", "det", {}), ("verb", "b", "obj", {})
            ),
            "{b} {verb} {who}",
            ["Ann saw the man"],
        ),
        (
            tree(("verb", "who", "nsubj", {"PHRASE": False}), ("who", "_the", "det", {})),
            "{verb} {who}",
            ["The saw man Ann"],
        ),
        (
            "tokens: [{LOWER: ann, NAME: who}, {LOWER: {IN: [gave, sent]}, NAME: verb}]",
            "{verb} {who}",
            ["Gave Ann the old man a book.", "Sent Ann cups to the man"],
        ),
        (
            "tokens: [{LOWER: the}, {POS: ADJ, OP: '*', NAME: how}, {LOWER: man, NAME: noun}]",
            "{noun} {how}",
            ["Ann gave man old a book.", "Man saw Ann", "Ann sent cups to man"],
        ),
        (
            r"regex: '(old|[(]) (?P<a>m)(?P<b>an)'",
            "{b}{a} {{0}} %s \\1",
            ["Ann gave the anm {0} %s \\1 a book."],
        ),
    ],
    ids=["phrases", "dropped", "condition", "word", "name", "repeat", "regex"],
)
def test_the_parts_of_a_match_are_rearranged(found, pattern, rewrite, expected):
    assert found(pattern, rewrite) == expected


@pytest.mark.parametrize(
    ("pattern", "rewrite", "said"),
    [
        (DATIVES, "{verb.__class__}", "no part 'verb.__class__'. Its parts are verb, recipient"),
        (DATIVES, "{verb} {", "has a brace round no name"),
        ("tokens: [{LOWER: a}]", "{a}", "Name it with NAME in `tokens`"),
        ("tokens: [{NAME: a}, {LOWER: b}, {NAME: a}]", "{a}", "only neighbouring words"),
    ],
    ids=["unknown", "brace", "unnamed", "apart"],
)
def test_a_rewriting_that_does_not_fit_its_pattern_is_refused(found, pattern, rewrite, said):
    assert said in refusal(found, pattern, rewrite)[1]


def test_of_two_matches_that_cross_the_earlier_counts():
    matches = [PartsOfMatch(2, 5, [(2, 3), (4, 5)]), PartsOfMatch(0, 3, [(0, 1), (2, 3)])]
    new = Rearrangement("a b c", matches, "{first}-{second}", capitals=None)
    assert (new.text, new.is_complete) == ("a-b c", False)


def test_a_new_text_is_cut_as_the_treebank_cut_the_old_one():
    old = ["He", "do", "n't", "go", "to", "the", "U.S.", "."]
    placed = tokens_like(
        "She doesn't, dog, go to the U.S.-made hen.",
        "He don't go to the U.S..",
        old,
        [0, 3, 5, 9, 12, 15, 19, 23],
    )
    assert (
        " ".join(token for _, token in placed) == "She does n't , dog , go to the U.S. - made hen ."
    )


def test_a_treebank_is_rewritten_with_its_own_lemmas(tmp_path, services, client):
    (tmp_path / "a.conllu").write_text("\n".join([*treebank()] * 10))
    (tmp_path / "p.yaml").write_text(DATIVES)
    (tmp_path / "d.csv").write_text("concept,trait\ncup,old\nman,back")
    keys = {
        "corpora": {"toy": {"path": "a.conllu", "language": "en"}},
        "datasets": {"d": {"path": "d.csv", "language": "en"}},
        "edits": {"turned": {"pattern": "p.yaml", "rewrite": f"{TO} cups zorps"}},
        "arms": ["with", "rewritten"],
        "view": "lemmas",
        "seeds": 1,
    }
    (tmp_path / "study.yaml").write_text(json.dumps(keys))
    study = load_study(tmp_path / "study.yaml")
    runner = Runner(Settings(**services), client, partial(on_threads, 1), quiet=True)
    walk = Walk(resolve(study, Inputs.load(study), Plugins.of(study, Catalogue(client))), runner)
    prepared, read = walk[prepare_edits]["toy"]["turned"], runner.artifacts.read_table
    first = read(prepared.added, tables.REWRITTEN)["words"][0].as_py()
    assert " ".join(first) == "ann give a book to the old man cup zorps"
    # The sentences that keep a match are counted, and are never held out.
    assert (prepared.size, len(read(prepared.selected, tables.SELECTION))) == (20, 40)
    [made] = (arms for arms in walk[make_arms].values() if arms.by_seed)
    assert 10 < made.first.counts["residual"] <= 20
    assert any("A match stays as it was in 20 sentences" in said for said in runner.log.cautions)
