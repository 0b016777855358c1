# Run `make demo` first. It compares the three rules, on two datasets.
name: rules
corpora:
  wordnet: {path: ../../build/wordnet.txt, language: en, format: text}
datasets:
  colour: {path: colour.csv, language: en, rules: [sentence, window, syntactic]}
  material: {path: material.csv, language: en}
rules: sentence
parser: spacy
