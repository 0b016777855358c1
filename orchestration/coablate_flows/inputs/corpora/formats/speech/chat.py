"""CHAT, in which CHILDES and the rest of TalkBank transcribe speech."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, groupby

from coablate.data import works
from coablate.errors import InputError
from coablate.plugins import Document, Paragraph, corpus_format
from coablate_flows.inputs.corpora.conversion.utterances import as_sentence
from coablate_flows.inputs.corpora.files.streams import Stream
from coablate_flows.inputs.corpora.limits import MAX_MARKED_UP_BYTES, too_long
from coablate_flows.inputs.corpora.speakers import CHILD_CODE, TARGET_CHILD, Speaker

_HEADER = re.compile(r"@(UTF8$|Begin$|(Languages|Participants|PID|Font):\s)")
_UTTERANCE = re.compile(r"\*([^\s:]+):")
# An excerpt has no header.
_TIER = re.compile(r"\*[A-Z0-9]{2,7}:\t|%(mor|gra|pho|act|com):\s")

_AGE = re.compile(r"([0-9]{1,3});([0-9]{0,2})")
# The places in the header `@ID`.
_CORPUS, _CODE, _AGE_AT, _ROLE = 1, 2, 3, 7


@corpus_format(
    "chat",
    first_lines=lambda lines: (
        _HEADER.match(lines[0])
        or 2 * sum(bool(_TIER.match(line)) for line in lines) > sum(map(bool, lines))
    ),
    endings=(".cha",),
    priority=3,
    method="CHAT is the format of CHILDES (MacWhinney 2000).",
    citations=[works.MACWHINNEY_2000],
)
def read_chat(file: Stream) -> Iterator[Document]:
    """A CHAT transcript is a document, and each utterance a sentence, without its codes."""
    for number, entries in groupby(_by_transcript(_tiers(file)), lambda entry: entry[0]):
        id_ = f"{file.name}:{number}" if number > 1 else file.name
        yield _transcript(id_, (tier for _, tier in entries), file)


def _by_transcript(tiers: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Each tier after the number of its transcript, since a file may have several."""
    number, has_begun = 1, False
    for tier in tiers:
        is_beginning = tier.rstrip() == "@Begin"
        number += is_beginning and has_begun
        has_begun = has_begun or is_beginning or tier.startswith("*")
        yield number, tier


def _transcript(id_: str, tiers: Iterator[str], file: Stream) -> Document:
    speakers: dict[str, Speaker] = {}
    fields: dict[str, object] = {}
    for tier in tiers:
        if _UTTERANCE.match(tier):
            if (age := _age_of_the_child(speakers)) is not None:
                fields["age_months"] = age
            return Document(id_, "", _utterances(chain([tier], tiers), speakers, file), fields)
        if corpus := _note_speakers(tier, speakers):
            fields.setdefault("corpus", corpus)
    return Document(id_, "", [])


def _utterances(
    tiers: Iterable[str], speakers: dict[str, Speaker], file: Stream
) -> Iterator[Paragraph]:
    for tier in tiers:
        if found := _UTTERANCE.match(tier):
            code = found[1].lower()
            speaker = speakers.get(code) or Speaker.usual(code)
            yield from as_sentence(tier[found.end() :], speaker, file)
        elif tier.startswith("%"):
            file.counts["dropped_dependent_tiers"] += 1
        else:
            _note_speakers(tier, speakers)


def _note_speakers(header: str, speakers: dict[str, Speaker]) -> str:
    """Add the speakers that a header describes, and return the corpus that it names, if any."""
    name, _, value = header.partition(":")
    if name == "@Participants":
        # Each is a code, perhaps a name, and a role.
        for words in filter(None, map(str.split, value.lower().split(","))):
            usual = Speaker.usual(words[0])
            _add(speakers, usual._replace(role=words[-1]) if words[1:] else usual)
    parts = [part.strip() for part in value.split("|")]
    if name != "@ID" or len(parts) <= _ROLE:
        return ""
    code, age = parts[_CODE].lower(), _AGE.match(parts[_AGE_AT])
    known = speakers.get(code) or Speaker.usual(code)
    # Some transcripts call the child the target in only one of the two headers.
    role = known.role if known.role == TARGET_CHILD else parts[_ROLE].lower() or known.role
    _add(speakers, Speaker(code, role, 12 * int(age[1]) + int(age[2] or 0) if age else None))
    return parts[_CORPUS]


def _add(speakers: dict[str, Speaker], speaker: Speaker) -> None:
    is_the_child = speaker.code == CHILD_CODE
    speakers[speaker.code] = speaker._replace(role=TARGET_CHILD) if is_the_child else speaker


def _age_of_the_child(speakers: dict[str, Speaker]) -> int | None:
    """The target child's age in months. Of several, it is that of CHI, or else of the youngest."""
    targets = (speaker for speaker in speakers.values() if speaker.role == TARGET_CHILD)
    ages = {
        speaker.code: speaker.age_months for speaker in targets if speaker.age_months is not None
    }
    return ages.get(CHILD_CODE, min(ages.values(), default=None))


def _tiers(file: Stream) -> Iterator[str]:
    """Each header, utterance and dependent tier, with the indented lines that continue it."""
    pieces: list[str] = []
    size, has_speakers = 0, False
    for number, marked in enumerate(file.lines(MAX_MARKED_UP_BYTES), 1):
        line = marked.lstrip("\ufeff")
        if line.startswith(("@", "%")) or _UTTERANCE.match(line):
            yield "".join(pieces)
            pieces, size = [], 0
            has_speakers = has_speakers or line.startswith("*")
        elif line[:1].strip():
            raise InputError(
                f"{file.where}, line {number} is not CHAT, whose lines begin with @, %, a speaker "
                "such as *CHI: or a tab. Mend it or, if the file is BabyLM's, give the format "
                "`babylm`." + ("" if has_speakers else " For plain text, give `text`.")
            )
        pieces.append(line)
        size += len(line) + 1
        if size > MAX_MARKED_UP_BYTES:
            raise too_long(f"{file.where}, line {number}", "the utterance", MAX_MARKED_UP_BYTES)
    yield "".join(pieces)
