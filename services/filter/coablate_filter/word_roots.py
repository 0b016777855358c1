"""Guesses what a word may be a form of, by its spelling alone, for the audit of patterns.

Two words count as forms of one if they share a root. That errs towards finding too much.
"""

from collections import defaultdict

# Between the commas stand the forms of one word. An apostrophe ends a word, so `isn't` is `isn`
# and `t`, and `there's` is `there` and `s`.
_IRREGULAR_ENGLISH = """
be am is are was were been being isn aren wasn weren ain ai s re m,
have has had having hasn haven hadn s ve d, do does did done doing don doesn didn,
not t nt cannot, will would wo won wouldn ll d, can could ca cannot couldn, shall should shouldn,
may might, must mustn, a an, this these, that those, i me, he him, she her, we us, they them,
who whom, good better best, bad worse worst, many much more most, little less least,
man men, woman women, child children, person people, foot feet, tooth teeth, mouse mice,
goose geese, arise arose arisen, bear bore borne born, beat beaten, become became,
begin began begun, bend bent, bind bound, bite bit bitten, blow blew blown, break broke broken,
bring brought, build built, buy bought, catch caught, choose chose chosen, come came, deal dealt,
die dying, dig dug, draw drew drawn, drink drank drunk, drive drove driven, eat ate eaten,
fall fell fallen, feed fed, feel felt, fight fought, find found, flee fled, fly flew flown,
forbid forbade forbidden, forget forgot forgotten, forgive forgave forgiven, freeze froze frozen,
get got gotten, give gave given, go goes went gone going gonna, grow grew grown, hang hung,
hear heard, hide hid hidden, hold held, keep kept, know knew known, lay laid, lead led,
learn learnt, leave left, lend lent, lie lay lain lying, light lit, lose lost, make made,
mean meant, meet met, pay paid, ride rode ridden, ring rang rung, rise rose risen, run ran,
say said, see saw seen, seek sought, sell sold, send sent, shake shook shaken, shine shone,
shoot shot, show shown, sing sang sung, sink sank sunk, sit sat, sleep slept, slide slid,
speak spoke spoken, spend spent, spin spun, stand stood, steal stole stolen, stick stuck,
strike struck, swear swore sworn, sweep swept, swim swam swum, swing swung, take took taken,
teach taught, tear tore torn, tell told, think thought, throw threw thrown, understand understood,
wake woke woken, want wanna, wear wore worn, win won, write wrote written
"""
# Each with what the root may have in its place.
_ENGLISH_ENDINGS = {
    "s": [""],
    "es": [""],
    "ves": ["f", "fe"],
    **{ending: ["", "e"] for ending in ("ed", "ing", "er", "est")},
    **{ending: ["y"] for ending in ("ies", "ied", "ier", "iest")},
}
_SHORTEST_ENGLISH_ROOT = 3
# In any other language, words may differ in their last letters.
_LONGEST_ENDING, _SHORTEST_ROOT = 3, 4


def _irregular_roots() -> dict[str, set[str]]:
    roots = defaultdict(set)
    for forms in map(str.split, _IRREGULAR_ENGLISH.split(",")):
        for form in forms:
            roots[form].add(forms[0])
    return dict(roots)


_IRREGULAR_ROOTS = _irregular_roots()


def english_roots(word: str) -> set[str]:
    roots = {word, *_IRREGULAR_ROOTS.get(word, ())}
    for ending, replacements in _ENGLISH_ENDINGS.items():
        stem = word.removesuffix(ending)
        # `thing` is no form of `the`.
        if stem in (word, "", "th"):
            continue
        guesses = [stem + replacement for replacement in replacements]
        if stem[-2:] == stem[-1] * 2:
            guesses.append(stem[:-1])
        roots.update(guess for guess in guesses if len(guess) >= _SHORTEST_ENGLISH_ROOT)
    return roots


def other_roots(word: str) -> set[str]:
    lengths = range(max(len(word) - _LONGEST_ENDING, _SHORTEST_ROOT), len(word))
    return {word, word.removesuffix("s") or word, *(word[:length] for length in lengths)}
