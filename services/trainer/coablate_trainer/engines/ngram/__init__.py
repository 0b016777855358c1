"""An n-gram language model: the baseline that says whether a result needs a neural one."""

from pathlib import Path
from typing import Annotated

from pydantic import Field

from coablate.data import works
from coablate.data.ngrams import NgramModel
from coablate.plugins import LanguageModel, Options, Snapshot, Training, checkpoint_shares, engine
from coablate.plugins.engines import GROWING_BYTES
from coablate_trainer.engines.ngram.kneser_ney import estimate
from coablate_trainer.engines.ngram.text import NgramText

# At the peak of a training.
_BYTES_PER_TOKEN, _BYTES_PER_NGRAM = 60, 30


class NgramOptions(Options):
    order: Annotated[int, Field(ge=1, le=6)] = 3
    keep_capitals: bool = False


def _description(options: NgramOptions) -> str:
    case = "with their capitals" if options.keep_capitals else "in lower case"
    return (
        f"Each model was an n-gram model of order {options.order}, with interpolated modified "
        "Kneser-Ney smoothing (Chen and Goodman 1999). It saw each sentence alone. Its tokens were "
        f"the words, {case}, and the punctuation marks. The arms of a seed shared the vocabulary "
        "of the whole corpus."
    )


@engine(
    "ngram",
    options=NgramOptions,
    offers=("sentences", "repeatable", "checkpoints"),
    description=_description,
    citations=[works.CHEN_1999],
)
def ngram(job: Training, options: NgramOptions) -> LanguageModel:
    text = NgramText(job.text, options.keep_capitals)

    def train(share: float, folder: Path) -> NgramModel:
        levels = estimate(text.beginning(share), len(text.tokens), options.order)
        model = NgramModel(text.tokens, options.keep_capitals, levels)
        folder.mkdir(exist_ok=True)
        model.save(folder)
        return model

    earlier = []
    for number, share in enumerate(checkpoint_shares(job.checkpoints)[:-1], 1):
        job.report_progress(share / 2)
        earlier.append(Snapshot(round(share * job.text.shared_size), job.scratch / str(number)))
        train(share, earlier[-1].folder)
    finished = train(1, job.scratch)
    ngrams = sum(len(level.keys) for level in finished.levels)
    job.statistics.update(vocabulary=len(text.tokens), tokens=text.size, ngrams=ngrams)
    job.statistics[GROWING_BYTES] = _BYTES_PER_TOKEN * text.size + _BYTES_PER_NGRAM * ngrams
    return LanguageModel(job.scratch, earlier, job.text.shared_size)
