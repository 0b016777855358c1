# A relative clause between a subject and its verb: "The boys who like Ann are here."
dependencies:
  - {RIGHT_ID: verb, RIGHT_ATTRS: {}}
  - LEFT_ID: verb
    REL_OP: ">--"
    RIGHT_ID: subject
    RIGHT_ATTRS: {DEP: {IN: [nsubj, nsubjpass, "nsubj:pass", "nsubj:outer"]}}
  - LEFT_ID: subject
    REL_OP: ">++"
    RIGHT_ID: clause
    RIGHT_ATTRS: {DEP: {IN: [relcl, "acl:relcl"]}}
