# A demonstrative with an adjective before its noun: "those good films".
dependencies:
  - {RIGHT_ID: noun, RIGHT_ATTRS: {}}
  - LEFT_ID: noun
    REL_OP: ">--"
    RIGHT_ID: demonstrative
    RIGHT_ATTRS: {LOWER: {IN: [this, that, these, those]}, DEP: det}
  - {LEFT_ID: demonstrative, REL_OP: "$++", RIGHT_ID: adjective, RIGHT_ATTRS: {DEP: amod}}
# Whatever the tree, those words in a row.
tokens:
  - {LOWER: {IN: [this, that, these, those]}, DEP: {NOT_IN: [mark, nsubj]}}
  - {POS: ADV, OP: "?"}
  - {TAG: {IN: [JJ, JJR, JJS, VBN]}}
  - {TAG: {IN: [JJ, VBN, ",", CC]}, OP: "{0,3}"}
  - {POS: {IN: [NOUN, PROPN]}}
# A demonstrative before what looks like an adjective.
audit: '\b(this|that|these|those) (\w+(ful|ous|ive|ic|al|ish|less|able|ible|ant|ent|ary|[^aeiou]y|ed)|new|old|good|bad|big|little|small|large|long|great|same|other|last|first|nice|red|blue|green|yellow|orange|black|white) \w'
