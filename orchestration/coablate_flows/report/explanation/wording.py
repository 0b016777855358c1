"""An explanation in sentences and tables, for its page and for the terminal."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from coablate.data.arms import WITH
from coablate.data.text_table import Table
from coablate_flows.report.lookup import shortened
from coablate_flows.report.prose import counted
from coablate_flows.report.summary import Summary
from coablate_flows.results.explanation import (
    BOTTOM,
    DECOY,
    DIRECT,
    LEAST_SEEDS,
    RANDOM,
    REAL,
    TOP,
    UNVERIFIED_TOP,
    ExplanationFolder,
    ExplanationRecord,
)
from coablate_flows.results.rows import Row

_SELECTION_NAMES = {
    TOP: "most supporting",
    BOTTOM: "most opposing",
    RANDOM: "random",
}
_IN_TERMINAL, _SENTENCE_WIDTH = 5, 110
_OF_EACH_END = 25
_MOST_SUMMED = 0.01
# A retraining that falls by less than this share of what was predicted fails the proof.
_LEAST_CONFIRMED = 0.5


def in_digits(largest: float, digits: int = 3) -> Callable[[float | None, str], str]:
    """Formats a column's numbers with as many decimals as give its largest so many digits."""
    decimals = max(digits - 1 - math.floor(math.log10(largest or 1)), 0)
    return lambda value, sign: "" if value is None else f"{value:{sign}z.{decimals}f}"


class ListedPart(NamedTuple):
    """A part of the dataset, as the page shows it."""

    name: str
    note: str
    lift: str
    has_reliable: bool
    sentences: list[Row]

    @property
    def title(self) -> str:
        return f"{self.name}: {self.note}" if self.note else self.name


