"""The window rule."""

from pydantic import PositiveInt

from coablate.plugins import Hit, Options, rule


class WindowOptions(Options):
    # The greatest distance. Neighbours are 1 apart.
    window: PositiveInt = 10
    # Count the words that are trained on, and not tokens with punctuation.
    count_words: bool = True


def _description(options: WindowOptions) -> str:
    unit = "word" if options.count_words else "token"
    if options.window > 1:
        unit += "s"
    return f"The concept and its trait are at most {options.window} {unit} apart."


def _caution(options: WindowOptions) -> str:
    caution = (
        "word2vec drops rare and subsampled words before it forms windows, so a pair that the "
        "window rule spares can still meet."
    )
    if not options.count_words:
        caution += (
            " The window rule counts punctuation here, which word2vec does not see. The residual "
            "counts the sentences that it spares for that reason alone."
        )
    return caution


def _within_words(hit: Hit, options: WindowOptions) -> bool:
    return hit.distance <= options.window


@rule(
    "window",
    options=WindowOptions,
    description=_description,
    caution=_caution,
    residual=_within_words,
    reach=lambda options: options.window,
)
def window(hit: Hit, options: WindowOptions) -> bool:
    return (hit.distance if options.count_words else hit.token_distance) <= options.window
