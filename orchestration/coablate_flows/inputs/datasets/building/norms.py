"""Sorts the rows of feature norms into trait types."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

from coablate_flows.inputs.datasets.labels import read_label
from coablate_flows.inputs.datasets.pair_files import (
    PAIR_COLUMNS,
    PairEntry,
    entries_of,
    label_notices,
    trait_word,
)
from coablate_flows.inputs.listings import Listing
from coablate_flows.inputs.sheets import Row, Sheet, SheetLayout, read_sheet

TRAIT_TYPES = ("colour", "components", "materials", "size-shape", "tactile")

Notify = Callable[[str], None]

_LABELS = {"WB label": ("wb_label",), "BR label": ("br_label",)}
_MCRAE = SheetLayout({**PAIR_COLUMNS, **_LABELS, "frequency": ("prod_freq",)})
_CSLB = SheetLayout({**PAIR_COLUMNS, "frequency": ("pf",)})
_TYPES = SheetLayout(
    {"feature": ("feature",), "type": ("type", "trait_type", "attribute_type")}
    | {"trait": ("trait",)},
    optional=("trait",),
)

# Appendix A of Anderson & Camacho-Collados (2022) names these.
_NO_TRAITS = {
    "made_of_material",
    "has_an_inside",
    "is_colourful",
    "different_colours",
    "is_comfortable",
    "is_warm",
}
_NUMBER_OF_PARTS = re.compile(r"^has_(\d+|two|three|four|five|six|eight)_")
# The paper sorted these by hand and gives no list. This one is model-labelled.
_SIZE_OR_SHAPE = re.compile(
    "is_(big|broad|circular|curved|cylindrical|deep|fat|flat|high|huge|large|little|long|narrow"
    "|oblong|oval|pointed|pointy|rectangular|round|short|skinny|small|spherical|square|straight"
    "|tall|thick|thin|tiny|triangular|wide)"
)


def read_mcrae(
    path: Path, encoding: str, min_frequency: int, min_concepts: int, notify: Notify
) -> dict[str, list[PairEntry]]:
    by_feature = defaultdict(list)
    sheet = read_sheet(path, _MCRAE, encoding)
    for entry, row in _frequent(sheet, min_frequency, notify):
        if not (row.cells["WB label"] and row.cells["BR label"]):
            raise sheet.error(row.line, "a label is missing. Fill it in or delete the row")
        feature = _NUMBER_OF_PARTS.sub("has_", _key(entry.label))
        kind = _mcrae_type(feature, _key(row.cells["WB label"]), _key(row.cells["BR label"]))
        # McRae's labels list no synonyms: `is_dark_green` is not said of `dark`.
        by_feature[kind, feature].append(entry._replace(label=trait_word(feature)))
    by_type: dict[str, list[PairEntry]] = {kind: [] for kind in TRAIT_TYPES}
    unsorted, taken = [], []
    for (kind, feature), entries in by_feature.items():
        # By feature and not by word: `has_a_long_tail` does not add to `has_a_tail`.
        if len({entry.pair.concept for entry in entries}) >= min_concepts:
            if kind in by_type:
                by_type[kind] += entries
                taken.append(feature)
            elif kind:
                unsorted.append(feature)
    if unsorted:
        notify(Listing("these surface features are of no trait type", sorted(unsorted)))
    for notice in label_notices(taken):
        notify(notice)
    return {kind: sorted(entries) for kind, entries in by_type.items()}


def _mcrae_type(feature: str, wb_label: str, br_label: str) -> str | None:
    if feature.replace("color", "colour") in _NO_TRAITS or read_label(feature).misleads:
        return None
    if br_label in ("visual_colour", "visual_color"):
        return "colour"
    if wb_label in ("external_component", "internal_component"):
        return "components" if feature.startswith("has_") else None
    if wb_label == "made_of":
        return "materials"
    if br_label == "tactile":
        return "tactile"
    if wb_label == "external_surface_property":
        return "size-shape" if _SIZE_OR_SHAPE.fullmatch(feature) else "other surface"
    return None


def read_cslb(
    path: Path, types: Path, encoding: str, min_frequency: int, min_concepts: int, notify: Notify
) -> dict[str, list[PairEntry]]:
    table = _read_types(types, encoding)
    by_type: dict[str, list[PairEntry]] = {kind: [] for kind, _ in table.values()}
    sheet = read_sheet(path, _CSLB, encoding)
    unsorted, taken = set(), []
    for entry, _ in _frequent(sheet, min_frequency, notify):
        if _key(entry.label) in table:
            kind, trait = table[_key(entry.label)]
            by_type[kind].append(entry._replace(label=trait or _cslb_label(entry.label)))
            taken.append(trait or entry.label.replace(" ", "_"))
        else:
            unsorted.add((entry.label, entry.pair.concept))
    if unused := table.keys() - {_key(row.cells["trait"]) for row in sheet.rows}:
        notify(Listing(f"these features of {types} are not in the norms", sorted(unused)))
    sizes = Counter(feature for feature, _ in sorted(unsorted))
    if common := [feature for feature, size in sizes.most_common() if size >= min_concepts]:
        notify(Listing(f"{types} gives no type to these common features", common))
    for notice in label_notices(taken):
        notify(notice)
    return by_type


def _cslb_label(feature: str) -> str:
    """The trait label of a CSLB feature, in which `_` parts synonyms: `is big_large`."""
    label = feature.replace(" ", "_")
    # The published files have `_` for the spaces too, so nothing stands before their last word.
    return label if feature.rpartition(" ")[0] in ("", "is", "made of") else trait_word(label)


def _read_types(path: Path, encoding: str) -> dict[str, tuple[str, str]]:
    """Read each feature's trait type, and the trait that the user gives it, if any."""
    sheet = read_sheet(path, _TYPES, encoding)
    table: dict[str, tuple[str, str]] = {}
    for line, cells in sheet.rows:
        if not cells["type"]:
            continue
        # The type becomes a file's name.
        feature, kind = _key(cells["feature"]), _key(cells["type"]).replace("_", "-")
        if not (feature and kind) or len(kind.encode()) > 200:
            raise sheet.error(line, "the feature and its type should be words. Mend the row")
        if cells["trait"] and not any(map(str.isalnum, trait_word(cells["trait"]))):
            raise sheet.error(line, "the trait should be a word. Mend it, or empty the cell")
        label = cells["trait"] or cells["feature"].replace(" ", "_")
        if read_label(label).misleads:
            raise sheet.error(
                line,
                f"{cells['trait'] or cells['feature']!r} would be read as {trait_word(label)!r}. "
                "Name its trait in a column `trait`, or delete the row",
            )
        if table.setdefault(feature, (kind, cells["trait"])) != (kind, cells["trait"]):
            raise sheet.error(line, f"{cells['feature']!r} is listed twice. Delete one")
    if not table:
        raise sheet.error(sheet.header_line, "no row follows. Add one such as `is green,colour`")
    return table


def _frequent(sheet: Sheet, min_frequency: int, notify: Notify) -> Iterator[tuple[PairEntry, Row]]:
    rare = 0
    for entry, row in zip(entries_of(sheet), sheet.rows, strict=True):
        cell = row.cells["frequency"]
        if not (count := re.fullmatch(r"([0-9]+)([.,]0{1,2})?", cell)):
            raise sheet.error(row.line, f"the frequency is {cell!r}. Give a whole number")
        if int(count[1]) < min_frequency:
            rare += 1
        else:
            yield entry, row
    if rare:
        notify(f"rows that under {min_frequency} participants gave are left out: {rare:,}")


def _key(label: str) -> str:
    """A label's standard spelling: `is_green` for `is green`, `is-green` and `is green (x)`."""
    return re.sub(r"[\W_]+", "_", re.sub(r"\([^()]*\)$", "", label)).strip("_")
