"""Finds the trait's word in a label such as `has_a_handle` or `is yellow when ripe`."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from coablate_flows.inputs.datasets.terms import bare_term


def _phrases(pattern: str) -> re.Pattern[str]:
    """A pattern of whole words, in which a space also stands for `_`."""
    return re.compile(rf"(?<![^_ ])(?:{pattern.replace(' ', '[_ ]+')})(?![^_ ])")


_MADE_OF = "made (?:out of|of|from|with)|hech[oa]s? de"
_ARTICLE = "(?: (?:an?|the|una?)(?= .))?"
# After one of these, a single word is the trait beyond doubt.
_COPULA = _phrases(
    f"(?:it |they )?(?:(?:(?:is|are|es|está) )?(?:{_MADE_OF})|(?:es )?de color|is|it['’]s|are|has"
    f"|have|es|están?|tienen?){_ARTICLE}(?= .)"
)
# With spaces, only such a start tells a label from a term of several words, such as `sky blue`.
_VERB = _phrases(
    "(?:can(?! opener)|may be|does|puede|tastes|smells|feels|looks|turns|becomes|eats|usually"
    "|contains|requires|uses|produces|(?:was|were) (?:used|worn|made|invented)"
    "|often|sometimes|(?:used|found|lives|grows|comes|worn) (?:for|from|in|on|to|by|as))(?= .)"
)
_HYPHENATED = re.compile(r"(?:is|has|does|made-of|not|cannot|can['’]t|without|lacks|never)-")

_NEGATION = _phrases(
    r"\w+n['’`´]t|cannot|not"
    "|(?:ai|ca|do|does|did|is|are|was|were|has|have|had|wo|could|should|would|must)n(?: )?t(?= .)"
    "|(?:no|non|non-|never|neither|nor|none|nothing|without|w/o(?:ut)?|lack(?:s|ing|ed)?|unable"
    "|incapable|devoid|absen(?:t|ce)|free (?:of|from)|(?:fails|refuses) to|rarely|seldom|hardly"
    "|barely|scarcely|other than"
    "|sin|ni|nunca|jam[aá]s|tampoco|nada de|ning[uú]n[oa]?|carecen?|carentes?|incapa(?:z|ces)"
    "|(?:libre|exent[oa]|desprovist[oa]|falt[oa])s? de|apenas)(?= .)"
)
# A term such as `zero gravity` may have these. They mislead only if the rest is taken alone.
_DENIAL = _phrases(
    "(?:0|zero|cero|missing|minus|sans|anti|less|unlike|opposite|instead|except|far from|poco"
    "|(?<=is.)un)(?= .)"
)
# As in `[-animate]`, `¬red` and `toxic (no)`.
_DENYING_MARK = re.compile(r"^\W*[-−–!¬~][^\W\d_]|\((?:no|not|never|none|cannot|false)\)")
_PRIVATIVE_END = re.compile(r"[_ ](?:free|less|absent|missing|lacking|none|never|no|false)$")
_CONJUNCTION = _phrases("(?<=.)(?:and|or|but|&|y|o|pero)(?= .)")

_QUALIFIER = _phrases(
    "(?:only |even |especially |s[oó]lo )?(?:when(?:ever)?|where|if|while|unless|until|once|after"
    "|before|during|because|(?:al)?though|cuando|si|mientras)(?= .)"
    "|(?:(?:on|in|at|from) (?:the |its )?)?(?:inside|outside|underneath)|within|internally"
    "|externally|on top|all over|(?:por )?(?:dentro|fuera)|to (?:the )?touch|al tacto|al madurar"
    "|in (?:colou?r|shape|size)|sometimes|usually|often|mostly"
)
_PREPOSITION = _phrases(
    "on|in|at|with|under|around|near|along|as|like|shaped|textured|colou?r(?:ed)?|en|por|con|como"
)
_PURPOSE = _phrases("(?:for|to|that|which|para|que)(?= .)")
# The trait follows such a word: `found_outside`, `is_high_in_protein`.
_LINK = re.compile(
    "used|found|worn|eaten|seen|kept|made|grown|built|held|sold|bought|caught|put|played|stored|known"
    "|covered|filled|lives?|grows?|rich|high|low|vive|usad[oa]|usa|encuentra|is|are|has|an?|the"
)
_PARTICIPLE = re.compile(r"\w{3,}ed")

# `is_big_large` lists synonyms, and `is_used_for_cooking` or `is_sky_blue` is a phrase.
_SYNONYMS = re.compile(r"(?:is|made[_ ]of)[_ ](\w+)_[^_]+")
_WORD_OF_A_PHRASE = re.compile(
    "an?|the|of|for|in|on|at|to|by|as|with|from|like|very|dark|light|bright|pale|deep|made"
    "|sky|navy|jet|off|(?:redd|yellow|green|blu|brown|gr[ae]y|pink|whit|black)ish|stainless"
    "|usually|often|sometimes|always|mostly|mainly|partly|slightly|fairly|quite|really|too"
    "|almost|nearly|somewhat|rather|extremely|only|all|more|than|low|high"
)


class LabelReading(NamedTuple):
    trait: str
    # The other words that the label lists: `big` of `is_big_large`.
    synonyms: tuple[str, ...] = ()
    # Whether the label had other words that might be the trait.
    is_guess: bool = False
    # Whether the label denies its trait, or joins several.
    misleads: bool = False


@lru_cache(maxsize=4096)
def read_label(label: str) -> LabelReading:
    text = bare_term(label)
    if _HYPHENATED.match(text):
        text = text.replace("-", "_")
    copula = _COPULA.match(text)
    is_label = bool("_" in text or copula or _VERB.match(text))
    rest = text[copula.end() :].lstrip("_ ") if copula else text
    core = _without_qualifier(rest, copula[0] if copula else "")
    trait = core
    if is_label:
        # `made_of_stainless steel` names a trait of two words.
        has_parts = "_" in text[: len(text) - len(rest) + len(core)]
        trait = core.rpartition("_" if has_parts else " ")[2]
    misleads = bool(
        _NEGATION.search(text)
        or _PRIVATIVE_END.search(core)
        or _DENYING_MARK.search(label)
        or (is_label and (_DENIAL.search(text) or _CONJUNCTION.search(core)))
    )
    if trait != text:
        # So that the trait, once written to a file, is read as itself.
        trait = read_label(trait).trait
    listed = _SYNONYMS.fullmatch(text) if core == rest else None
    words = tuple(filter(None, listed[1].split("_"))) if listed else ()
    is_phrase = any(_WORD_OF_A_PHRASE.fullmatch(word) for word in words) or bool(
        words and _LINK.fullmatch(words[-1]) and _QUALIFIER.fullmatch(trait)
    )
    synonyms = () if is_phrase else words
    return LabelReading(trait, synonyms, trait != bare_term(rest), misleads)


def _without_qualifier(words: str, copula: str) -> str:
    """`yellow` for `yellow_when_ripe`, and after a copula `white` for `white_in_winter`."""
    patterns = [_QUALIFIER, _PREPOSITION] if copula else [_QUALIFIER]
    if copula.startswith(("ha", "tiene")):
        patterns.append(_PURPOSE)
    for start, is_plain in sorted(
        (match.start(), pattern is not _QUALIFIER)
        for pattern in patterns
        for match in pattern.finditer(words)
    ):
        before = words[:start].rstrip("_ ")
        last = re.split("[_ ]", before)[-1]
        if _LINK.fullmatch(last) or (is_plain and _PARTICIPLE.fullmatch(last)):
            break
        if any(map(str.isalnum, last)):
            return before
    return words


def guesses(labels: Iterable[str]) -> list[str]:
    """Each guess in words. Lists of synonyms come last, as they are the least doubtful."""
    readings = sorted(
        ((label, read_label(label)) for label in dict.fromkeys(labels)),
        key=lambda labelled: bool(labelled[1].synonyms),
    )
    return [f"{label!r} as {reading.trait!r}" for label, reading in readings if reading.is_guess]
