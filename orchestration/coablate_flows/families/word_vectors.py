"""Word vectors: the trainer stores the rows that the probes need, and those read them directly."""

from collections.abc import Mapping
from typing import ClassVar

from coablate.data.arms import WITH
from coablate.data.decoys import decoy_words
from coablate.data.text import is_plain_word
from coablate.errors import require
from coablate.plugins.families import model_family
from coablate.v1.evaluator_pb2 import MeasureLearningRequest, Model
from coablate.v1.jobs_pb2 import Artifact
from coablate.v1.trainer_pb2 import EncodedCorpus, Keep
from coablate_flows.design.experiment import Condition, ModelRef
from coablate_flows.design.steps import Scale, StepRunner, Steps
from coablate_flows.design.texts import DistinctText
from coablate_flows.families.base import Assignment, ModelFamily, ModelSize, Readings
from coablate_flows.results.design import FamilyWording

# Of a vocabulary, the share that WordNet has as nouns, and the most that it has.
_NOUN_SHARE, _NOUNS = 0.3, 45_000
# A training process holds the word's string, its count and its place in some tables.
_BYTES_PER_ENTRY = 400


@model_family("word-vectors")
def word_vectors() -> ModelFamily:
    """Models that give each frequent word a vector."""
    return WordVectors()


class WordVectors(ModelFamily):
    wording: ClassVar[FamilyWording] = FamilyWording(
        models="Word embeddings",
        mend="Use more text, or raise `embedding.epochs`. The default training of the protocol "
        "`controlled` is made to learn from a small corpus.",
        at_zero="At 0 the text is unchanged, but the inserted words are in the model's vocabulary. "
        "A word that the corpus lacks then keeps its random starting vector, so its score there is "
        "noise, which blurs its gains. It has no vector unless it is inserted, so the three "
        "questions and the removals leave it out.",
        inserted_words="The inserted words had vectors whatever their counts, even with no copy.",
        aliases="A term that the dataset gave aliases, exact capitals or a part of speech was "
        "matched accordingly, and all its spellings were trained as one word of its own in every "
        "arm.",
    )
    blind_replacement: ClassVar[str] = "random"
    joins_terms: ClassVar[bool] = True
    # Enough that setting a model up and saving it count for little, as on a large corpus.
    trial_epochs: ClassVar[int] = 20
    trial_words: ClassVar[int] = 400_000
    explainer: ClassVar[str] = "word-vectors"
    to_explain: ClassVar[str] = "Use `embedding: {engine: paired, threads: 1}`."

    def check_export(self, what: str) -> None:
        require(what != "model", "The study trains no language model. Use `export vectors`.")

    def least_count(self, min_count: int) -> int:
        return min_count

    def keep(self, work: Assignment, text: DistinctText, condition: Condition, nouns: str) -> Keep:
        treatment, words_of = condition.treatment, work.words[text.corpus]
        if not text.overlay or treatment.target is None:
            # It keeps every plain word, so that it also serves datasets that are added later.
            terms = {word for words in words_of.values() for word in words.values()}
            return Keep(plain_words=True, words=sorted(w for w in terms if not is_plain_word(w)))
        words = set(words_of[treatment.dataset].values())
        if condition.meets_decoys:
            words |= decoy_words(work.decoys[treatment.group])
        return Keep(words=sorted(words), word_list=nouns)

    def read(
        self, runner: StepRunner, work: Assignment, trained: Mapping[ModelRef, Artifact]
    ) -> Readings:
        models = {
            ref: Model(vectors=done.files["vectors"], contexts=done.files["contexts"])
            for ref, done in trained.items()
        }
        full_texts = [ref for ref in models if ref.condition.arm == WITH]
        requests = {}
        # A corpus that can score no dataset has no model.
        for corpus in dict.fromkeys(ref.condition.treatment.corpus for ref in full_texts):
            # The unedited text's model is asked, unless an insertion's own `with` is all there is.
            asked = min(
                (ref for ref in full_texts if ref.condition.treatment.corpus == corpus),
                key=lambda ref: (ref.seed, ref.condition.treatment.has_own_with),
            )
            requests[corpus,] = learning_request(models[asked], work.encoded[corpus][asked.seed])
        done = runner.run_stage("learning", requests)
        return Readings(models, learning={corpus: found for (corpus,), found in done.items()})

    def reading_steps(self, models: int, datasets: int) -> list[Steps]:
        return [Steps("learning", 1, Scale.NOTHING)]

    def training_bytes(self, size: ModelSize, trial: Artifact, disk: float) -> tuple[float, float]:
        """The disk is a mean, since the `with` model keeps both matrices for every plain word."""
        new_words = max(size.vocabulary - trial.counts["vocabulary"], 0)
        memory = new_words * (8 * size.dimensions + _BYTES_PER_ENTRY)
        rows = 0.0
        if size.keeps_all:
            rows = 2 * size.vocabulary
        elif size.keeps_nouns:
            rows = min(_NOUN_SHARE * size.vocabulary, _NOUNS)
        mean_rows = (2 * size.vocabulary + size.edited_arms * rows) / (1 + size.edited_arms)
        return memory, mean_rows * size.dimensions * 4


def learning_request(model: Model, text: EncodedCorpus) -> MeasureLearningRequest:
    """Asks whether a model has learnt anything of its text."""
    return MeasureLearningRequest(
        vectors=model.vectors, vocabulary=text.vocabulary, reserve=text.reserve
    )
