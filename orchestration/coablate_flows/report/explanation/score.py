"""How an explanation's score is named, and how its numbers are written."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from statistics import fmean

from coablate_flows.results.explanation import ExplanationFolder, ExplanationRecord


def in_digits(largest: float, digits: int = 3) -> Callable[[float | None, str], str]:
    """Formats a column's numbers with as many decimals as give its largest so many digits."""
    decimals = max(digits - 1 - math.floor(math.log10(largest or 1)), 0)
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
