"""Several studies' results, side by side."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING, Any, Protocol

import pyarrow as pa

from coablate.errors import require
from coablate.notebooks.display import html_table, in_cell

if TYPE_CHECKING:
    import matplotlib.figure

# The columns that say what an estimate is of.
_ANSWER = ("corpus", "dataset", "probe", "question")
_TREATMENT = ("corpus", "dataset", "rule", "dose", "replacement", "second_order")
_EFFECT = (*_TREATMENT, "probe", "contrast")
_INCHES_PER_LETTER = 0.085
_NO_TEST = (
    "Each cell has an estimate, its 95% interval and its verdict. Each study was tested by itself: "
    "that two verdicts differ does not show that the two estimates do."
)


class Compared(Protocol):
    @property
    def knowledge(self) -> pa.Table: ...
    @property
    def effects(self) -> pa.Table: ...
    @property
    def curves(self) -> pa.Table: ...
    @property
    def provenance(self) -> dict[str, Any]: ...


@dataclass(frozen=True, repr=False)
class Comparison:
    """The tables of several studies, each with the column `study` in front."""

    studies: list[str]
    knowledge: pa.Table
    effects: pa.Table
    # The columns `study`, `key` and `value`, for each key in which the studies differ.
    differences: pa.Table
    curves: pa.Table

    @classmethod
    def of(cls, studies: Mapping[str, Compared]) -> "Comparison":
        values = {label: dict(_keys(study.provenance)) for label, study in studies.items()}
        differing = []
        for key in dict.fromkeys(chain.from_iterable(values.values())):
            by_study = {label: values[label].get(key) for label in studies}
            if len(set(by_study.values())) > 1:
                differing += [
                    {"study": label, "key": key, "value": value}
                    for label, value in by_study.items()
                ]
        columns = pa.schema(dict.fromkeys(["study", "key", "value"], pa.string()))
        return cls(
            list(studies),
            _stacked({label: study.knowledge for label, study in studies.items()}),
            _stacked({label: study.effects for label, study in studies.items()}),
            pa.Table.from_pylist(differing, columns),
            _stacked({label: study.curves for label, study in studies.items()}),
        )

    def figure(
        self, probe: str | None = None, contrast: str | None = None
    ) -> "matplotlib.figure.Figure":
        """Each study's answers to the three questions, under one probe or else the first.

        With a `contrast`, such as "placebo-without", it has the effects in their place.
        """
        from coablate.notebooks.drawing import ShownFigure

        estimates, named = self._answers() if contrast is None else self._effects_of(contrast)
        probes = list(dict.fromkeys(row["probe"] for row in estimates))
        probe = probe or probes[0]
        require(probe in probes, f"No study has the probe {probe!r}, but {', '.join(probes)}.")
        rows = [row for row in estimates if row["probe"] == probe and row["estimate"] is not None]
        labels = [", ".join(str(row[name]) for name in named) for row in rows]
        places = {label: place for place, label in enumerate(dict.fromkeys(labels))}
        height = 1.2 + len(places) * (0.2 + 0.15 * len(self.studies))
        # A paradigm's name can be longer than the axes are wide.
        width = max(6, 4.5 + _INCHES_PER_LETTER * max(map(len, places), default=0))
        figure = ShownFigure((width, height), layout="constrained")
        axes, dots = figure.subplots(), []
        for number, study in enumerate(self.studies):
            shift = 0.7 * ((number + 0.5) / len(self.studies) - 0.5)
            points = [
                (places[label] + shift, row)
                for label, row in zip(labels, rows, strict=True)
                if row["study"] == study
            ]
            dots += axes.plot([row["estimate"] for _, row in points], [y for y, _ in points], "o")
            for y, row in points:
                if row["ci_low"] is not None:
                    axes.hlines(y, row["ci_low"], row["ci_high"], dots[-1].get_color())
        axes.axvline(0, color="#bbbbbb", zorder=0)
        axes.set_yticks(range(len(places)), list(places), parse_math=False)
        axes.invert_yaxis()
        axes.locator_params("x", nbins=4)
        axes.set_xlabel(f"{probe}: estimate and 95% interval", parse_math=False)
        for text in figure.legend(dots, self.studies, loc="outside right upper").get_texts():
            text.set_parse_math(False)
        return figure

    def _answers(self) -> tuple[list[dict[str, Any]], list[str]]:
        """The rows to draw, and the columns that label them."""
        rows = [row for row in self.knowledge.to_pylist() if row["question"] != "share"]
        require(rows, "No study here answers the three questions. Give a `contrast` instead.")
        named = [name for name in ("corpus", "dataset") if _varies_in_a_study(rows, name)]
        return rows, [*named, "question"]

    def _effects_of(self, contrast: str) -> tuple[list[dict[str, Any]], list[str]]:
        """The rows to draw, and the columns that label them."""
        rows = [row for row in self.effects.to_pylist() if row["contrast"] == contrast]
        known = ", ".join(self.effects["contrast"].unique().to_pylist()) or "none"
        require(rows, f"No study has the contrast {contrast!r}, but {known}.")
        named = [name for name in _TREATMENT if name == "rule" or _varies_in_a_study(rows, name)]
        return rows, named

    def _repr_html_(self) -> str:
        return in_cell(
            self._side_by_side("Where the studies differ", self.differences, ("key",))
            + self._side_by_side("The three questions", self.knowledge, _ANSWER)
            + self._side_by_side("Removal by rule", self.effects, _EFFECT)
            + f'<p class="muted">{_NO_TEST}</p>'
        )

    def _side_by_side(self, caption: str, table: pa.Table, subject: tuple[str, ...]) -> str:
        """A column for each study. Two that have one corpus each share rows, whatever its name."""
        rows = table.to_pylist()
        named = [
            name
            for name in subject
            if name in ("key", "probe", "question", "contrast")
            or _varies_in_a_study(rows, name)
            or (name in ("dataset", "rule") and len({row[name] for row in rows}) == 1)
        ]
        cells: dict[tuple[str, ...], dict[str, str]] = {}
        for row in rows:
            line = cells.setdefault(tuple(str(row[name]) for name in named), {})
            line[row["study"]] = (row["value"] or "") if "value" in row else _estimate(row)
        lines = ([*key, *(line.get(s, "") for s in self.studies)] for key, line in cells.items())
        return html_table(caption, [*named, *self.studies], lines)

    def __repr__(self) -> str:
        return f"<Comparison of {', '.join(self.studies)}: knowledge, effects, curves, differences>"


def _stacked(tables: Mapping[str, pa.Table]) -> pa.Table:
    labelled = [
        table.add_column(0, "study", pa.array([label] * len(table), pa.string()))
        for label, table in tables.items()
    ]
    # An older folder has fewer columns.
    return pa.concat_tables(labelled, promote_options="default")


def _keys(provenance: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """A study's keys, such as `embedding.window`, with the inputs' content in place of paths."""
    study = {key: value for key, value in provenance["study"].items() if key != "name"}
    for section in ("corpora", "datasets"):
        study[section] = {
            name: {key: value for key, value in keys.items() if key != "path"}
            | {"content": _content(provenance[section][name])}
            for name, keys in study[section].items()
        }
    # An edit's file may change under the same name.
    study["edits"] = dict(study.get("edits", {}))
    for edit in provenance.get("edits", []):
        if edit["files"]:
            name = edit["name"]
            study["edits"][name] = study["edits"][name] | {"content": _content(edit)}
    return _flattened(study, "")


def _content(record: Mapping[str, Any]) -> str:
    """The beginning of a digest that changes with any of an input's files."""
    files = list(record.get("files", [record]))
    if record.get("metadata"):
        files.append(record["metadata"])
    digests = [file["sha256"] for file in files]
    return hashlib.sha256("".join(digests).encode()).hexdigest()[:8]


def _flattened(keys: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, str]]:
    for key, value in keys.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        elif value is not None:
            text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            yield prefix + key, text


def _varies_in_a_study(rows: list[dict[str, Any]], column: str) -> bool:
    return len({(row["study"], row[column]) for row in rows}) > len({row["study"] for row in rows})


def _estimate(row: Mapping[str, Any]) -> str:
    if row["estimate"] is None:
        return ""
    has_interval = None not in (row["ci_low"], row["ci_high"])
    interval = f" ({row['ci_low']:z.3g} to {row['ci_high']:z.3g})" if has_interval else ""
    return f"{row['estimate']:z.3g}{interval} {row['verdict'] or ''}".rstrip()
