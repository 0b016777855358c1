# A demonstrative with an adjective before its noun: "those good films".
dependencies:
  - {RIGHT_ID: noun, RIGHT_ATTRS: {}}
  - LEFT_ID: noun
    REL_OP: ">--"
    RIGHT_ID: demonstrative
    RIGHT_ATTRS: {LOWER: {IN: [this, that, these, those]}, DEP: det}
  - {LEFT_ID: demonstrative, REL_OP: "$++", RIGHT_ID: adjective, RIGHT_ATTRS: {DEP: amod}}
