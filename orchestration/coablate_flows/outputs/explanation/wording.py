"""An explanation in sentences and tables, for its page and for the terminal."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from coablate.data.arms import WITH
from coablate_flows.inputs.datasets.kinds import Wording
from coablate_flows.outputs.explanation.outcome import (
    BOTTOM,
    DIRECT,
    KINDS,
    OWN,
    RANDOM,
    TOP,
    Check,
    Explained,
)
from coablate_flows.outputs.explanation.sums import MOST_VALUES
from coablate_flows.outputs.report.lookup import shortened
from coablate_flows.outputs.report.tables import Table
from coablate_flows.outputs.summary import Summary

Row = dict[str, Any]
SELECTION_NAMES = {
    TOP: "most supporting",
    BOTTOM: "most opposing",
    DIRECT: "concept with its trait",
    RANDOM: "random",
}
_IN_TERMINAL, _SENTENCE_WIDTH = 5, 110
_OF_EACH_END = 25
# A retraining that falls by less than this share of what was predicted gets a caution.
_LEAST_CONFIRMED = 0.5


def in_digits(largest: float, digits: int = 3) -> Callable[[float | None, str], str]:
    """Formats a column's numbers with as many decimals as give its largest so many digits."""
    decimals = max(digits - 1 - math.floor(math.log10(largest or 1)), 0)
    return lambda value, sign: "" if value is None else f"{value:{sign}z.{decimals}f}"


