# A reflexive pronoun, in any use: "Ann saw herself", "Ann herself came", "all by yourself".
tokens:
  - - LOWER:
        IN: [myself, yourself, himself, herself, itself, oneself, ourselves, yourselves, themselves,
             ourself, themself, thyself, hisself, theirself, theirselves, meself, yerself]
  # Written apart, as in "your own self", but not "her self-respect".
  - - {LOWER: {IN: [my, your, his, him, her, its, it, our, their, them, thy, "'s"]}}
    - {LOWER: own, OP: "?"}
    - {LOWER: {IN: [self, selves]}}
    - {LOWER: {NOT_IN: ["-"]}}
audit: 'sel(f|ves|fs)([^\w-]|$)'
