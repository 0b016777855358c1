"""Reads a suite in SyntaxGym's JSON format."""

import json
import unicodedata
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from coablate.data.formulas import Formula, claims_of, regions_of
from coablate.data.suites import MAX_REGIONS, Suite, SuiteEntry
from coablate.errors import InputError, require
from coablate_flows.inputs.textfiles import decode

_SHAPE = "A suite is a JSON object in SyntaxGym's format, with `predictions` and `items`"


class _SuitePart(BaseModel):
    model_config = ConfigDict(str_strip_whitespace=True, coerce_numbers_to_str=True)


class _RegionKeys(_SuitePart):
    region_number: Annotated[int, Field(ge=1, le=MAX_REGIONS)]
    content: str


class _ConditionKeys(_SuitePart):
    condition_name: Annotated[str, Field(min_length=1, max_length=200)]
    regions: list[_RegionKeys]


class _ItemKeys(_SuitePart):
    item_number: Annotated[int, Field(ge=0, lt=2**31)]
    conditions: list[_ConditionKeys]


class _MetaKeys(_SuitePart):
    metric: str = "sum"


def _as_prediction(given: Any) -> Any:
    return {"formula": given} if isinstance(given, str) else given


class _PredictionKeys(_SuitePart):
    formula: str


class _SuiteKeys(_SuitePart):
    meta: _MetaKeys = _MetaKeys()
    predictions: list[Annotated[_PredictionKeys, BeforeValidator(_as_prediction)]]
    items: Annotated[list[_ItemKeys], Field(min_length=1)]


def read_suite(path: Path, content: bytes, encoding: str, notices: list[str]) -> Suite:
    keys = _keys(path, unicodedata.normalize("NFC", decode(content, encoding, path)))
    conditions = [condition.condition_name for condition in keys.items[0].conditions]
    suite = Suite(
        conditions,
        [prediction.formula for prediction in keys.predictions],
        keys.meta.metric.lower(),
        [_item(path, item, conditions) for item in keys.items],
    )
    try:
        suite.check()
    except ValueError as error:
        raise InputError(f"{path} {error}.") from None
    _check_regions(path, keys, suite)
    return Suite(conditions, _testable(suite, notices), suite.metric, _distinct(suite, notices))


def _keys(path: Path, text: str) -> _SuiteKeys:
    try:
        given = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}. {_SHAPE}.") from None
    require(isinstance(given, dict), f"{path} is no suite. {_SHAPE}.")
    try:
        return _SuiteKeys.model_validate(given)
    except ValidationError as error:
        first = error.errors()[0]
        steps = (f"entry {step + 1}" if isinstance(step, int) else step for step in first["loc"])
        problem = "input should be an object" if first["type"] == "model_type" else first["msg"]
        raise InputError(f"{path}, at {', '.join(steps)}: {problem.lower()}. {_SHAPE}.") from None


def _item(path: Path, item: _ItemKeys, conditions: list[str]) -> SuiteEntry:
    place = f"{path}, item {item.item_number}"
    names = [condition.condition_name for condition in item.conditions]
    require(
        sorted(names) == sorted(conditions),
        f"{place} has the conditions {', '.join(names):.500}, but the first item has "
        f"{', '.join(conditions):.500}. Give every item the same.",
    )
    versions = {}
    for condition in item.conditions:
        texts = {region.region_number: region.content for region in condition.regions}
        require(
            len(texts) == len(condition.regions),
            f"{place}: two regions of {condition.condition_name!r} have one number. Mend it.",
        )
        numbers = range(1, max(texts, default=0) + 1)
        versions[condition.condition_name] = tuple(
            " ".join(texts.get(number, "").split()) for number in numbers
        )
    return SuiteEntry(item.item_number, tuple(versions[name] for name in conditions))


def _check_regions(path: Path, keys: _SuiteKeys, suite: Suite) -> None:
    """A region that a prediction reads must be there, so that a slip is not taken for a gap."""
    read = {region for formula in suite.formulas for region in regions_of(formula) if region.number}
    for item in keys.items:
        given = {(c.condition_name, r.region_number) for c in item.conditions for r in c.regions}
        for condition, number in sorted(read.difference(given)):
            raise InputError(
                f"{path}, item {item.item_number}: {condition!r} lacks the region {number}, which "
                "a prediction reads. Add it, with an empty `content` if it has no words."
            )


def _is_of_no_difference(formula: Formula) -> bool:
    return all(claim.is_equality for claim in claims_of(formula))


def _testable(suite: Suite, notices: list[str]) -> list[str]:
    """The predictions, without those of no difference if there are others.

    No model gives two different sentences the very same surprisal, so every item would fail.
    """
    left_out = [n for n, formula in enumerate(suite.formulas, 1) if _is_of_no_difference(formula)]
    if len(left_out) == len(suite.predictions):
        return list(suite.predictions)
    for number in left_out:
        notices.append(
            f"prediction {number} is left out: it says only that surprisals are equal, which "
            "hardly ever holds exactly. To test that they are near, write it with < and a number"
        )
    return [text for number, text in enumerate(suite.predictions, 1) if number not in left_out]


def _distinct(suite: Suite, notices: list[str]) -> list[SuiteEntry]:
    """A repeat is no new evidence."""
    items: dict[object, SuiteEntry] = {}
    for item in suite.items:
        items.setdefault(item.versions, item)
    if repeats := len(suite.items) - len(items):
        notices.append(f"equal items count once, so {repeats:,} of them are passed over")
    return list(items.values())
