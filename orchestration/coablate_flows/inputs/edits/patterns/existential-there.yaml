# Existential `there` with a quantifier before the noun: "There are many rugs."
# The first entry takes a word from the list, and the second a number.
dependencies:
  - - &verb {RIGHT_ID: verb, RIGHT_ATTRS: {}}
    - &there
      {LEFT_ID: verb, REL_OP: ">", RIGHT_ID: there, RIGHT_ATTRS: {LOWER: there, DEP: expl}}
    - &noun
      LEFT_ID: verb
      REL_OP: ">"
      RIGHT_ID: noun
      RIGHT_ATTRS: {DEP: {IN: [attr, nsubj, dobj, obj]}}
    - LEFT_ID: noun
      REL_OP: ">--"
      RIGHT_ID: quantifier
      RIGHT_ATTRS:
        LOWER:
          IN: [a, an, no, some, any, few, fewer, little, less, many, much, more, several, numerous,
               enough, all, most, every, each, both]
  - - *verb
    - *there
    - *noun
    - {LEFT_ID: noun, REL_OP: ">--", RIGHT_ID: number, RIGHT_ATTRS: {DEP: nummod}}
