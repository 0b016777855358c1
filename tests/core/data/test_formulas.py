"""The formulas of SyntaxGym's predictions."""

import re

import pytest

from coablate.data.formulas import margin, parse_formula

BITS = {("a", 1): 5.0, ("a", 2): 1.0, ("no-b", 1): 3.0, ("no-b", 0): 7.0}


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("(1;%a%) > (1;%no-b%)", 2),
        (" ( 1 ; %a% )<(1;%no-b%) ", -2),
        ("(1;%a%) - (1;%no-b%) - (2;%a%) > 0", 1),
        ("(1;%a%) - [(1;%no-b%) - (2;%a%)] > 0.5", 2.5),
        ("((1;%a%) + -(2;%a%)) > -.5", 4.5),
        ("(*;%no-b%) > 1", 6),
        ("[(1;%a%) > 1] & [(2;%a%) > 3]", -2),
        ("(1;%a%) > 1 | (2;%a%) > 3", 4),
        ("[[(1;%a%) < 1] | [(2;%a%) < 3]] & [(1;%a%) > 2]", 2),
        ("(1;%a%) = (1;%no-b%) + 2", 0.001),
        ("(2;%a%) = (1;%a%)", -3.999),
    ],
)
def test_a_formula_holds_by_so_many_bits(formula, expected):
    assert margin(parse_formula(formula), BITS.get) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("formula", "said"),
    [
        ("(1;%a%) > len('x')", "has \"len('x')\" where a number or a region"),
        ("(1;%a%) * 2 > 1", "has '* 2 > 1' where its end"),
        ("(1;%a%) >= 1", "has '= 1' where"),
        ("1 < (1;%a%) < 2", "has '< 2' where its end"),
        ("[(1;%a%) > 1", "ends where ] should be"),
        ("", "ends where"),
        ("(1;%a%)", "compares nothing"),
        ("2 > 1", "without a region"),
        ("(0;%a%) > 1", "regions count from 1"),
        ("(1;%a%) > 1 & 2", "& or | beside a number"),
        ("[(1;%a%) > 1] + 1 > 0", "a comparison where a number"),
        ("(1;%a%) > 1 & (1;%a%) > 2 | (1;%a%) > 3", "mixes & and |"),
        ("[" * 900 + "(1;%a%) > 1" + "]" * 900, "nested over 30"),
        ("(1;%a%) > 1" + " + 1" * 500, "over the limit"),
    ],
    ids=lambda text: text[:30],
)
def test_anything_else_is_refused_with_its_fault(formula, said):
    with pytest.raises(ValueError, match=re.escape(said)):
        parse_formula(formula)
