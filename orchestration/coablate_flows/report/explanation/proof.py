"""What the retrainings of an explanation showed, in sentences and tables."""

from collections import defaultdict
from functools import cached_property

from coablate.data.text_table import Table
from coablate_flows.report.explanation.score import WHOLE, AboutScore
from coablate_flows.report.links import Link
from coablate_flows.report.prose import counted
from coablate_flows.results.explanation import BOTTOM, BY_KIND, DECOY, DIRECT, RANDOM, REAL, TOP
from coablate_flows.results.rows import Row

_SELECTION_NAMES = {TOP: "most supporting", BOTTOM: "most opposing", RANDOM: "random"}
# A retraining that falls by less than this share of what was predicted fails the proof.
_LEAST_CONFIRMED = 0.5


class ProofWording(AboutScore):
    def selection_name(self, selection: str) -> str:
        if selection == DIRECT:
            return next(iter(next(iter(self.design.top_kinds.values()))))
        return _SELECTION_NAMES[selection]

    @cached_property
    def fresh(self) -> dict[tuple[str, int], Row]:
        return {(c["selection"], c["sentences"]): c for c in self.folder.checks if c["fresh_seed"]}

    @cached_property
    def ranked(self) -> dict[tuple[str, int], Row]:
        """As `fresh`, under a seed that helped to rank the sentences."""
        return {
            (c["selection"], c["sentences"]): c for c in self.folder.checks if not c["fresh_seed"]
        }

    @property
    def main_check(self) -> Row | None:
        """The top sentences at the size at which the others were removed."""
        return self.fresh.get((TOP, self.design.main_size))

    @cached_property
    def listed_sets(self) -> dict[tuple[str, int], list[int]]:
        """By selection and size, the ids of each removed set that the page has all of."""
        falling = [row for row in self.folder.listed if not row["part"]]
        ends = {
            TOP: [row["id"] for row in falling if row["expected"] > 0],
            BOTTOM: [row["id"] for row in reversed(falling) if row["expected"] < 0],
        }
        return {
            (selection, size): ends[selection][:size]
            for selection, size in self.fresh
            if size <= len(ends.get(selection, ()))
        }

    def set_name(self, selection: str, size: int) -> str:
        return f"the {size:,} {self.selection_name(selection)}"

    def _size(self, selection: str, size: int) -> str:
        if (selection, size) not in self.listed_sets:
            return f"{size:,}"
        return Link(f"{size:,}", sentences=WHOLE, proof=self.set_name(selection, size))

    def sentences(self) -> list[str]:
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

    def failure(self) -> str:
        """Why the proof failed, if it did. It comes before any list."""
        if not (top := self.main_check):
            return ""
        size, least = top["sentences"], _LEAST_CONFIRMED * top["predicted"]
        start = "The proof failed, so do not take the lists for evidence. Under a fresh seed, "
        at_random, ranked = self.fresh.get((RANDOM, size)), self.ranked.get((TOP, size))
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

    def control(self) -> str:
        """The proof beside that of a meaningless score."""
        if not self.folder.checks:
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
        if len(self.design.seeds) > 1:
            start += (
                " For this comparison, one seed alone ranked the sentences, so its figures differ "
                "from those above."
            )
        return (
            f"{start} Without its own top sentences, the decoy went {decoy}, and the real "
            f"{self.noun}, treated alike, {real}. A fall alone never shows that a score means "
            "anything."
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

    def table(self) -> Table:
        by_seed = {f"seed {self.design.seeds[0]}": self.ranked, "fresh seed": self.fresh}
        by_seed = {heading: checks for heading, checks in by_seed.items() if checks}
        rows = [
            [
                self.selection_name(check["selection"]),
                self._size(*key),
                self.number(check["predicted"], "+"),
                *(self.number(checks[key]["actual"], "+") for checks in by_seed.values()),
            ]
            for key, check in self.fresh.items()
        ]
        header = ["removed", "sentences", "predicted", *by_seed]
        return Table(f"The fall in the {self.noun}: predicted, and after retraining", header, rows)

    def groups(self) -> Table:
        rows = []
        for group in self.folder.groups:
            ends = [
                self.number(end, "+")
                for end in (group["ci_low"], group["ci_high"])
                if end is not None
            ]
            figures = self.number(group["estimate"], "+"), " to ".join(ends)
            name = group["value"]
            if group["by"] == BY_KIND:
                name = Link(name, kind=name)
            label = group["by"], name, f"{group['sentences']:,}"
            rows.append([*label, *figures, group["against"], group["verdict"]])
        header = ["by", "group", "sentences", "fall", "95% interval", "against", "verdict"]
        caption = f"The fall in the {self.noun} when a whole group is left out of the training"
        return Table(caption, header, rows, (0, 1, 5, 6))
