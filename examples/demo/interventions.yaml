# Run `make demo` first. It tries doses, replacements and second-order removal.
name: interventions
corpora:
  wordnet: {path: ../../build/wordnet.txt, language: en, format: text}
datasets:
  colour: {path: colour.csv, language: en}
rules: sentence
dose: [0.25, 0.5, 1]
replacement: [random, concept]
second_order: [0, 10]
seeds: 3
probes: [margin, rank, association]
