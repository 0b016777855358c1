"""A small causal language model, trained so that two arms differ only where their texts do."""

from coablate.plugins import LanguageModel, Training, engine
from coablate_trainer.checkpoint import Checkpoint
from coablate_trainer.engines.transformer.sizes import TransformerOptions


def _description(options: TransformerOptions) -> str:
    size = options.resolved
    epochs = f"{options.epochs} epochs" if options.epochs > 1 else f"{options.epochs} epoch"
    return (
        "Each model was a transformer like GPT-2 (Radford et al. 2019), trained from scratch, with "
        f"{size.layers} layers, "
        f"{size.width} dimensions, {size.heads} heads and up to {size.vocabulary:,} byte-level "
        f"tokens. It saw each sentence alone, for {epochs}, in batches of {size.batch} "
        "sentences, with AdamW at a peak learning rate of "
        f"{size.learning_rate:g} and a dropout of {options.dropout:g}. The arms of a seed shared "
        "their tokeniser, starting weights, order and number of steps."
    )


@engine(
    "transformer",
    options=TransformerOptions,
    offers=("sentences",),
    libraries=["torch", "transformers", "tokenizers"],
    description=_description,
    citations=[
        "Radford, A., Wu, J., Child, R., Luan, D., Amodei, D. and Sutskever, I. 2019. Language "
        "models are unsupervised multitask learners.",
        "Wolf, T. et al. 2020. Transformers: state-of-the-art natural language processing. EMNLP "
        "System Demonstrations.",
    ],
)
def transformer(job: Training, options: TransformerOptions) -> LanguageModel:
    # torch is an extra, and takes seconds to import.
    from coablate_trainer.engines.transformer.training import train

    train(job, options, Checkpoint.of(job))
    return LanguageModel(job.scratch)
