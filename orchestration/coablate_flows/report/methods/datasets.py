"""The methods' sentences on where the datasets came from."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from coablate_flows.report.lookup import Lookup
from coablate_flows.report.prose import counted, listed


def sources(lookup: Lookup) -> Iterator[str]:
    by_source = defaultdict(list)
    for name, dataset in lookup.datasets.items():
        if dataset.source:
            mentions = "; ".join(work.mention for work in dataset.works)
            by_source[f"{dataset.source} ({mentions})"].append(name)
    for source, names in by_source.items():
        yield f"We took {_in_short(names)} from {source}."


def without_source(lookup: Lookup) -> str:
    """The datasets for which no work is cited, or ""."""
    names = [name for name, dataset in lookup.datasets.items() if not dataset.source]
    return _in_short(names) if names else ""


def _in_short(names: Iterable[str]) -> str:
    """The paradigms of one folder are counted, and not named."""
    by_folder = defaultdict(list)
    for name in names:
        by_folder[name.partition("/")[0]].append(name)
    return listed(
        inside[0] if len(inside) == 1 else f"{counted(len(inside), 'paradigm')} of {folder}"
        for folder, inside in by_folder.items()
    )
