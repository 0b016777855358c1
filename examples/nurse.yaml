# For `coablate explain`: which sentences make `nurse` lean towards female words?
corpora:
  wikipedia: {path: ../data/wikipedia-en, language: en}
datasets:
  nurse:
    sets: ../data/word-sets/WEAT.json
    targets: [nurse]
    attributes: [female_terms, male_terms]
    language: en
seeds: 3
