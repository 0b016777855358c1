name: demo
corpora:
  wordnet: {path: ../../build/wordnet.txt, language: en, format: text}  # `make demo` writes it
datasets:
  colour: {path: colour.csv, language: en}
  nonsense control: {path: shuffled.csv, language: en}  # the same things, with colours at random
