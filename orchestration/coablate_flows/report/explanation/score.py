"""How an explanation's score is named, and how its numbers are written."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from statistics import fmean

from coablate_flows.results.explanation import ExplanationFolder, ExplanationRecord

# In an address, the name of the asked score's list of sentences.
WHOLE = "all"


def decimals_for(largest: float) -> int:
    """As many as give a column's largest number three digits."""
    return max(2 - math.floor(math.log10(largest or 1)), 0)


def in_digits(largest: float) -> Callable[[float | None, str], str]:
    """Formats a column's numbers. The function takes a number, and `+` if it is to have a sign."""
    decimals = decimals_for(largest)
    return lambda value, sign: "" if value is None else f"{value:{sign}z.{decimals}f}"


@dataclass(frozen=True)
class AboutScore:
    """What every part of the page knows of the explained score."""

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

    def number(self, value: float, sign: str = "") -> str:
        """As precisely as the lift."""
        return in_digits(abs(self.lift))(value, sign)
