# docs/development.md says where these files come from.
name: mcrae-es
protocol: paper
corpora:
  novels: {path: ../data/novels-es, language: es}
datasets:
  colour:
    path: ../data/traits/single-label-trait-datasets/es-mcrae-single/colour-attributes.csv
    language: es
  components:
    path: ../data/traits/single-label-trait-datasets/es-mcrae-single/component-attributes.csv
    language: es
  materials:
    path: ../data/traits/single-label-trait-datasets/es-mcrae-single/material-attributes.csv
    language: es
  size-shape:
    path: ../data/traits/single-label-trait-datasets/es-mcrae-single/shape-and-size-attributes.csv
    language: es
  tactile:
    path: ../data/traits/single-label-trait-datasets/es-mcrae-single/tactile-attributes.csv
    language: es
rules: [sentence, window, syntactic]
parser: spacy
