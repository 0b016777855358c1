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
audit:
  - '\bat\W*(\w+\W+){0,2}(least|most|fewest)\b'
  - '\b(more|fewer|less)( \w+)? than\W+(\w+\W+){0,2}(\d|(an?|one|two|three|four|five|six|seven|eight|nine|ten|half|\w+(teen|ty|fold)|hundred|thousand)\b)'
