# docs/findings.md has its results, and docs/development.md says where its files come from.
name: routes
corpora:
  wikipedia: {path: ../data/wikipedia-en/AA, language: en}
datasets:
  colour:
    path: ../data/traits/single-label-trait-datasets/en-mcrae-single/colour-attributes.csv
    language: en
  components:
    path: ../data/traits/single-label-trait-datasets/en-mcrae-single/component-attributes.csv
    language: en
routes: [direct, associates, peers]
seeds: 3
