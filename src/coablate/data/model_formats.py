"""The formats of a language model's folder. Each is known by the names of its files."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import filter as matching
from pathlib import Path
from typing import BinaryIO

from coablate.data import ngrams
from coablate.data.arpa import write_arpa

# Train stores each file of the finished model as `model/NAME`.
FINISHED = "model"
MAX_CHECKPOINTS = 50


@dataclass(frozen=True, eq=False)
class ModelFormat:
    # The folder has a file for each of these patterns.
    patterns: Sequence[str]
    # A new version of one of these scores its sentences anew.
    libraries: Sequence[str] = ()
    # By name, the files that `export model` adds for other programs, from the folder.
    conversions: Mapping[str, Callable[[Path, BinaryIO], None]] = field(default_factory=dict)

    def fits(self, names: Collection[str]) -> bool:
        return all(matching(names, pattern) for pattern in self.patterns)


TRANSFORMERS = ModelFormat(
    ("config.json", "*.safetensors"), ("torch", "transformers", "tokenizers")
)
NGRAMS = ModelFormat(ngrams.FILES, conversions={"model.arpa": write_arpa})


def format_of(names: Collection[str]) -> ModelFormat:
    """Files of no known format go to `transformers`, whose errors say what they lack."""
    return next((known for known in (NGRAMS, TRANSFORMERS) if known.fits(names)), TRANSFORMERS)


def checkpoint_name(number: int) -> str:
    """In Train's result, it names a checkpoint's folder, and the count of the words it has seen."""
    return f"checkpoint/{number}"


def scores_file(number: int) -> str:
    """In the result of ScoreSentences, the scores of the table of that index, from 0."""
    return f"scores/{number}" if number else "scores"
