# A negative polarity item with what licenses it: "Nobody has ever come", "do you want any?"
# The same words stay in their other uses, as in "ever since" and "any child can do it".
tokens:
  # `Ever` has few other uses.
  - - {LOWER: ever}
    - {LOWER: {NOT_IN: [since, after, so, more, "-", increasing, growing, changing]}}
  # After a negation, `only`, a condition or a comparison.
  - - &licensor
      LOWER:
        IN: [not, "n't", nt, no, never, nobody, nothing, none, nowhere, neither, nor, without,
             hardly, scarcely, barely, rarely, seldom, few, little, only, if, unless, whether, than,
             before, too, against, unable, unlikely, impossible, lack, lacks, lacked, lacking, deny,
             denies, denied, denying, doubt, doubts, doubted, refuse, refuses, refused, refusing,
             fail, fails, failed, failing, failure, prevent, prevents, prevented, preventing, avoid,
             avoids, avoided, avoiding, forbid, forbids, forbade, forbidden, prohibit, prohibits,
             prohibited, reject, rejects, rejected]
    - &gap {OP: "*"}
    - &item
      LOWER:
        IN: [ever, any, anybody, anyone, anything, anywhere, anyplace, anymore, anytime, whatsoever]
  - - *licensor
    - *gap
    - &at {LOWER: at}
    - &all {LOWER: all}
    - &no_noun
      LOWER: {NOT_IN: [the, these, those, this, that, my, your, his, her, its, our, their]}
  # After a superlative: "the largest of any state".
  - [{LOWER: {REGEX: "^(most|least|worst|first|.+est)$"}}, {OP: "{0,6}"}, {LOWER: of}, *item]
  # These are polarity items only close after a negation.
  - - {LOWER: {IN: [not, "n't", nt, no, never, nobody, nothing, none, hardly]}}
    - {OP: "{0,8}"}
    - {LOWER: {IN: [yet, either, much]}}
  # In a question.
  - [*item, *gap, &question {LOWER: "?"}]
  - [*at, *all, *question]
  - [*at, *all, *no_noun, *gap, *question]
  - [{LOWER: yet}, {OP: "{0,3}"}, *question]
regex:
  # At the end of a sentence.
  - '(?i)\b(ever|at all[.!]?)$'
  # In a question without its mark.
  - '(?i)^(is|are|was|were|do|does|did|has|have|can|could|will|would|should)\b.*\b(any(body|one|thing|where|more)?|yet)\b'
audit: '\b(ever|any(body|one|thing|where|place|more|time)?|at all|whatsoever|yet)\b'
