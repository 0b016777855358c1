name: demo
protocol: paper
corpora:
  wordnet: {path: ../../build/wordnet.txt, language: en}  # `make demo` writes this file
datasets:
  colour: {path: colour.csv, language: en}
  material: {path: material.csv, language: en}
rules: [sentence, window, syntactic]
parser: spacy
embedding: {dimensions: 100, epochs: 10}  # a small corpus needs more passes than the paper's 5
