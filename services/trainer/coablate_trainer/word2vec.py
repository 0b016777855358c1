"""The options of word2vec and their wording in the report, which both built-in engines share."""

from decimal import Decimal
from typing import Annotated, Literal

from pydantic import Field

from coablate.data import works
from coablate.plugins import Options, Training

_Count = Annotated[int, Field(gt=0, lt=2**31)]
_Share = Annotated[float, Field(ge=0, lt=1)]

# The architectures, and negative sampling.
CITATIONS = (works.MIKOLOV_2013A, works.MIKOLOV_2013B)


class Word2VecOptions(Options):
    """The settings of word2vec with negative sampling. trainer.proto explains each."""

    architecture: Literal["cbow", "skipgram"] = "cbow"
    # Memory grows with the dimensions, negatives and threads, so they have tighter limits.
    dimensions: Annotated[int, Field(gt=0, le=10_000)] = 300
    window: _Count = 10
    epochs: _Count = 5
    negatives: Annotated[int, Field(gt=0, le=1000)] = 5
    min_count: _Count = 5
    sample: _Share = 1e-3
    alpha: Annotated[float, Field(gt=0, lt=1)] = 0.025
    min_alpha: _Share = 0.0001
    threads: Annotated[int, Field(gt=0, le=256)] = 1


def offers(options: Word2VecOptions) -> list[str]:
    if options.threads == 1:
        return ["vectors", "contexts", "repeatable"]
    return ["vectors", "contexts"]


def description(options: Word2VecOptions) -> str:
    def counted(number: int, noun: str) -> str:
        return f"{number:,} {noun}s" if number > 1 else f"{number:,} {noun}"

    subsampling = f"subsampling at {_plain(options.sample)}" if options.sample else "no subsampling"
    return (
        "Each model was word2vec with negative sampling (Mikolov et al. 2013), trained as "
        f"{'CBOW' if options.architecture == 'cbow' else 'skip-gram'} with "
        f"{counted(options.dimensions, 'dimension')} for {counted(options.epochs, 'epoch')} on "
        f"{counted(options.threads, 'thread')}. It had a window of {options.window}, "
        f"{counted(options.negatives, 'negative')}, a minimum count of {options.min_count} and "
        f"{subsampling}, and its learning rate fell from {options.alpha:g} to "
        f"{_plain(options.min_alpha)}."
    )


def _plain(number: float) -> str:
    """A number without an exponent: 0.00003, and not 3e-05."""
    return f"{Decimal(repr(number)).normalize():f}"


def caution(options: Word2VecOptions) -> str:
    if options.threads == 1:
        return ""
    return "With several threads the arms also differ by chance, and a rerun gives other numbers."


def warn_of_threads(training: Training, options: Word2VecOptions) -> None:
    if options.threads > 1:
        training.notices.append(
            "with several threads a model is not repeatable, and the arms differ by chance as "
            "well, which widens every interval"
        )
