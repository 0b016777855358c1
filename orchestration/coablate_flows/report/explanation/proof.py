"""What the retrainings of an explanation showed, in sentences and tables."""

from collections import defaultdict
from functools import cached_property

from coablate.data.text_table import Table
from coablate_flows.report.explanation.score import AboutScore
from coablate_flows.report.prose import counted
from coablate_flows.results.explanation import BOTTOM, DECOY, DIRECT, RANDOM, REAL, TOP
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

    def table(self) -> Table:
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
