"""A small causal language model, trained so that two arms differ only where their texts do."""

from collections.abc import Sequence

from coablate.data import works
from coablate.plugins import Citation, LanguageModel, SentenceModel, Training, engine
from coablate.plugins.engines import Influence
from coablate_trainer.checkpoint import Checkpoint
from coablate_trainer.engines.transformer.sizes import TransformerOptions


def _description(options: TransformerOptions) -> str:
    size = options.resolved
    if options.start:
        model, optimizer = f"continued from the pretrained model {options.start}", "Adam"
    else:
        model = (
            f"was a transformer, trained from scratch, with {size.layers} layers, {size.width} "
            f"dimensions, {size.heads} heads, rotary positions (Su et al. 2024) and up to "
            f"{size.vocabulary:,} byte-level tokens"
        )
        optimizer = "Muon (Jordan et al. 2024), and Adam for the embeddings and the head,"
    epochs = f"{options.epochs} epochs" if options.epochs > 1 else f"{options.epochs} epoch"
    batch = f"about {size.batch_tokens:,} tokens"
    if options.batch:
        batch = f"{options.batch} sentences"
    return (
        f"Each model {model}. It saw each sentence alone, for {epochs}, in batches of {batch}, "
        f"with {optimizer} at a peak learning rate of {size.learning_rate:g} and a dropout of "
        f"{options.dropout:g}. The arms of a seed shared their tokeniser, starting weights, order "
        "and number of steps."
    )


def _citations(options: TransformerOptions) -> list[Citation]:
    cited = [works.KINGMA_2015, works.VASWANI_2017, works.WOLF_2020]
    if not options.start:
        cited += [works.JORDAN_2024, works.SU_2024]
    return cited


def _offers(options: TransformerOptions) -> list[str]:
    offers = ["sentences", "checkpoints", "start", "gpu"]
    # A pretrained model has another optimiser. Under dropout, a removal changes its batch's draws.
    if not (options.start or options.dropout):
        offers.append("reweighting")
    return offers


def _influences(
    job: Training, scores: Sequence[SentenceModel], options: TransformerOptions
) -> list[Influence]:
    from coablate_trainer.engines.transformer.influence import differentiate

    return differentiate(job, scores, options, Checkpoint.of(job))


@engine(
    "transformer",
    version=3,
    options=TransformerOptions,
    offers=_offers,
    influences=_influences,
    libraries=["torch", "transformers", "tokenizers"],
    description=_description,
    citations=_citations,
)
def transformer(job: Training, options: TransformerOptions) -> LanguageModel:
    # torch is an extra, and takes seconds to import.
    from coablate_trainer.engines.transformer.training import train

    return train(job, options, Checkpoint.of(job))
