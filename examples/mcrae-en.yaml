# docs/development.md says where these files come from.
name: mcrae-en
protocol: paper
corpora:
  wikipedia: {path: ../data/wikipedia-en/AA, language: en}
datasets:
  colour:
    path: ../data/traits/single-label-trait-datasets/en-mcrae-single/colour-attributes.csv
    language: en
  components:
    path: ../data/traits/single-label-trait-datasets/en-mcrae-single/component-attributes.csv
    language: en
  materials:
    path: ../data/traits/single-label-trait-datasets/en-mcrae-single/material-attributes.csv
    language: en
  size-shape:
    path: ../data/traits/single-label-trait-datasets/en-mcrae-single/shape-and-size-attributes.csv
    language: en
  tactile:
    path: ../data/traits/single-label-trait-datasets/en-mcrae-single/tactile-attributes.csv
    language: en
rules: [sentence, window, syntactic]
parser: spacy
