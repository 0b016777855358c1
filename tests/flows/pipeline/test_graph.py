"""The graph of stages, with stages that only note that they were made."""

import pytest

from coablate_flows.pipeline.graph import Walk, from_outside, stage


@pytest.fixture
def diamond():
    made = []

    def noted(name, *needs):
        def make(walk):
            made.append(name)
            return name + "".join(walk[need] for need in needs)

        return stage(*needs)(make)

    top = noted("a")
    left, right = noted("b", top), noted("c", top)
    return made, (top, left, right, noted("d", right, left))


def test_each_stage_is_made_once_in_the_order_that_is_foretold(diamond):
    made, (top, left, right, goal) = diamond
    walk = Walk(None, None)
    assert walk[goal] == "dcaba"
    assert made == ["a", "c", "b", "d"]
    assert goal.in_order() == [top, right, left, goal]


def test_what_only_a_given_stage_needs_is_never_made(diamond):
    made, (_, left, right, goal) = diamond
    walk = Walk(None, None)
    walk.give(left, "B")
    walk.give(right, "C")
    assert (walk[goal], made) == ("dCB", ["d"])


def test_a_branch_shares_the_results_up_to_a_stage_and_no_later_one(diamond):
    made, (_, left, _, goal) = diamond
    walk = Walk(None, None)
    walk[goal]
    made.clear()
    assert walk.branch(None, None, after=[left])[goal] == "dcaba"
    assert made == ["c", "d"]


def test_a_stage_cannot_read_one_that_it_has_not_declared(diamond):
    _, (_, left, right, _) = diamond

    @stage(left)
    def sly(walk):
        return walk[right]

    with pytest.raises(LookupError, match="sly reads make, which is not among its needs"):
        Walk(None, None)[sly]
    with pytest.raises(LookupError, match="must be given"):
        Walk(None, None)[from_outside()]
