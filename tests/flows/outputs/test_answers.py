"""The three answers and the cautions, for verdicts that are made to order."""

from coablate.data import tables
from coablate_flows.report.answers import answers
from coablate_flows.report.cautions import cautions
from coablate_flows.report.lookup import Lookup
from coablate_flows.report.summary import summarize
from coablate_flows.results.design import RelationRecord
from coablate_flows.results.study import StudyFolder
from support.designs import study_design

RELATION = "toy", "colour"
LABEL = {"corpus": "toy", "dataset": "colour", "probe": "margin"}
YES, UNSURE = (0.02, 0.01, 0.03, 0.001, "yes"), (0.005, -0.005, 0.015, 0.2, "inconclusive")
NO, SHARE = (0.001, -0.001, 0.003, 0.3, "no"), (0.4, 0.2, 0.7, None, None)


def lookup(*figures, shortfall=0, removed=790, scored=53, left_out=0, notices=()):
    rows = [
        LABEL
        | dict(zip(("estimate", "ci_low", "ci_high", "p", "verdict"), each, strict=True))
        | {"question": question, "p_holm": each[3], "equivalence_bound": 0.004, "n_items": scored}
        | {"p_concepts": each[3], "p_traits": each[3], "reason": None}
        for question, each in zip(("knows", "survives", "lost", "share"), figures, strict=False)
    ]
    rare = {"reason": "the concept is too rare for a vector"}
    relation = RelationRecord(
        corpus="toy", dataset="colour", has_blind_arm=True, shortfall=shortfall
    )
    known = {
        "knowledge": rows,
        "knowledge_items": [LABEL | {"concept": n} for n in range(scored)],
        "knowledge_left_out": [LABEL | rare | {"concept": -n - 1} for n in range(left_out)],
    }
    sentences = {RELATION: tables.from_rows(tables.MATCHES, [(0, "", "", [], [])] * removed)}
    design = study_design(relations=[relation], cautions=notices)
    return Lookup(StudyFolder(design, {}, known, blind_removed=sentences))


def said(lookup):
    return [f"{each.short} {each.figures}" for each in answers(lookup, RELATION)]


def test_what_is_known_comes_with_its_share_and_a_bound_on_what_survives():
    knows, survives, lost = said(lookup(YES, UNSURE, YES, SHARE))
    assert (
        knows
        == "The model knows this relation. It scores 0.0200 above chance (+0.0100 to +0.0300)."
    )
    assert "(about 790 sentences)" in survives
    assert survives.endswith("At most 0.0150 survives.")
    assert lost.endswith("Their share of what it knew is 40% (20% to 70%).")


def test_a_loss_without_knowledge_is_not_called_no_knowledge():
    knows, _, lost = said(lookup(UNSURE, UNSURE, YES, (None,) * 5))
    assert knows.startswith("What the model knows in all is too small to tell from chance.")
    assert lost.startswith("It does worse without the direct meetings, but they need not have")
    assert "share" not in lost


def test_teaching_is_claimed_only_for_a_share_that_empty_meetings_do_not_give():
    def lost(share, shortfall=0):
        return said(lookup(YES, YES, YES, (*share, None, None), shortfall=shortfall))[2]

    taught = "The direct meetings taught it some of what it knows."
    assert lost((0.4, 0.2, 0.7)).startswith(taught)
    for doubtful in (lost((0.12, 0.10, 0.14)), lost((0.4, 0.1, 0.7)), lost((0.4, 0.2, 0.7), 0.41)):
        assert taught not in doubtful and doubtful.endswith("this loss is not clearly more.")


def test_where_nothing_was_removed_nothing_is_said_of_a_loss():
    _, *rest = said(lookup(YES, YES, (0, 0, 0, 1, "inconclusive"), (None,) * 5, removed=0))
    assert rest == [
        "There was nothing to take out. This text has no sentence in which a concept meets any "
        "trait of its dataset."
    ]


def test_no_is_said_with_the_studys_bound():
    knows, survives, _ = said(lookup(NO, NO, NO, (None,) * 5))
    assert knows.startswith("There is no sign that the model knows this relation.")
    assert survives.startswith("Nothing survives")
    assert "within ±0.004" in survives


def test_a_poor_placebo_gives_a_caution_in_place_of_the_share():
    read = lookup(YES, YES, YES, (None,) * 5, shortfall=0.41)
    assert "too few other sentences to give that as a share." in said(read)[2]
    assert "colour (41%)" in cautions(read)[0]


def test_another_probes_yes_is_not_hidden():
    read = lookup(YES, UNSURE, YES, SHARE)
    assert "disagree" not in " ".join(cautions(read))
    read.measures["rank"] = read.measures["margin"]
    read.answers[RELATION, "rank", "survives"] = read.answer(RELATION, "knows")
    assert "The probe rank does find that something of colour survives." in cautions(read)[0]


def test_what_may_bias_the_result_comes_first_and_the_terminal_has_three_cautions():
    read = lookup(YES, UNSURE, YES, SHARE, left_out=48, notices=["toy: half is duplicated."])
    first, second, *_ = cautions(read)
    assert "48 of 101 in colour" in first
    assert second == "toy: half is duplicated."
    shown = [line for line in summarize(read).headline.splitlines() if line.startswith("Caution")]
    assert shown == [f"Caution: {each}" for each in cautions(read)[:3]]


def test_the_terminals_picture_puts_each_interval_on_its_side_of_chance():
    _, picture, *_ = summarize(lookup(YES, UNSURE, YES, SHARE)).headline.split("\n\n")
    label, knew, survived = picture.splitlines()
    assert label.index("chance") + 3 == knew.index("|") == survived.index("|")
    assert survived.index("-") < survived.index("|") < knew.index("-") < knew.rindex("o")
