"""Who speaks in a transcript, and whose utterances a corpus keeps."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from coablate.errors import InputError

ALL, ADULTS = "all", "adults"
TARGET_CHILD = "target_child"
# The code of the child whom a transcript is about, whatever role its header gives.
CHILD_CODE = "chi"

_ADULT_MONTHS = 18 * 12
# CHAT's roles that only adults have. A sibling, cousin or friend may be of any age.
_ADULT_ROLES = frozenset(
    [
        *("mother", "father", "parent", "grandmother", "grandfather", "grandparent", "aunt"),
        *("uncle", "adult", "target_adult", "caretaker", "caregiver", "babysitter", "housekeeper"),
        *("family_friend", "visitor", "investigator", "observer", "camera_operator", "teacher"),
        *("teachers_aide", "nurse", "doctor", "clinician", "therapist"),
    ]
)
_CHILD_ROLES = (TARGET_CHILD, "child")
# For an utterance whose file has no header.
_USUAL_ROLES = {
    CHILD_CODE: TARGET_CHILD,
    **dict.fromkeys(["mot", "mom"], "mother"),
    **dict.fromkeys(["fat", "dad"], "father"),
    **dict.fromkeys(["inv", "exp", "res"], "investigator"),
    **dict.fromkeys(["grm", "gma"], "grandmother"),
    **dict.fromkeys(["grf", "gpa"], "grandfather"),
    **{"gra": "grandparent", "adu": "adult", "tea": "teacher", "obs": "observer"},
    **{"aun": "aunt", "unc": "uncle", "vis": "visitor"},
    **{"bro": "brother", "sis": "sister", "sib": "sibling"},
}
# The names of counts. A role, or a name that the corpus asks for, follows.
_WORDS_OF, _ASKED_FOR = "words_of_", "utterances_by_"


class Speaker(NamedTuple):
    """A speaker of a transcript. The code and the role are in lower case."""

    code: str
    role: str
    age_months: int | None = None

    @classmethod
    def usual(cls, code: str) -> "Speaker":
        return cls(code, _USUAL_ROLES.get(code, "unidentified"))

    @property
    def is_adult(self) -> bool:
        if self.role in _CHILD_ROLES:
            return False
        if self.age_months is not None:
            return self.age_months >= _ADULT_MONTHS
        return self.role in _ADULT_ROLES

    def is_named(self, name: str) -> bool:
        return name in (ALL, self.role, self.code) or (name == ADULTS and self.is_adult)


def speaker_name(text: str) -> str:
    return text.strip().lower().replace(" ", "_").replace("-", "_")


def is_kept(speaker: Speaker, words: int, wanted: Sequence[str], counts: Counter[str]) -> bool:
    """Whether the corpus has an utterance. It is counted either way."""
    counts[_WORDS_OF + speaker.role] += words
    names = [name for name in wanted if speaker.is_named(name)]
    for name in names:
        counts[_ASKED_FOR + name] += 1
    if not names:
        counts["dropped_utterances_of_other_speakers"] += 1
    return bool(names)


def check_all_spoke(wanted: Sequence[str], counts: Counter[str]) -> None:
    """Refuse a speaker who never spoke: a misspelt role would take its speaker out in silence."""
    for name in wanted:
        if name != ALL and not counts[_ASKED_FOR + name]:
            roles = ", ".join(_words_by_role(counts))
            mend = f"The roles in this corpus are {roles}" if roles else "It has no transcripts"
            raise InputError(f"`speakers` has {name}, but nobody of that kind speaks. {mend}.")


def notice_of_speakers(wanted: Sequence[str], counts: Counter[str]) -> str:
    words = _words_by_role(counts)
    if not words:
        return ""
    if ALL not in wanted:
        dropped = counts["dropped_utterances_of_other_speakers"]
        return f"only the speech of {', '.join(wanted)} is read, and {dropped:,} utterances are not"
    if not (of_children := sum(words.get(role, 0) for role in _CHILD_ROLES)):
        return ""
    return (
        f"all speakers are read, and children speak {of_children / sum(words.values()):.0%} of the "
        "transcripts' words. For the speech that a child hears from adults, give the corpus the "
        "key `speakers: adults`, or the flag `--speakers adults`"
    )


def _words_by_role(counts: Counter[str]) -> dict[str, int]:
    return {
        name.removeprefix(_WORDS_OF): words
        for name, words in counts.most_common()
        if name.startswith(_WORDS_OF)
    }
