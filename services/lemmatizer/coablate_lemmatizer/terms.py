"""Works out what counts as a mention of a concept or a trait.

A term is never tagged: out of context it can come back as a verb (`lanza`, `leaves`).
"""

from collections import defaultdict

from coablate.v1.text_pb2 import Pair, Term, TermPair, TermToken
from coablate_lemmatizer.annotate import Annotator
from coablate_lemmatizer.inflections import english_plurals, spanish_feminines, spanish_plurals


class TermAnalyzer:
    def __init__(self, annotator: Annotator) -> None:
        self._annotator = annotator
        self._spanish = annotator.language.code == "es"
        index = annotator.lemmatizer.lookups.get_table("lemma_index")
        self._nouns = index["noun"]
        self._adjectives = index["adj"]
        self._irregular_plurals = defaultdict(set)
        for plural, singulars in annotator.irregular_nouns.items():
            # Whether `leaves` or `lives` is a plural is left to the tagger.
            if not (plural.endswith("s") and plural[:-1] in index["verb"]):
                self._irregular_plurals[singulars[0]].add(plural)

    def analyze(self, pair: Pair) -> TermPair:
        return TermPair(
            concept=self._term(pair.concept, may_be_adjective=False),
            trait=self._term(pair.trait, may_be_adjective=True),
        )

    def _term(self, text: str, may_be_adjective: bool) -> Term:
        words = [token.text.replace(" ", "_") for token in self._annotator.nlp.make_doc(text)]
        return Term(text=text, tokens=[self._token(word, may_be_adjective) for word in words])

    def _token(self, word: str, may_be_adjective: bool) -> TermToken:
        lemma = self._singular(word)
        inflections = spanish_plurals(lemma) if self._spanish else english_plurals(lemma)
        inflections |= self._irregular_plurals[lemma]
        # A noun's gender forms are other words: `mango` is not `manga`, nor `puerta` `puerto`.
        if self._spanish and may_be_adjective:
            if self._is_feminine_adjective(lemma):
                lemma = lemma[:-1] + "o"
                inflections |= spanish_plurals(lemma)
            if lemma in self._adjectives or lemma not in self._nouns:
                inflections |= spanish_feminines(lemma)
        keys = {word, lemma}
        if len(word) < 3 or not word.isalpha():
            inflections = set()  # `a` has no plural `as`.
        return TermToken(keys=sorted(keys), inflections=sorted(inflections - keys))

    def _is_feminine_adjective(self, word: str) -> bool:
        masculine = word[:-1] + "o"
        return word.endswith("a") and word not in self._nouns and masculine in self._adjectives

    def _singular(self, word: str) -> str:
        from spacy.tokens import Doc

        if word in self._annotator.irregular_nouns:
            return self._annotator.irregular_nouns[word][0]
        if not word.endswith("s") or word.endswith("ss"):
            return word
        plural = Doc(self._annotator.nlp.vocab, [word], pos=["NOUN"], morphs=["Number=Plur"])[0]
        guesses: list[str] = self._annotator.lemmatizer.lemmatize(plural)
        if self._spanish and word.endswith("es"):
            guesses = [*guesses, word[:-1]]
        # The rules strip any final `s`, also from `bus` and `mes`, so known words decide.
        guesses = [guess for guess in guesses if len(guess) > 2]
        for guess in [*guesses, word]:
            if guess in self._nouns or (self._spanish and guess in self._adjectives):
                return guess
        return max(guesses, key=len, default=word)
