"""Turns an utterance in CHAT's notation into the words that were said."""

import re
from collections.abc import Iterator

from coablate.plugins import Paragraph
from coablate_flows.inputs.corpora.conversion.tokens import detokenize
from coablate_flows.inputs.corpora.files.streams import Stream
from coablate_flows.inputs.corpora.speakers import Speaker, is_kept

# `dat [: that]` and `<gon na> [: going to]`.
_REPLACEMENT = re.compile(r"(?:<[^<>]*>|(?<![^\s<])[^\s<>]+)\s*\[::? ([^][]*)\]")
# A link to the recording, any code in square brackets, a pause, and a stutter.
_CODE = re.compile(r"\x15[^\x15]*\x15|•[0-9_]+•|\[[^][]*\]|\([0-9:.]*\.[0-9]*\)|↫[^↫]*↫")
# `+...` and `+/?` end an utterance, where `+<`, `+,` and `+"` link it to another.
_SPECIAL_END = re.compile(r'(?<!\S)\+[/".!+=]*([.?])(?!\S)')
_PUNCTUATION = re.compile(r"([,;“”]|[.?!]+(?=\s*$))")
# A filler, fragment or event, a word that was not said, a link, and speech that was not made out.
_NO_WORD = re.compile(r"[&+#].*|0(?![0-9]).*|(xxx?|yyy?|www)(@.*)?")
# What kind of word it is, the sounds that were left out, and marks of length, stress and pitch.
_INSIDE_WORD = re.compile(r"[@$].*|[():^ˈˌ↑↓→↗↘⇗⇘≈≋≡∙⌈⌉⌊⌋°∆∇⁎⁇▔▁☺♋∬Ϋ∮§∾↻≠\x01-\x08]")
_COMPOUND = re.compile("[+_]")


def as_sentence(utterance: str, speaker: Speaker, file: Stream) -> Iterator[Paragraph]:
    """An utterance as a sentence, unless it has no words or its speaker is not wanted."""
    text = _spoken(utterance)
    if not any(map(str.isalnum, text)):
        file.counts["dropped_utterances_without_words"] += 1
    elif is_kept(speaker, text.count(" ") + 1, file.speakers, file.counts):
        yield Paragraph(text, is_sentence=True)


def _spoken(utterance: str) -> str:
    """The words that were said, in their standard spelling. Those said twice stay twice."""
    text = _CODE.sub(" ", _REPLACEMENT.sub(r" \1 ", utterance))
    text = _SPECIAL_END.sub(r"\1", text).replace("+,", " ")
    text = text.translate({ord("<"): " ", ord(">"): " ", ord("‡"): ",", ord("„"): ","})
    tokens = _PUNCTUATION.sub(r" \1 ", text).split()
    words = (_INSIDE_WORD.sub("", token) for token in tokens if not _NO_WORD.fullmatch(token))
    return detokenize(_COMPOUND.sub(" ", " ".join(words)).split()).lstrip(", ")
