"""The item or the region of a paradigm that `explain` is asked about."""

from collections.abc import Sequence
from typing import NamedTuple

from coablate.caller import argument
from coablate.errors import InputError, require
from coablate_flows.inputs.datasets.kinds import LoadedDataset
from coablate_flows.inputs.datasets.sentences.base import ParadigmDataset
from coablate_flows.inputs.datasets.sentences.suites import SuiteDataset


class Focus(NamedTuple):
    """The default is a whole dataset."""

    # What the page calls it.
    label: str = ""
    # The paradigm, cut down so that its score is the one asked for.
    dataset: ParadigmDataset | None = None
    is_region: bool = False


def chosen_focus(
    item: int | None, region: str | None, name: str, datasets: Sequence[LoadedDataset]
) -> Focus:
    if item is None and region is None:
        return Focus()
    flag, dataset = argument("item" if region is None else "region"), datasets[0]
    if not isinstance(dataset, ParadigmDataset):
        raise InputError(f"{flag} is for a paradigm. For {name!r}, use {argument('concept')}.")
    require(len(datasets) == 1, f"{flag} is for one paradigm. Name it in {argument('dataset')}.")
    labels = []
    if item is not None:
        versions = dataset.versions_by_item()
        require(
            item in versions,
            f"{argument('item', item)}: the items of {name!r} have numbers from {min(versions)} "
            f"to {max(versions)}, and none has that one.",
        )
        require(
            region is not None or len(set(versions[item])) > 1,
            f"{argument('item', item)}: its sentences are all the same, so it has no gap to "
            "explain. Choose another item.",
        )
        dataset, labels = dataset.only_item(item), [versions[item][0]]
    if region is not None:
        if not isinstance(dataset, SuiteDataset):
            raise InputError(f"{flag} is for a suite. Minimal pairs have no regions.")
        condition, number = _region(region, dataset)
        dataset = dataset.only_region(condition, number)
        labels = [f"region {number} of {condition}" + (f", item {item}" if labels else "")]
    return Focus(labels[0], dataset, region is not None)


def _region(given: str, dataset: SuiteDataset) -> tuple[str, int]:
    condition, _, number = (part.strip() for part in given.rpartition(":"))
    conditions = dataset.suite.conditions
    require(
        condition in conditions and number.isdecimal() and len(number) < 10,
        f"{argument('region', given)}: give a condition and a region's number, such as "
        f"{conditions[0]}:2. The conditions are {', '.join(conditions)}.",
    )
    versions = [item.versions[conditions.index(condition)] for item in dataset.suite.items]
    require(
        int(number)
        and any("".join(regions[int(number) - 1 :][:1]).strip() for regions in versions),
        f"{argument('region', given)}: that condition has no words in such a region.",
    )
    return condition, int(number)
