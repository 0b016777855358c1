"""Works out what counts as a mention of a concept or a trait.

An English or Spanish term is never tagged: alone it can come back as a verb (`lanza`, `leaves`).
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache

from coablate.data.spellings import spellings_of
from coablate.data.text import normalize
from coablate.nlp.inflections import english_plurals, spanish_feminines, spanish_plurals
from coablate.nlp.words import word_form
from coablate.v1.text_pb2 import Alias, Pair, Term, TermPair, TermToken
from coablate_lemmatizer.annotate import Annotator


def pair_analyzer(annotator: Annotator, names: Iterable[Term]) -> Callable[[Pair], TermPair]:
    """A function that analyses a pair's terms.

    `names` are the terms that have aliases, capitals or a part of speech.
    """
    analyzer = TermAnalyzer(annotator) if annotator.language.is_built_in else None
    named = {name.text: name for name in names}

    def spelling(given: Term | Alias, may_be_adjective: bool) -> Alias:
        text = normalize(given.text.lower())
        if given.capitals != given.capitals.lower():
            # A name has no other forms: `Wales` is not the plural of `Wale`.
            tokens = [TermToken(keys=[word], lemma=word) for word in _words(annotator, text)]
        elif analyzer:
            tokens = [analyzer.token(word, may_be_adjective) for word in _words(annotator, text)]
        else:
            tokens = _tagged_tokens(annotator, text)
        return Alias(text=text, tokens=tokens, capitals=given.capitals)

    @cache
    def term(text: str, is_trait: bool) -> Term:
        name = named.get(text) or Term(text=text)
        may_be_adjective = name.part_of_speech == "ADJ" if name.part_of_speech else is_trait
        main, *aliases = (spelling(written, may_be_adjective) for written in spellings_of(name))
        return Term(
            text=text,
            tokens=main.tokens,
            aliases=aliases,
            capitals=name.capitals,
            part_of_speech=name.part_of_speech,
            word=name.word,
        )

    return lambda pair: TermPair(concept=term(pair.concept, False), trait=term(pair.trait, True))


def _words(annotator: Annotator, text: str) -> list[str]:
    tokens = annotator.nlp.make_doc(word_form(text) or text)
    return [token.text.replace(" ", "_") for token in tokens]


def _tagged_tokens(annotator: Annotator, text: str) -> list[TermToken]:
    """A term of a language with no rules here. Nouns and adjectives get the tagger's lemma."""
    tokens = []
    for token in annotator.nlp(word_form(text) or text):
        word = token.text.replace(" ", "_")
        lemma = annotator.lemma(token) if token.pos_ in ("NOUN", "ADJ") else word
        tokens.append(TermToken(keys=sorted({word, lemma}), lemma=lemma))
    return tokens


class TermAnalyzer:
    def __init__(self, annotator: Annotator) -> None:
        self._annotator = annotator
        self._spanish = annotator.language.code == "es"
        index = annotator.lemmatizer.lookups.get_table("lemma_index")
        self._nouns = index["noun"]
        self._adjectives = index["adj"]
        self._irregular_singular = {
            plural: singulars[0]
            for plural, singulars in annotator.irregular_nouns.items()
            # WordNet also has `cola` and `opera` as the plurals of `colon` and `opus`.
            if not (plural.endswith("a") and plural in self._nouns)
        }
        self._irregular_plurals = defaultdict[str, set[str]](set)
        self._ambiguous_plurals = defaultdict[str, set[str]](set)
        for plural, singular in self._irregular_singular.items():
            # Whether `leaves` or `lives` is a plural is left to the tagger.
            ambiguous = plural.endswith("s") and plural[:-1] in index["verb"]
            plurals = self._ambiguous_plurals if ambiguous else self._irregular_plurals
            plurals[singular].add(plural)

    def token(self, word: str, may_be_adjective: bool) -> TermToken:
        lemmas, inflections = [], set()
        for lemma in self._singulars(word):
            inflections |= spanish_plurals(lemma) if self._spanish else english_plurals(lemma)
            inflections |= self._irregular_plurals[lemma]
            # A noun's gender forms are other words: `mango` is not `manga`, nor `puerta` `puerto`.
            if self._spanish and may_be_adjective:
                if lemma.endswith("a") and lemma[:-1] + "o" in self._adjectives:
                    lemma = lemma[:-1] + "o"
                    inflections |= spanish_plurals(lemma)
                if lemma in self._adjectives or lemma not in self._nouns:
                    inflections |= spanish_feminines(lemma)
            lemmas.append(lemma)
        keys = {word, *lemmas}
        if len(word) < 3 or not word.isalpha():
            inflections = set()  # `a` has no plural `as`.
        ambiguous = {plural for lemma in lemmas for plural in self._ambiguous_plurals[lemma]}
        return TermToken(
            keys=sorted(keys),
            inflections=sorted(inflections - keys),
            lemma=lemmas[0],
            ambiguous_plurals=sorted(ambiguous - inflections - keys),
        )

    def _singulars(self, word: str) -> list[str]:
        """The word's possible singulars: `axes` is the plural of both `ax` and `axe`."""
        if word in self._irregular_singular:
            regular = word.endswith("s") and not word.endswith("ves") and word[:-1] in self._nouns
            singular = self._irregular_singular[word]
            return [singular, word[:-1]] if regular else [singular]
        if not word.endswith("s") or word.endswith("ss"):
            return [word]
        guesses = [guess for guess in self._guesses(word) if len(guess) > 2]
        # The rules strip any final `s`, also from `bus` and `mes`, so known words decide.
        if known := list(filter(self._is_known, guesses)):
            return known[:1] if self._spanish else known
        if self._is_known(word) or not guesses:
            return [word]
        if self._spanish and word.endswith(("aces", "eces", "ices", "oces", "uces")):
            return [word[:-3] + "z", word[:-1]]
        return [max(guesses, key=len)]

    def _guesses(self, word: str) -> list[str]:
        from spacy.tokens import Doc

        plural = Doc(self._annotator.nlp.vocab, [word], pos=["NOUN"], morphs=["Number=Plur"])[0]
        guesses: list[str] = self._annotator.lemmatizer.lemmatize(plural)
        return [*guesses, word[:-1]] if self._spanish and word.endswith("es") else guesses

    def _is_known(self, word: str) -> bool:
        return word in self._nouns or (self._spanish and word in self._adjectives)
