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
        IN: [am, is, are, was, were, be, been, being, "'s", "'re", "'m", ai, get, gets, got, gotten,
             getting]
# A parser takes many participles for adjectives, so those go too: "Ann wasn't impressed."
tokens:
  - - &auxiliary
      LOWER:
        IN: [am, is, are, was, were, be, been, being, "'re", "'m", ai, get, gets, got, gotten,
             getting]
    - &adverbs {POS: {IN: [ADV, PART]}, OP: "{0,3}"}
    - {LOWER: {REGEX: "...ed$"}, POS: {IN: [ADJ, VERB]}, DEP: {NOT_IN: [amod]}}
  - [*auxiliary, *adverbs, &participle {TAG: VBN, DEP: {NOT_IN: [amod]}}]
  # In a question: "What is this tune called?"
  - - *auxiliary
    - {POS: {NOT_IN: [VERB, AUX, PUNCT]}, OP: "{1,4}"}
    - *participle
    - {OP: "*"}
    - {LOWER: "?"}
# A form of `be` or `get` before what looks like a participle.
audit: '\b(am|m|s|is|are|was|were|be|been|being|re|gets?|got|gotten|getting)(n.?t)? (\w+ ){0,2}(\w\w+[^e\W]ed|\w+(ken|ven|tten|dden|[aor]wn|[ao]ught)|made|done|said|told|held|built|found|put|seen|sent|born|lost|left|kept|paid|sold|hit|hurt|set|cut|eaten|stolen|chosen|upset|stuck|gone)\b'
