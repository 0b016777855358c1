"""Matches a pattern's entries. spaCy tests single words, and RE2 searches whole sentences."""

import signal
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate, pairwise
from typing import Any, NoReturn

import pyarrow as pa
import pyarrow.compute as pc

from coablate.data.analyses import AnalyzedWord
from coablate.errors import InputError
from coablate.nlp.languages import Language
from coablate.nlp.models import find_spacy_model
from coablate.nlp.spacy_pipeline import import_spacy
from coablate_parser.patterns.parts import NamedMatch, Span, sequence_matches, tree_matches
from coablate_parser.patterns.reading import PatternEntry, as_matched, straight
from coablate_parser.patterns.sequences import longest_matches
from coablate_parser.patterns.trees import Tree, matched_words

# No corpus has it.
_MARK = "\0"
# Of the processor. A sentence's tests take under a thousandth of a second.
_SECONDS_FOR_A_SENTENCE = 2


class Matchers:
    def __init__(self, entries: Sequence[PatternEntry], language: Language) -> None:
        spacy = import_spacy()
        code = spacy.util.get_model_meta(find_spacy_model(language))["lang"]
        self._vocab = spacy.vocab.create_vocab(code, spacy.util.get_lang_class(code).Defaults)
        self._doc, self._parts = spacy.tokens.Doc, spacy.parts_of_speech.IDS
        self._entries = entries
        self._tests = spacy.matcher.Matcher(self._vocab, validate=True)
        # For each entry, the key under which each of its words is tested.
        self._keys = [[self._add(entry, token) for token in entry.tokens] for entry in entries]

    def _add(self, entry: PatternEntry, token: dict[str, Any]) -> int:
        key: int = self._vocab.strings.add(repr(token))
        try:
            if key not in self._tests:
                self._tests.add(key, [[_with_labels_in_any_case(token)]])
        except Exception as error:  # It lets a bad REGEX's own error through.
            said = " ".join(str(error).split())[:400].rstrip(".")
            raise InputError(f"{entry.field} is no pattern that spaCy takes: {said}.") from None
        return key

    def spans(self, text: str, words: Sequence[AnalyzedWord]) -> Iterator[Span]:
        tree = Tree([word.head for word in words])
        for entry, fitting in self._fitting(text, words):
            if entry.links is None:
                for first, end in longest_matches(entry.repeats, _as_bits(fitting), len(words)):
                    yield words[first].start, words[end - 1].end
            else:
                for index in matched_words(entry.links, fitting, tree):
                    yield words[index].start, words[index].end

    def named_matches(
        self, text: str, words: Sequence[AnalyzedWord], wanted: Sequence[str]
    ) -> Iterator[NamedMatch]:
        """Each match by itself, with the places of the wanted parts."""
        for entry, fitting in self._fitting(text, words):
            if entry.links is None:
                yield from sequence_matches(entry, _as_bits(fitting), wanted, text, words)
            else:
                yield from tree_matches(entry, fitting, wanted, text, words)

    def _fitting(
        self, text: str, words: Sequence[AnalyzedWord]
    ) -> Iterator[tuple[PatternEntry, list[set[int]]]]:
        """Each entry, with the words that pass the tests of each of its own."""
        passing = defaultdict(set)
        doc = self._as_doc(text, words)
        with self._in_time(text):
            for key, index, _ in self._tests(doc):
                passing[key].add(index)
        for entry, keys in zip(self._entries, self._keys, strict=True):
            yield entry, [passing[key] for key in keys]

    @contextmanager
    def _in_time(self, text: str) -> Iterator[None]:
        """Limit the time of a match.

        A REGEX is Python's, whose time can double with each letter of a word.
        """

        def refuse(signum: int, frame: object) -> NoReturn:
            raise InputError(
                f"A REGEX of the pattern takes too long on {text[:80]!r}. A repeat inside a "
                r"repeat, as in (\w+)+, can take years on a long word. Write it as one repeat, or "
                "use `regex`."
            )

        before = signal.signal(signal.SIGVTALRM, refuse)
        signal.setitimer(signal.ITIMER_VIRTUAL, _SECONDS_FOR_A_SENTENCE)
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
            signal.signal(signal.SIGVTALRM, before)

    def _as_doc(self, text: str, words: Sequence[AnalyzedWord]) -> Any:
        forms = [straight(word.form) for word in words]
        spaces = [text[word.end : word.end + 1] == " " for word in words]
        if not any(word.lemma for word in words):
            return self._doc(self._vocab, forms, spaces)
        # spaCy would refuse a sentence in which no word has a value that the pattern reads.
        return self._doc(
            self._vocab,
            forms,
            spaces,
            lemmas=[straight(word.lemma or word.form).lower() for word in words],
            pos=[word.part if word.part and word.part in self._parts else "X" for word in words],
            tags=[word.tag or "_" for word in words],
            morphs=[word.features or "_" for word in words],
            heads=[word.head for word in words],
            deps=[word.label or "_" for word in words],
        )


def _as_bits(fitting: Sequence[set[int]]) -> list[int]:
    return [sum(1 << index for index in indexes) for indexes in fitting]


def _with_labels_in_any_case(token: dict[str, Any]) -> dict[str, Any]:
    """A pattern's token with its tags and labels in either letter case.

    The root is `ROOT` to spaCy and `root` to a treebank, whose tags may be in either case.
    """
    token = dict(token)
    for name in token.keys() & {"TAG", "DEP"}:
        tests = token[name] if isinstance(token[name], dict) else {"IN": [token[name]]}
        token[name] = dict(tests)
        for key in tests.keys() & {"IN", "NOT_IN"}:
            if isinstance(tests[key], list):
                labels = list(map(str, tests[key]))
                token[name][key] = [*labels, *map(str.lower, labels), *map(str.upper, labels)]
    for name in token.keys() & {"POS", "TAG", "DEP"}:
        if isinstance(token[name], dict) and "REGEX" in token[name]:
            token[name] = token[name] | {"REGEX": _in_any_case(token[name]["REGEX"])}
    return token


def _in_any_case(expressions: Any) -> Any:
    if isinstance(expressions, dict):
        return {key: _in_any_case(value) for key, value in expressions.items()}
    if isinstance(expressions, list):
        return list(map(_in_any_case, expressions))
    return f"(?i){expressions}"


def regex_spans(sentences: pa.Table, expression: str) -> Iterator[tuple[int, list[Span]]]:
    """Each matching sentence's id, with its matches. RE2 takes time in proportion to the text."""
    expression = as_matched(expression)
    texts = pa.array(map(straight, sentences["text"].to_pylist()), pa.string())
    found = pa.table({"id": sentences["id"], "text": texts})
    found = found.filter(pc.match_substring_regex(texts, expression))
    marked = pc.replace_substring_regex(found["text"], expression, rf"{_MARK}\0{_MARK}")
    for id_, text in zip(found["id"].to_pylist(), marked.to_pylist(), strict=True):
        yield id_, list(pairwise(accumulate(map(len, text.split(_MARK)))))[::2]
