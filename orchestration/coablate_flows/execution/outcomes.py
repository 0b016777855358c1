"""What a request gives, once it has been carried out."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from coablate_flows.inputs.datasets.kinds import Wording
    from coablate_flows.report.summary import Summary


@dataclass(frozen=True)
class FilesWritten:
    # A line that says where the files are.
    message: str
    # The main results, for a terminal.
    summary: "Summary | None" = None


@dataclass(frozen=True)
class ProbeScores:
    rows: list[dict[str, Any]]
    # By probe: how many decimals to show.
    decimals: dict[str, int]
    wording: "Wording"
    # Whether each row names its `paradigm`.
    is_by_paradigm: bool = False
