"""word2vec in which two arms draw the same random numbers for the sentences that they share."""

from collections.abc import Sequence

from coablate.plugins import Influence, Model, Training, engine
from coablate_trainer import word2vec
from coablate_trainer.checkpoint import Checkpoint


def _influences(
    job: Training, gradients: Sequence[Model], options: word2vec.Word2VecOptions
) -> list[Influence]:
    from coablate_trainer.engines.paired.influence import differentiate
    from coablate_trainer.engines.paired.training import PairedRun

    run, checkpoint = PairedRun(job.text, options, job.seed), Checkpoint.of(job)
    influences = differentiate(run, gradients, job.scratch, job.report_progress, checkpoint)
    job.statistics["resumed_segments"] = checkpoint.resumed_parts
    return influences


@engine(
    "paired",
    options=word2vec.Word2VecOptions,
    offers=word2vec.offers,
    libraries=["numba"],
    influences=_influences,
    description=lambda options: (
        f"{word2vec.description(options)} We used coablate's paired engine, in which the arms "
        "share their vocabulary, starting vectors and random draws."
    ),
    caution=word2vec.caution,
    citations=word2vec.CITATIONS,
)
def paired(job: Training, options: word2vec.Word2VecOptions) -> Model:
    # Importing numba takes a second, which the server need not spend.
    from coablate_trainer.engines.paired.training import train

    word2vec.warn_of_threads(job, options)
    checkpoint = Checkpoint.of(job)
    model = train(job.text, options, job.seed, job.report_progress, checkpoint)
    job.statistics["resumed_epochs"] = checkpoint.resumed_parts
    return model
