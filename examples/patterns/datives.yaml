# A double object, as in "gave the boy a book". Its parts are `verb`, `recipient` and `theme`.
dependencies:
  - RIGHT_ID: verb
    # Naming the forms spares the parser all other sentences.
    RIGHT_ATTRS:
      LOWER:
        IN: [give, gives, gave, given, giving, send, sends, sent, sending, show, shows, showed,
             shown, showing, offer, offers, offered, offering, hand, hands, handed, handing,
             bring, brings, brought, bringing, lend, lends, lent, lending]
  - LEFT_ID: verb
    REL_OP: ">++"
    RIGHT_ID: recipient
    # spaCy also calls the "to" of "gave a book to the boy" a dative.
    RIGHT_ATTRS: {DEP: {IN: [dative, iobj]}, POS: {IN: [NOUN, PROPN, PRON]}}
  - LEFT_ID: verb
    REL_OP: ">++"
    RIGHT_ID: theme
    RIGHT_ATTRS: {DEP: {IN: [dobj, obj]}}
