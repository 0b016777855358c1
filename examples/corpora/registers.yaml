# Which teaches the properties of things best: speech to children, books for them, or Wikipedia?
# Each seed draws 1.7M words, which is about half of each corpus.
# docs/development.md says where these files come from.
name: registers
corpora:
  speech: {path: ../../data/childes, language: en, speakers: adults, words: 1700000}
  books: {path: ../../data/childrens-books, language: en, words: 1700000}
  wikipedia:
    path: ["../../data/wikipedia-en/AA/wiki_[01]?.bz2", ../../data/wikipedia-en/AA/wiki_20.bz2]
    language: en
    words: 1700000
datasets:
  colour:
    path: ../../data/traits/single-label-trait-datasets/en-mcrae-single/colour-attributes.csv
    language: en
  components:
    path: ../../data/traits/single-label-trait-datasets/en-mcrae-single/component-attributes.csv
    language: en
  materials:
    path: ../../data/traits/single-label-trait-datasets/en-mcrae-single/material-attributes.csv
    language: en
  size-shape:
    path: ../../data/traits/single-label-trait-datasets/en-mcrae-single/shape-and-size-attributes.csv
    language: en
  tactile:
    path: ../../data/traits/single-label-trait-datasets/en-mcrae-single/tactile-attributes.csv
    language: en
# Delete this key to compare what survives without the direct meetings too.
arms: [with]
probes: margin
seeds: 8
