# Existential `there`: "There are many rugs", "is there room?"
# It reads only the words' forms, so it also takes the `there` that points: "There's your shoe."
tokens:
  # "There are rugs", "there doesn't seem to have been room".
  - - &there {LOWER: there}
    - &helpers
      LOWER:
        IN: [has, have, had, having, "'d", "'ve", "'ll", will, wo, would, can, ca, could, may,
             might, must, shall, should, ought, do, does, did, not, "n't", nt, never, ever, always,
             also, still, just, already, often, sometimes, now, then, once, long, since, thus,
             therefore, indeed, really, sure, certainly, probably, actually, only, well, better, to,
             used, use, going, gon, na, got, ta, seem, seems, seemed, appear, appears, appeared,
             happen, happens, happened, need, needs, needed, tend, tends, tended, continue,
             continues, continued, began, ceased, proved, proven, turned, turns, out]
      OP: "{0,6}"
    - &verb
      LOWER:
        IN: [is, are, was, were, be, been, being, "'s", s, "'re", ai, exist, exists, existed,
             remain, remains, remained, arise, arises, arose, arisen]
  # Before a quantifier, other words may come between: "There, however, was no room."
  - - *there
    - &others
      LOWER:
        NOT_IN: [and, but, or, so, that, which, who, what, when, where, because, if, it, he, she,
                 they, we, you, i, this, here]
      OP: "{0,4}"
    - *verb
    - &gap {OP: "{0,2}"}
    - &quantifier
      LOWER:
        IN: [a, an, another, no, none, some, any, few, fewer, little, less, many, much, more, other,
             several, numerous, enough, plenty, lots, all, most, every, each, both, something,
             somebody, someone, anything, anybody, anyone, nothing, nobody]
  # "There chanced to be room."
  - [*there, *others, {LOWER: to}, {LOWER: be}]
  # Another verb before a quantifier: "There once lived a king."
  - - *there
    - *helpers
    - LOWER:
        IN: [come, comes, came, follow, follows, followed, live, lives, lived, stand, stands, stood,
             lie, lies, lay, appear, appears, appeared, seem, seems, seemed, emerge, emerges,
             emerged, develop, develops, developed, occur, occurs, occurred, ensued, grew]
    - *quantifier
  # The verb comes first: "Nor is there any rug", "are there two", "how many are there?"
  - - &inverted {LOWER: {IN: [is, are, was, were, ai]}}
    - &not {LOWER: {IN: ["n't", nt, not]}, OP: "?"}
    - *there
    - *gap
    - *quantifier
  - [*inverted, *not, *there, {LIKE_NUM: true}]
  - [*inverted, *not, *there, {OP: "*"}, {LOWER: "?"}]
  - [{LOWER: {IN: [nor, neither, why, what, else]}}, *gap, *inverted, *not, *there]
  - [{LOWER: how}, {LOWER: {IN: [many, much]}}, {OP: "{0,5}"}, *inverted, *there]
# A question without its mark.
regex: "(?i)^(is|are|was|were)( ?n't)? there\\b"
audit:
  # Long words may come between, but not a pronoun, as in "there you are".
  - '\bthere\W+((\w{5,}|has|had|have|will|may|can|must|not|t|to|also|now|too)\W+){0,5}(is|are|was|were|be|been|being|exist\w*|remain\w*)(n.?t)?\b'
  - '\bthere\W*(s|re)\b'
  - '\b(is|are|was|were)(n.?t| not)? there \w'