@dataclass(frozen=True)
class Findings:
    folder: ExplanationFolder

    @property
    def design(self) -> ExplanationRecord:
        return self.folder.design

    @property
    def lift(self) -> float:
        return fmean(self.design.lifts)

    @property
    def noun(self) -> str:
        return self.design.wording.score

    def selection_name(self, selection: str) -> str:
        if selection == DIRECT:
            return next(iter(next(iter(self.design.top_kinds.values()))))
        return _SELECTION_NAMES[selection]

    def number(self, value: float, sign: str = "") -> str:
        """As precisely as the lift."""
        return in_digits(abs(self.lift))(value, sign)

    @property
    def subject(self) -> str:
        dataset = f"the dataset {self.design.dataset}"
        return f"“{self.design.concept}” in {dataset}" if self.design.concept else dataset

    def what(self) -> str:
        design, seeds = self.design, len(self.design.lifts)
        arm = "" if design.arm == WITH else design.wording.arm
        mean = f", on average over {seeds} seeds" if seeds > 1 else ""
        return (
            f"Trained on {design.sentences:,} sentences of {design.corpus}{arm}, the model has a "
            f"{self.noun} of {self.number(self.lift, '+')} for {self.subject}{mean}."
        )

    @cached_property
    def fresh(self) -> dict[tuple[str, int], Row]:
        return {(c["selection"], c["sentences"]): c for c in self.folder.checks if c["fresh_seed"]}

    @cached_property
    def _ranked(self) -> dict[tuple[str, int], Row]:
        """As `fresh`, under a seed that helped to rank the sentences."""
        return {
            (c["selection"], c["sentences"]): c for c in self.folder.checks if not c["fresh_seed"]
        }

    @property
    def main_check(self) -> Row | None:
        """The top sentences at the size at which the others were removed."""
        sizes = {check["selection"]: check["sentences"] for check in self.fresh.values()}
        tops = [check for check in self.fresh.values() if check["selection"] == TOP]
        wanted = self.design.main_size or sizes.get(DIRECT) or sizes.get(BOTTOM, 0)
        return min(tops, key=lambda check: abs(check["sentences"] - wanted), default=None)

    def proof(self) -> list[str]:
        if not (top := self.main_check):
            return ["The influences are predictions. No model was trained again to check them."]
        size = top["sentences"]

        def change(check: Row) -> str:
            if not float(self.number(check["actual"])):
                return "did not move"
            way = "fell" if check["actual"] >= 0 else "rose"
            return f"{way} by {self.number(abs(check['actual']))}"

        said = [
            f"Without the {counted(size, 'most supporting sentence')}, the {self.noun} "
            f"{change(top)}, where a fall of {self.number(top['predicted'])} was predicted. That "
            "model was trained under a seed that had no part in the ranking."
        ]
        others = {
            DIRECT: f"Without as many {self.design.wording.direct}",
            RANDOM: "Without as many random sentences",
        }
        said += [
            f"{start}, it {change(self.fresh[selection, size])}."
            for selection, start in others.items()
            if (selection, size) in self.fresh
        ]
        return said

    def composition(self) -> str:
        top = self.main_check
        counts = self.design.top_kinds[top["sentences"] if top else UNVERIFIED_TOP]
        if not counts:
            return ""
        direct = next(iter(counts))
        listed = ", ".join(f"{kind} {n:,}" for kind, n in counts.items() if n or kind == direct)
        total = sum(counts.values())
        return f"The {total:,} most supporting sentences, by what they hold: {listed}."

    def warning(self) -> str:
        """It comes before all else, if the model has learnt too little to be explained."""
        design = self.design
        if not design.unlearnt or (design.knows and design.knows.verdict == "yes"):
            return ""
        return f"The model has learnt too little to be asked. {design.unlearnt} {design.mend}"

    def failure(self) -> str:
        """Why the proof failed, if it did. It comes before any list."""
        if not (top := self.main_check):
            return ""
        size, least = top["sentences"], _LEAST_CONFIRMED * top["predicted"]
        start = "The proof failed, so do not take the lists for evidence. Under a fresh seed, "
        at_random, ranked = self.fresh.get((RANDOM, size)), self._ranked.get((TOP, size))
        if at_random and at_random["actual"] >= top["actual"]:
            return f"{start}removing random sentences did as much harm as removing the top ones."
        if top["actual"] >= least:
            return ""
        if not ranked:
            why = "Go by the retrained figures."
        elif ranked["actual"] < least:
            why = (
                "That also holds under a seed that ranked them, so they may be too many for their "
                "influences to add up. Go by the retrained figures."
            )
        else:
            why = "So the ranking mostly fits its own seeds. Raise `seeds`."
        return f"{start}removing the top sentences gave under half the predicted fall. {why}"

    def warnings(self) -> list[str]:
        return list(filter(None, [self.design.wording.limits, self.warning(), self.failure()]))

    def control(self) -> str:
        """The proof beside that of a meaningless score."""
        if not self.folder.checks or not self.design.about_decoy:
            return ""
        start = "Removing the top sentences lowers any score, a meaningless one too. "
        start += self.design.about_decoy
        fresh = {row["score"]: row for row in self.folder.control if row["fresh_seed"]}
        if not fresh:
            return start
        real, decoy = (
            f"from {self.number(row['value'], '+')} to "
            f"{self.number(row['value'] - row['actual'], '+')}"
            for row in (fresh[REAL], fresh[DECOY])
        )
        return (
            f"{start} Without its own top sentences, the decoy went {decoy}, and the real "
            f"{self.noun}, treated alike, {real}. So a fall shows that the sentences move the "
            "score, and not that the score means anything."
        )

    def control_table(self) -> Table:
        by_seed: dict[int, dict[str, Row]] = defaultdict(dict)
        for row in self.folder.control:
            by_seed[row["seed"]][row["score"]] = row
        rows = []

        def add(label: str, checks: dict[str, Row], column: str) -> None:
            rows.append([label, *(self.number(checks[s][column], "+") for s in (REAL, DECOY))])

        first = next(iter(by_seed.values()))
        rows.append(["sentences removed", *(f"{first[s]['sentences']:,}" for s in (REAL, DECOY))])
        add("predicted fall", first, "predicted")
        for seed, checks in by_seed.items():
            name = "fresh seed" if checks[REAL]["fresh_seed"] else f"seed {seed}"
            add(f"{name}: the {self.noun} before", checks, "value")
            add(f"{name}: its fall", checks, "actual")
        caption = (
            f"The real {self.noun} and its decoy, each ranked by seed {self.design.seeds[0]} alone"
        )
        return Table(caption, ["", "real", "decoy"], rows)

    def reliability(self) -> str:
        """How many sentences are reliable, or why none is. An older folder does not say."""
        design, counts = self.design, self.design.reliable
        if counts is None:
            return ""
        if not design.may_be_reliable:
            return (
                "No sentence is reliable, because the model has not been shown to know "
                f"{design.wording.subject}. The lists are no evidence of what taught it."
            )
        seeds = len(design.seeds)
        if seeds < LEAST_SEEDS:
            return (
                f"No sentence can be called reliable, since that takes {LEAST_SEEDS} seeds and the "
                f"study has {seeds}. Raise `seeds`."
            )
        if total := counts.supporting + counts.opposing:
            return (
                f"Of all {design.sentences:,} sentences, {total:,} {'is' if total == 1 else 'are'} "
                f"reliable for {self.subject}: {counts.supporting:,} supporting and "
                f"{counts.opposing:,} opposing."
            )
        return (
            f"No sentence is reliable for {self.subject}: the {seeds} seeds agree on none beyond "
            "what luck gives. Raise `seeds`."
        )

    def parts(self, most: int) -> list[ListedPart]:
        """Each with its best sentences, which are reliable ones if it has any."""
        listed = []
        for part in self.design.parts:
            supporting = _strongest([r for r in self.folder.parts if r["part"] == part.name], 1)
            reliable = [row for row in supporting if row["reliable"]]
            by_text: dict[str, Row] = {}
            for row in reliable or supporting:
                by_text.setdefault(row["text"], row)
            lift = in_digits(abs(fmean(part.lifts)))(fmean(part.lifts), "+")
            best = list(by_text.values())[:most]
            listed.append(ListedPart(part.name, part.note, lift, bool(reliable), best))
        return listed

    def _lack_of_knowledge(self) -> str:
        knows, wording = self.design.knows, self.design.wording
        if not knows or knows.verdict == "yes":
            return ""
        low, high = knows.ci_low, knows.ci_high
        if knows.p is None or low is None or high is None:
            return ""
        shown, standing = in_digits(max(abs(low), abs(high))), "cannot be told from chance"
        if high < 0:
            standing = "lies below chance"
        elif low > 0 and knows.reason:
            standing = "lies above chance"
        because = f", because {knows.reason}" if knows.reason else ""
        return (
            f"These models are not shown to know {wording.subject} (one-sided p = {knows.p:.2g})"
            f"{because}. Their {wording.tested} for the whole dataset {standing} (95% interval "
            f"{shown(low, '+')} to {shown(high, '+')}, counted from chance). The ranked sentences "
            f"do move the {self.noun}, but that is no sign that they taught {wording.subject}."
        )

    def cautions(self) -> Iterator[str]:
        if lack := self._lack_of_knowledge():
            yield lack
        if self.lift < 0 and not self.design.lift.is_lean:
            yield (
                f"The {self.noun} is below 0, so the model has this wrong. The opposing sentences "
                "show what misled it."
            )
        if len(self.design.lifts) == 1:
            yield "One seed gives no spread, and its ranking partly fits its own random draws."
        yield from self.design.cautions

    def verification(self) -> Table:
        by_seed = {f"seed {self.design.seeds[0]}": self._ranked, "fresh seed": self.fresh}
        by_seed = {heading: checks for heading, checks in by_seed.items() if checks}
        rows = [
            [
                self.selection_name(check["selection"]),
                f"{check['sentences']:,}",
                self.number(check["predicted"], "+"),
                *(self.number(checks[key]["actual"], "+") for checks in by_seed.values()),
            ]
            for key, check in self.fresh.items()
        ]
        header = ["removed", "sentences", "predicted", *by_seed]
        return Table(f"The fall in the {self.noun}: predicted, and after retraining", header, rows)

    def sums(self, caption: str, table: pa.Table, **columns: str) -> Table:
        """`columns` has the headings of those that precede the sums. The first holds words."""
        shown, (label, *counts) = in_digits(_largest(table)), columns
        spread = ["spread"] if len(self.design.lifts) > 1 else []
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

    def groups(self) -> Table:
        rows = []
        for group in self.folder.groups:
            ends = [
                self.number(end, "+")
                for end in (group["ci_low"], group["ci_high"])
                if end is not None
            ]
            figures = self.number(group["estimate"], "+"), " to ".join(ends)
            label = group["by"], group["value"], f"{group['sentences']:,}"
            rows.append([*label, *figures, group["against"], group["verdict"]])
        header = ["by", "group", "sentences", "fall", "95% interval", "against", "verdict"]
        caption = f"The fall in the {self.noun} when a whole group is left out of the training"
        return Table(caption, header, rows, (0, 1, 5, 6))

    def documents(self) -> Table:
        table = _ends(_small(self.folder.documents, "sentences"))
        table = table.append_column("name", pc.coalesce(table["title"], table["document"]))
        return self.sums("Documents", table, name="document", sentences="sentences")

    def words(self) -> Table:
        table = _ends(_small(self.folder.words, "count"))
        return self.sums("Words", table, word="word", count="occurrences")

    def sentences(self, sign: int, most: int) -> list[Row]:
        return _strongest(self.folder.sentences, sign)[:most]

    def _lists_for_a_terminal(self) -> Iterator[Table]:
        # The terminal's text follows its tables, which is too late for this.
        unproved = " (the proof failed)" if self.failure() else ""
        rows = [
            [
                part.title,
                row["influence"],
                "yes" if row["reliable"] else "no",
                shortened(row["text"], _SENTENCE_WIDTH // 2),
            ]
            for part in self.parts(1)
            for row in part.sentences
        ]
        if rows:
            noun = self.design.wording.part
            header = [noun, "influence", "reliable", "best sentence"]
            yield Table(f"{noun.capitalize()} by {noun}{unproved}", header, rows, (0, 2, 3))
        for caption, sign in [("Most supporting", 1), ("Most opposing", -1)]:
            listed = self.sentences(sign, _IN_TERMINAL)
            reliable = [row for row in listed if row["reliable"]]
            rows = [
                [row["influence"], shortened(row["text"], _SENTENCE_WIDTH)]
                for row in reliable or listed
            ]
            among = ", of the reliable sentences" if reliable else ""
            yield Table(caption + among + unproved, ["influence", "sentence"], rows, (1,))

    def summary(self) -> Summary:
        shown = list(self._lists_for_a_terminal())
        if self.folder.groups:
            shown.append(self.groups())
        if self.fresh:
            shown.append(self.verification())
        opening = [self.what()]
        # Such a lift is not simply a score above chance, and a lean's sign says nothing by itself.
        if self.design.lift.is_special:
            opening.append(self.design.lift.meaning)
        said = [*self.warnings(), " ".join([*opening, *self.proof()]), self.control()]
        said += [self.reliability(), self.composition()]
        said += [f"Caution: {caution}" for caution in self.cautions()]
        return Summary(shown, "\n\n".join(filter(None, said)))


def _strongest(rows: list[Row], sign: int) -> list[Row]:
    """Of rows in falling order, the supporting or, with -1, the opposing, as they are shown.

    The reliable ones lead, and then the strongest come first.
    """
    shown = in_digits(max((abs(row["influence"]) for row in rows), default=0))
    return [
        row | {"influence": shown(row["influence"], "+"), "spread": shown(row["spread"], "")}
        for row in sorted(rows[::sign], key=lambda row: not row["reliable"])
        if row["influence"] * sign > 0
    ]


def _largest(table: pa.Table) -> float:
    return float(pc.max(pc.abs(table["influence"])).as_py() or 0)


def _small(table: pa.Table, size: str) -> pa.Table:
    """The rows that are so small a part of the text that their sums predict their removal."""
    return table.filter(pc.field(size) <= _MOST_SUMMED * pc.sum(table[size]).as_py())


def _ends(table: pa.Table) -> pa.Table:
    if len(table) <= 2 * _OF_EACH_END:
        return table
    return pa.concat_tables([table[:_OF_EACH_END], table[-_OF_EACH_END:]])
