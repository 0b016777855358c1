# For `coablate explain`, with and without `--arm blind`. docs/measurements.md has what comes out.
corpora:
  wikipedia: {path: ../data/wikipedia-en/AA, language: en}
datasets:
  colour:
    path: ../data/traits/single-label-trait-datasets/en-mcrae-single/colour-attributes.csv
    language: en
arms: [with, blind, blind_placebo]
probes: margin
seeds: 3
embedding: {dimensions: 32, epochs: 3}
