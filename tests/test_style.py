"""The source keeps to plain code: a condition is an `if`, and a name says what it holds."""

import ast
import re
from collections import defaultdict
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
FLOWS = "orchestration/coablate_flows"
GENERATED = "src/coablate/v1/"
# The manual shows `selection.own` to the authors of probes.
PUBLIC_NAMES = {
    ("src/coablate/plugins/probes.py", "own"),
    ("services/evaluator/coablate_evaluator/statistics/decoy_test.py", "own"),
}


def is_sequence(node):
    is_text = isinstance(node, ast.Constant) and isinstance(node.value, str | bytes)
    return is_text or isinstance(node, ast.List | ast.Tuple | ast.JoinedStr | ast.ListComp)


def is_condition(node):
    match node:
        case ast.Compare() | ast.UnaryOp(op=ast.Not()) | ast.BoolOp(op=ast.And()):
            return True
        case ast.Call(func=ast.Name(id="bool" | "any" | "all" | "isinstance")):
            return True
        case ast.Name(id=name) | ast.Attribute(attr=name):
            return name.lstrip("_").startswith(("is_", "has_", "are_"))
    return False


def multiplies_by_a_condition(node):
    match node:
        case ast.BinOp(left, ast.Mult(), right) | ast.AugAssign(left, ast.Mult(), right):
            repeats_if_either = is_sequence(left) and isinstance(right, ast.BoolOp)
            return is_condition(left) or is_condition(right) or repeats_if_either
    return False


def loops_over_nothing_unless(node):
    match node:
        case ast.For(iter=items) | ast.comprehension(iter=items) | ast.Starred(value=items):
            branches = (items.body, items.orelse) if isinstance(items, ast.IfExp) else []
            return any(isinstance(b, ast.Tuple | ast.List) and not b.elts for b in branches)
    return False


def has_a_vague_name(node):
    match node:
        case ast.Name(id=name, ctx=ast.Store()) | ast.Attribute(attr=name, ctx=ast.Store()):
            return name.strip("_") in ("own", "each")
        case ast.arg(arg=name) | ast.FunctionDef(name=name):
            return name.strip("_") in ("own", "each")
    return False


def docstring_names_nothing(node):
    if not isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
        return False
    return bool(re.match(r"(Those|These|They|Such|Otherwise)\b", ast.get_docstring(node) or ""))


EXAMPLES = {
    multiplies_by_a_condition: ['["a"] * bool(b)', '"s" * (n > 1)', "words * is_kept"],
    loops_over_nothing_unless: ["for a in () if b else c: ...", "[a, *([b] if c else [])]"],
    has_a_vague_name: ["[each for each in a]", "own = 1", "def f(own): ..."],
    docstring_names_nothing: ['def f():\n """Those that are no edits."""'],
}
PLAIN = '''
def padded(cells, width, is_last):
    """The cells, with empty ones up to the width."""
    for cell in cells:
        yield [cell] * width if is_last else []
'''


@pytest.fixture(scope="module")
def nodes():
    """Every node of the source, after its file."""
    files = (f for top in ("src", "services", FLOWS) for f in sorted((ROOT / top).rglob("*.py")))
    by_name = {file.relative_to(ROOT).as_posix(): file for file in files}
    return [
        (name, node)
        for name, file in by_name.items()
        if not name.startswith(GENERATED)
        for node in ast.walk(ast.parse(file.read_bytes()))
    ]


@pytest.mark.parametrize("is_fault", EXAMPLES, ids=lambda check: check.__name__)
def test_the_source_has_no_such_fault(nodes, is_fault):
    for example in EXAMPLES[is_fault]:
        assert any(map(is_fault, ast.walk(ast.parse(example)))), example
    assert not any(map(is_fault, ast.walk(ast.parse(PLAIN))))
    faults = [
        f"{file}:{getattr(getattr(node, 'iter', node), 'lineno', 1)}"
        for file, node in nodes
        if is_fault(node) and (file, getattr(node, "name", "")) not in PUBLIC_NAMES
    ]
    assert faults == []


def test_no_two_classes_have_one_name(nodes):
    files = defaultdict(list)
    for file, node in nodes:
        if isinstance(node, ast.ClassDef):
            files[node.name].append(file)
    assert "Registry" in files
    assert {name: places for name, places in files.items() if len(places) > 1} == {}
