"""What an explanation found, in sentences for its page and for the terminal."""

from collections.abc import Iterator
from functools import cached_property

from coablate.data.arms import WITH
from coablate_flows.report.explanation.lists import Lists
from coablate_flows.report.explanation.proof import ProofWording
from coablate_flows.report.explanation.score import AboutScore, in_digits
from coablate_flows.results.explanation import LEAST_SEEDS, UNVERIFIED_TOP


class Findings(AboutScore):
    @cached_property
    def proof(self) -> ProofWording:
        return ProofWording(self.folder)

    @cached_property
    def lists(self) -> Lists:
        return Lists(self.folder)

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

    def composition(self) -> str:
        top = self.proof.main_check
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

    def warnings(self) -> list[str]:
        return list(
            filter(None, [self.design.wording.limits, self.warning(), self.proof.failure()])
        )

    def reliability(self) -> str:
        """How many sentences are reliable, or why none is."""
        design, counts = self.design, self.design.reliable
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
        # The later stages' are nearer to the result.
        yield from reversed(self.design.cautions)
