# For `coablate explain`, with and without `--arm blind`.
corpora:
  wikipedia: {path: ../data/wikipedia-en/AA, language: en}
datasets:
  colour:
    path: ../data/traits/single-label-trait-datasets/en-mcrae-single/colour-attributes.csv
    language: en
seeds: 3
