"""The three answers and the cautions, for verdicts that are made to order."""

from functools import partial

import pytest

from coablate.data import tables
from coablate_flows.inputs.datasets.pairs import PairDataset
from coablate_flows.outputs.report.answers import answers
from coablate_flows.outputs.report.cautions import cautions
from coablate_flows.outputs.report.lookup import Lookup
from coablate_flows.outputs.summary import summarize
from coablate_flows.outputs.tables.ablation import Results
from coablate_flows.outputs.tables.knowledge import Knowledge
from coablate_flows.study.keys import Study
from coablate_flows.study.plugins import Catalogue, Plugins

RELATION = "toy", "colour"
LABEL = {"corpus": "toy", "dataset": "colour", "probe": "margin"}
YES, UNSURE = (0.02, 0.01, 0.03, 0.001, "yes"), (0.005, -0.005, 0.015, 0.2, "inconclusive")
NO, SHARE = (0.001, -0.001, 0.003, 0.3, "no"), (0.4, 0.2, 0.7, None, None)


@pytest.fixture
def lookup(client):
    return partial(made_to_order, Catalogue(client))


def made_to_order(catalogue, *figures, shortfall=0, removed=790, scored=53, left_out=0, notices=()):
    source = {"path": "x", "language": "en"}
    arms = ["with", "blind", "blind_placebo"]
    study = Study(corpora={"toy": source}, datasets={"colour": source}, arms=arms, probes="margin")
    rows = [
        LABEL
        | dict(zip(("estimate", "ci_low", "ci_high", "p", "verdict"), each, strict=True))
        | {"question": question, "p_holm": each[3], "equivalence_bound": 0.004, "n_items": scored}
        | {"p_concepts": each[3], "p_traits": each[3], "reason": None}
        for question, each in zip(("knows", "survives", "lost", "share"), figures, strict=False)
    ]
    rare = {"reason": "the concept is too rare for a vector"}
    known = Knowledge(
        answers=rows,
        items=[LABEL | {"concept": n} for n in range(scored)],
        left_out=[LABEL | rare | {"concept": -n - 1} for n in range(left_out)],
        removed={RELATION: tables.from_rows(tables.MATCHES, [(0, "", "", [], [])] * removed)},
        shortfalls={RELATION: shortfall},
    )
    plugins = Plugins.of(study, catalogue)
    measures = PairDataset(pairs=[], digest="").measures(list(plugins.probes.values()))
    results = Results(*[[]] * 8, {}, knowledge=known, cautions=list(notices))
    return Lookup(study, plugins, {"colour": measures}, results)


def said(lookup):
    return [f"{each.short} {each.figures}" for each in answers(lookup, RELATION)]


def test_what_is_known_comes_with_its_share_and_a_bound_on_what_survives(lookup):
    knows, survives, lost = said(lookup(YES, UNSURE, YES, SHARE))
    assert (
        knows
        == "The model knows this relation. It scores 0.0200 above chance (+0.0100 to +0.0300)."
    )
    assert "(about 790 sentences)" in survives
    assert survives.endswith("At most 0.0150 survives.")
    assert lost.endswith("Their share of what it knew is 40% (20% to 70%).")


def test_a_loss_without_knowledge_is_not_called_no_knowledge(lookup):
    knows, _, lost = said(lookup(UNSURE, UNSURE, YES, (None,) * 5))
    assert knows.startswith("What the model knows in all is too small to tell from chance.")
    assert lost.startswith("The direct meetings taught it something true.")
    assert "share" not in lost


def test_where_nothing_was_removed_nothing_is_said_of_a_loss(lookup):
    _, *rest = said(lookup(YES, YES, (0, 0, 0, 1, "inconclusive"), (None,) * 5, removed=0))
    assert rest == [
        "There was nothing to take out. This text has no sentence in which a concept meets any "
        "trait of its dataset."
    ]


def test_no_is_said_with_the_studys_bound(lookup):
    knows, survives, _ = said(lookup(NO, NO, NO, (None,) * 5))
    assert knows.startswith("There is no sign that the model knows this relation.")
    assert survives.startswith("Nothing survives")
    assert "within ±0.004" in survives


def test_a_poor_placebo_gives_a_caution_in_place_of_the_share(lookup):
    read = lookup(YES, YES, YES, (None,) * 5, shortfall=0.41)
    assert said(read)[2].endswith("too few other sentences to give that as a share.")
    assert "colour (41%)" in cautions(read)[0]


def test_another_probes_yes_is_not_hidden(lookup):
    read = lookup(YES, UNSURE, YES, SHARE)
    assert "disagree" not in " ".join(cautions(read))
    read.measures["rank"] = read.measures["margin"]
    read.answers[RELATION, "rank", "survives"] = read.answer(RELATION, "knows")
    assert "The probe rank does find that something of colour survives." in cautions(read)[0]


def test_what_may_bias_the_result_comes_first_and_the_terminal_has_three_cautions(lookup):
    read = lookup(YES, UNSURE, YES, SHARE, left_out=48, notices=["toy: half is duplicated."])
    first, second, *_ = cautions(read)
    assert "48 of 101 in colour" in first
    assert second == "toy: half is duplicated."
    shown = [line for line in summarize(read).headline.splitlines() if line.startswith("Caution")]
    assert shown == [f"Caution: {each}" for each in cautions(read)[:3]]


def test_the_terminals_picture_puts_each_interval_on_its_side_of_chance(lookup):
    _, picture, *_ = summarize(lookup(YES, UNSURE, YES, SHARE)).headline.split("\n\n")
    label, knew, survived = picture.splitlines()
    assert label.index("chance") + 3 == knew.index("|") == survived.index("|")
    assert survived.index("-") < survived.index("|") < knew.index("-") < knew.rindex("o")
