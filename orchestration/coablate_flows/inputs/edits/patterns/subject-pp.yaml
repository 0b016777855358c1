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
