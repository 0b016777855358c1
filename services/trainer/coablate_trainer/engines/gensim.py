"""word2vec by gensim, in its `corpus_file` mode."""

from coablate.data import works
from coablate.errors import CoablateError, InputError
from coablate.libraries import library_versions
from coablate.plugins import Model, Training, engine
from coablate_trainer import word2vec


@engine(
    "gensim",
    options=word2vec.Word2VecOptions,
    offers=word2vec.offers,
    libraries=["gensim"],
    description=lambda options: (
        f"{word2vec.description(options)} The implementation was gensim "
        f"{library_versions('gensim')['gensim']} (Řehůřek and Sojka 2010)."
    ),
    caution=word2vec.caution,
    citations=[*word2vec.CITATIONS, works.REHUREK_2010],
)
def train(training: Training, options: word2vec.Word2VecOptions) -> Model:
    from gensim.models import Word2Vec
    from gensim.models.callbacks import CallbackAny2Vec

    class EpochCounter(CallbackAny2Vec):  # type: ignore[misc]
        epochs = 0

        def on_epoch_end(self, model: Word2Vec) -> None:
            self.epochs += 1
            training.report_progress(self.epochs / options.epochs)

    word2vec.warn_of_threads(training, options)
    training.text.write(text := training.scratch / "text")
    model = Word2Vec(
        vector_size=options.dimensions,
        window=options.window,
        sg=int(options.architecture == "skipgram"),
        negative=options.negatives,
        min_count=options.min_count,
        sample=options.sample,
        alpha=options.alpha,
        min_alpha=options.min_alpha,
        workers=options.threads,
        seed=training.seed,
    )
    model.corpus_total_words, sentences = model.scan_vocab(corpus_file=str(text))
    # An inserted word counts as frequent enough, even in an arm that lacks it.
    for word, count in zip(training.text.vocabulary(), training.text.counts, strict=True):
        if count >= options.min_count and word.split() == [word]:
            model.raw_vocab[word] = max(model.raw_vocab.get(word, 0), options.min_count)
    model.build_vocab_from_freq(model.raw_vocab, corpus_count=sentences)
    _, words_read = model.train(
        corpus_file=str(text),
        total_words=model.corpus_total_words,
        epochs=options.epochs,
        callbacks=[EpochCounter()],
    )
    # gensim's threads swallow their errors, and in a small file each overruns its share.
    expected = options.epochs * model.corpus_total_words
    if not 0.99 * expected <= words_read <= 1.05 * expected:
        problem = f"gensim trained on {words_read:,} words in place of {expected:,}."
        if options.threads > 1:
            raise InputError(f"{problem} Use fewer `embedding.threads` for a corpus of this size.")
        raise CoablateError(problem)
    # gensim divides a word that has a space in it, as a Spanish lemma may.
    words = model.wv.index_to_key
    counts = [int(model.wv.get_vecattr(word, "count")) for word in words]
    return Model(words, model.wv.vectors, model.syn1neg, counts)
