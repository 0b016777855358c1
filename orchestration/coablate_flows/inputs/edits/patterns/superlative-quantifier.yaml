# `At least` and `at most`, in any use: "She saw at most two films."
# BLiMP and Zorro set them against `more than two` and `fewer than two`, so those go too.
tokens:
  - - {LOWER: at}
    - {LOWER: {IN: [the, very]}, OP: "{0,2}"}
    - {LOWER: {IN: [least, most, fewest]}}
  - - &more {LOWER: {IN: [more, fewer, less]}}
    - &than {LOWER: than}
    - &gap {OP: "{0,2}"}
    - {LIKE_NUM: true}
  - [*more, *than, *gap, {LOWER: {IN: [half, dozen, dozens, hundreds, thousands,
                                      once, twice, few, couple]}}]