@dataclass(frozen=True)
class Findings:
    explained: Explained
    # By the name of its file.
    tables: Mapping[str, pa.Table]
    # The rows of sentences.csv, with `pieces`.
    extremes: list[Row]

    @property
    def lift(self) -> float:
        return fmean(self.explained.lifts)

    def number(self, value: float, sign: str = "") -> str:
        """As precisely as the lift."""
        return in_digits(abs(self.lift))(value, sign)

    @property
    def subject(self) -> str:
        inquiry = self.explained.inquiry
        dataset = f"the dataset {inquiry.dataset.name}"
        return f"“{inquiry.concept}” in {dataset}" if inquiry.concept else dataset

    def what(self) -> str:
        inquiry, seeds = self.explained.inquiry, len(self.explained.lifts)
        arm = (
            "" if inquiry.arm == WITH else ", without any sentence in which a concept meets a trait"
        )
        mean = f", on average over {seeds} seeds" * (seeds > 1)
        return (
            f"Trained on {len(self.explained.ranking.ids):,} sentences of {inquiry.corpus.name}"
            f"{arm}, the model has a lift of {self.number(self.lift, '+')} for {self.subject}"
            f"{mean}."
        )

    def meaning(self) -> str:
        inquiry = self.explained.inquiry
        loaded, probe = inquiry.dataset.loaded, inquiry.probe
        is_own = probe.plugin.name in loaded.own_probes
        wording = loaded.wording if is_own else Wording()
        said = wording.concept_lift if inquiry.concept else wording.lift
        if is_own:
            poles = loaded.poles and " The first is {}, and the second {}.".format(*loaded.poles)
            return f"The lift is {said}.{poles or ''}"
        return (
            f"The lift is {said}, so it is 0 for a model that knows nothing. The score is "
            f"{probe.plugin.name}. {probe.description}"
        )

    @cached_property
    def fresh(self) -> dict[tuple[str, int], Check]:
        return {(c.selection, c.sentences): c for c in self.explained.checks if c.fresh_seed}

    @property
    def main_check(self) -> Check | None:
        """The top sentences at the size at which the others were removed."""
        sizes = {check.selection: check.sentences for check in self.fresh.values()}
        tops = [check for check in self.fresh.values() if check.selection == TOP]
        wanted = sizes.get(DIRECT) or sizes.get(BOTTOM, 0)
        return min(tops, key=lambda check: abs(check.sentences - wanted), default=None)

    def proof(self) -> list[str]:
        if not (top := self.main_check):
            return ["The influences are predictions. No model was trained again to check them."]
        size = top.sentences

        def change(check: Check) -> str:
            way = "fell" if check.actual >= 0 else "rose"
            return f"{way} by {self.number(abs(check.actual))}"

        said = [
            f"Without the {size:,} most supporting sentence{'s' * (size > 1)}, the lift "
            f"{change(top)}, where a fall of {self.number(top.predicted)} was predicted. That "
            "model was trained under a seed that had no part in the ranking."
        ]
        others = {
            DIRECT: "Without as many in which a concept meets its trait",
            RANDOM: "Without as many random sentences",
        }
        said += [
            f"{start}, it {change(self.fresh[selection, size])}."
            for selection, start in others.items()
            if (selection, size) in self.fresh
        ]
        return said

    def composition(self) -> str:
        ranking, top = self.explained.ranking, self.main_check
        places = ranking.supporting[: top.sentences if top else 100]
        counts = Counter(KINDS[kind] for kind in ranking.kinds[places])
        listed = ", ".join(
            f"{kind} {counts[kind]:,}" for kind in KINDS if counts[kind] or kind == OWN
        )
        return f"The {len(places):,} most supporting sentences, by what they hold: {listed}."

    def cautions(self) -> Iterator[str]:
        knows, top = self.explained.knows, self.main_check
        if knows and knows["p"] is not None and knows["verdict"] != "yes":
            yield (
                f"These models' lift for the whole dataset cannot be told from chance (p = "
                f"{knows['p']:.2g}). The sentences below do move the score, but that is no sign "
                "that they taught the relation."
            )
        if self.lift < 0 and not self.explained.inquiry.dataset.loaded.poles:
            yield (
                "The lift is below 0, so the model has this wrong. The opposing sentences show "
                "what misled it."
            )
        if top and top.actual < _LEAST_CONFIRMED * top.predicted:
            yield (
                "Retraining confirmed less than half of the predicted fall, so the ranking mostly "
                "fits its own seeds. Raise `seeds`."
            )
        if len(self.explained.lifts) == 1:
            yield "One seed gives no spread, and its ranking partly fits its own random draws."
        yield from self.explained.log.cautions

    def verification(self) -> Table:
        own = {(c.selection, c.sentences): c for c in self.explained.checks if not c.fresh_seed}
        inquiry = self.explained.inquiry
        rows = [
            [
                SELECTION_NAMES[check.selection],
                f"{check.sentences:,}",
                *(self.number(n, "+") for n in (check.predicted, own[key].actual, check.actual)),
            ]
            for key, check in self.fresh.items()
        ]
        header = ["removed", "sentences", "predicted", f"seed {inquiry.seeds[0]}", "fresh seed"]
        return Table("The fall in the lift: predicted, and after retraining", header, rows)

    def sums(self, caption: str, table: pa.Table, **columns: str) -> Table:
        """`columns` has the headings of those that precede the sums. The first holds words."""
        shown, (label, *counts) = in_digits(_largest(table)), columns
        spread = ["spread"] * (len(self.explained.lifts) > 1)
        rows = [
            [
                "(none)" if row[label] is None else row[label],
                *(f"{row[count]:,}" for count in counts),
                shown(row["influence"], "+"),
                *(shown(row[name], "") for name in spread),
            ]
            for row in table.to_pylist()
        ]
        return Table(caption, [*columns.values(), "influence", *spread], rows)

    def kinds(self) -> Table:
        caption = "Influence by kind of sentence"
        return self.sums(caption, self.tables["kinds"], kind="holds", sentences="sentences")

    def documents(self) -> Table:
        table = _ends(self.tables["documents"])
        table = table.append_column("name", pc.coalesce(table["title"], table["document"]))
        return self.sums("Documents", table, name="document", sentences="sentences")

    def words(self) -> Table:
        return self.sums("Words", _ends(self.tables["words"]), word="word", count="occurrences")

    def fields(self) -> Iterator[Table]:
        """Those with few enough values to be read."""
        table = self.tables["fields"]
        for field in table["field"].unique().to_pylist():
            own = table.filter(pc.field("field") == field)
            if len(own) <= 2 * MOST_VALUES:
                yield self.sums(f"By {field}", own, value="value", sentences="sentences")

    def sentences(self, sign: int, most: int) -> list[Row]:
        """The supporting ones or, with -1, the opposing, with the strongest first."""
        shown = in_digits(_largest(self.tables["sentences"]))
        return [
            row | {"influence": shown(row["influence"], "+"), "spread": shown(row["spread"], "")}
            for row in self.extremes[::sign][:most]
            if row["influence"] * sign > 0
        ]

    def summary(self) -> Summary:
        def listed(caption: str, sign: int) -> Table:
            rows = [
                [row["influence"], shortened(row["text"], _SENTENCE_WIDTH)]
                for row in self.sentences(sign, _IN_TERMINAL)
            ]
            return Table(caption, ["influence", "sentence"], rows, (1,))

        shown = [listed("Most supporting", 1), listed("Most opposing", -1), self.kinds()]
        said = [" ".join([self.what(), *self.proof()]), self.composition()]
        said += [f"Caution: {caution}" for caution in self.cautions()]
        return Summary(shown + [self.verification()] * bool(self.fresh), "\n\n".join(said))


def _largest(table: pa.Table) -> float:
    return float(pc.max(pc.abs(table["influence"])).as_py() or 0)


def _ends(table: pa.Table) -> pa.Table:
    if len(table) <= 2 * _OF_EACH_END:
        return table
    return pa.concat_tables([table[:_OF_EACH_END], table[-_OF_EACH_END:]])
