"""A kind of edit, for `edits: {scrambled: {shuffle: "yellow|green"}}`."""

import random
import re

from coablate.plugins import CorpusSentence, Options, rewriting_edit


class Matching(Options):
    # A regular expression.
    shuffle: re.Pattern[str]


@rewriting_edit("shuffle", options=Matching)
def shuffle(sentence: CorpusSentence, options: Matching) -> str:
    """The words of each sentence that matched were put in a random order."""
    if not options.shuffle.search(sentence.text):
        return sentence.text
    words = sentence.text.split()
    # Seeded by the sentence, so that every run makes the same text and finds it in the store.
    random.Random(sentence.id).shuffle(words)
    return " ".join(words)
