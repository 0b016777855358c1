# A verb in the passive, with a form of `be` or `get`: "The cups were washed."
# A participle alone, as in "the cups washed by Ann", does not count.
dependencies:
  - {RIGHT_ID: verb, RIGHT_ATTRS: {}}
  - LEFT_ID: verb
    REL_OP: ">"
    RIGHT_ID: auxiliary
    RIGHT_ATTRS:
      DEP: {IN: [auxpass, "aux:pass"]}
      LOWER:
        IN: [am, is, are, was, were, be, been, being, "'s", "'re", "'m", ’s, ’re, ’m, ai,
             get, gets, got, gotten, getting]
