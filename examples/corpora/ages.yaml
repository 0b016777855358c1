# Does speech to older children teach the properties of things better than speech to younger ones?
# Each seed draws 600,000 words, which is about half of the smaller corpus.
# The words for materials are too rare in so little speech, so that dataset is left out.
# docs/development.md says where these files come from.
name: ages
corpora:
  younger:
    path: ../../data/childes
    language: en
    speakers: adults
    where: {age_months: {below: 30}}
    words: 600000
  older:
    path: ../../data/childes
    language: en
    speakers: adults
    where: {age_months: {at_least: 30}}
    words: 600000
datasets:
  colour:
    path: ../../data/traits/single-label-trait-datasets/en-mcrae-single/colour-attributes.csv
    language: en
  components:
    path: ../../data/traits/single-label-trait-datasets/en-mcrae-single/component-attributes.csv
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
