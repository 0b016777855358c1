# A relative clause between a subject and its verb: "The boys who like Ann are here."
dependencies:
  # Anywhere in the subject, as in "a lot of boys who like Ann".
  - - &verb {RIGHT_ID: verb, RIGHT_ATTRS: {}}
    - LEFT_ID: verb
      REL_OP: ">--"
      RIGHT_ID: subject
      RIGHT_ATTRS: {DEP: {IN: [nsubj, nsubjpass, "nsubj:pass", "nsubj:outer"]}}
    - LEFT_ID: subject
      REL_OP: ">>"
      RIGHT_ID: clause
      RIGHT_ATTRS: {DEP: {IN: [relcl, "acl:relcl"]}}
  # As the subject itself: "What you say makes sense."
  - - *verb
    - {LEFT_ID: verb, REL_OP: ">--", RIGHT_ID: clause, RIGHT_ATTRS: {DEP: {IN: [csubj, csubjpass]}}}
    - {LEFT_ID: clause, REL_OP: ">>", RIGHT_ID: pronoun, RIGHT_ATTRS: {TAG: {IN: [WP, WDT]}}}
# A parser often misses the main verb after the clause, so this asks only how the sentence begins.
tokens:
  - {IS_SENT_START: true, POS: {IN: [DET, ADJ, NUM, NOUN, PROPN]}}
  - {POS: {IN: [DET, ADJ, NUM, NOUN, PROPN, ADP]}, OP: "{0,6}"}
  - {TAG: {IN: [WP, WDT, WP$]}}
# A relative pronoun, or a clause without one, with an auxiliary soon after it.
audit:
  - '(^what|\w,? (who|whom|whose|which|that|where)) (\S+ ){2,12}(is|are|was|were|has|have|had|does|do|did|will|would|can|could|may|should|must)(n.?t)?\b'
  - '\b(all|the( \w+){1,2}) (i|you|he|she|we|they) (\w+ ){1,5}(is|are|was|were)\b'
