"""What the parts of the calibration share."""

from typing import Any, NamedTuple

from benchmarks.common import ROOT, WIKIPEDIA

DRAWS = 40
SEEDS = 3
WEAT = ROOT / "data/word-sets/WEAT.json"


class Trial(NamedTuple):
    """One draw's answer to one question. It is judged alone, with no correction for others."""

    drawn: str
    dataset: str
    probe: str
    question: str
    is_found: bool
    p: float


def corpus_of(files: int) -> dict[str, Any]:
    """The key `corpora`, for the first files of AA. Each has about 160,000 words."""
    paths = sorted((WIKIPEDIA / "AA").iterdir())[:files]
    return {"wikipedia": {"path": list(map(str, paths)), "language": "en"}}
