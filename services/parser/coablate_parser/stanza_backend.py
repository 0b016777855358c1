"""Dependency parsing with Stanza."""

from collections.abc import Sequence
from typing import Any

from coablate.data.analyses import AnalyzedWord
from coablate.errors import SetupError
from coablate.libraries import library_versions
from coablate.nlp.languages import Language
from coablate.nlp.models import find_stanza_files, stanza_folder
from coablate.store.artifacts import digest_of_files
from coablate_parser.edges import Edge


class StanzaBackend:
    keeps_tokens = False

    def __init__(self, language: Language) -> None:
        installed = {file.parent.name for file in find_stanza_files(language)}
        library_versions("stanza")
        import stanza

        # English contractions are only cut in two, but `al` becomes `a` and `el`.
        self.keeps_letters = language.code == "en" or "mwt" not in installed
        processors = ["tokenize", *installed & {"mwt"}, "pos", "lemma", "depparse"]
        try:
            # It tokenises for itself, because given tokens would skip the expansion of `del`.
            self._pipeline = stanza.Pipeline(
                language.stanza_code,
                dir=str(stanza_folder()),
                processors=",".join(processors),
                tokenize_no_ssplit=True,
                # Otherwise it goes to the network even when the models are here.
                download_method=None,
                use_gpu=False,
                logging_level="ERROR",
            )
        except (OSError, ValueError) as error:
            raise SetupError(
                f"Stanza's models in {stanza_folder()} are incomplete ({error}). "
                f"Run `coablate setup --language {language.code} --stanza`."
            ) from None

    def parse(self, text: str, tokens: Sequence[str], starts: Sequence[int]) -> list[Edge]:
        return align(self._pipeline(text), tokens, starts)

    def analyze(
        self, text: str, tokens: Sequence[str], starts: Sequence[int]
    ) -> list[AnalyzedWord]:
        words: list[AnalyzedWord] = []
        for sentence in self._pipeline(text).sentences:
            before = len(words) - 1
            for w in sentence.words:
                fields = (value or "" for value in (w.lemma, w.upos, w.xpos, w.feats, w.deprel))
                words.append(AnalyzedWord(*_span(w), before + (w.head or w.id), w.text, *fields))
        return words


def _span(word: Any) -> tuple[int, int]:
    # The words of an expanded token (`del`) may have no offsets of their own.
    placed = word.parent if word.start_char is None else word
    return placed.start_char, placed.end_char


def align(document: Any, tokens: Sequence[str], starts: Sequence[int]) -> list[Edge]:
    """Carry Stanza's edges over to our tokens, by the characters that they share."""
    spans = [(start, start + len(token)) for start, token in zip(starts, tokens, strict=True)]

    def ours(word: Any) -> list[int]:
        first, last = _span(word)
        return [index for index, (start, end) in enumerate(spans) if start < last and first < end]

    edges: list[Edge] = []
    for sentence in document.sentences:
        covered = [ours(word) for word in sentence.words]
        for word, dependents in zip(sentence.words, covered, strict=True):
            heads = covered[word.head - 1] if word.head else []
            edges += [Edge(h, d, word.deprel) for h in heads for d in dependents if h != d]
    return list(dict.fromkeys(edges))


def stanza_versions(language: Language) -> dict[str, str]:
    """The libraries' versions, and a digest of the models, which have no version."""
    models = digest_of_files(find_stanza_files(language))
    return {**library_versions("stanza", "torch"), f"stanza-{language.code}": models}
