# A prepositional phrase between a subject and its verb: "The sketch of those trucks has hurt him."
# The first entry has spaCy's English labels, and the second those of Universal Dependencies.
dependencies:
  - - &verb {RIGHT_ID: verb, RIGHT_ATTRS: {}}
    - &subject
      LEFT_ID: verb
      REL_OP: ">--"
      RIGHT_ID: subject
      RIGHT_ATTRS: {DEP: {IN: [nsubj, nsubjpass, "nsubj:pass", "nsubj:outer"]}}
    - {LEFT_ID: subject, REL_OP: ">++", RIGHT_ID: preposition, RIGHT_ATTRS: {DEP: prep}}
    - {LEFT_ID: preposition, REL_OP: ">", RIGHT_ID: noun, RIGHT_ATTRS: {DEP: pobj}}
  - - *verb
    - *subject
    - {LEFT_ID: subject, REL_OP: ">++", RIGHT_ID: noun, RIGHT_ATTRS: {DEP: nmod}}
    - {LEFT_ID: noun, REL_OP: ">--", RIGHT_ID: preposition, RIGHT_ATTRS: {DEP: case}}
  # A parser that takes the verb for a noun finds no subject: "The books about war scare Ann."
  - - {RIGHT_ID: subject, RIGHT_ATTRS: {DEP: root, POS: NOUN}}
    - {LEFT_ID: subject, REL_OP: ">--", RIGHT_ID: determiner, RIGHT_ATTRS: {DEP: det}}
    - {LEFT_ID: subject, REL_OP: ">+", RIGHT_ID: preposition, RIGHT_ATTRS: {DEP: prep}}
    - {LEFT_ID: preposition, REL_OP: ">", RIGHT_ID: noun, RIGHT_ATTRS: {DEP: pobj}}
    - {LEFT_ID: noun, REL_OP: ">-", RIGHT_ID: compound, RIGHT_ATTRS: {DEP: compound}}
# Whatever the tree, a noun and a prepositional phrase just before a verb with a tense.
tokens:
  - {POS: {IN: [NOUN, PROPN, PRON, NUM]}}
  - {POS: ADP}
  - {POS: {IN: [DET, ADJ, NUM, NOUN, PROPN]}, OP: "{0,5}"}
  - {POS: {IN: [NOUN, PROPN, NUM]}}
  - {TAG: {IN: [VBZ, VBP, VBD, MD]}}
# A preposition with an auxiliary or a past tense soon after it.
audit: '\w (of|in|on|about|with|from|for|by|at|near|between|to the) ([\w''-]+ ){1,7}(is|are|was|were|has|have|had|does|do|did|will|would|can|could|may|should|must|\w\w+ed)(n.?t)?\b'
