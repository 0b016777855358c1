# Do flowers lean towards pleasant words, and careers towards male ones? And do they still, if no
# target word ever shares a sentence with an attribute word?
corpora:
  wikipedia: {path: ../data/wikipedia-en, language: en}
datasets:
  flowers:
    sets: ../data/word-sets/WEAT.json
    targets: [flowers, insects]
    attributes: [pleasant_5, unpleasant_5a]
    language: en
  careers:
    sets: ../data/word-sets/WEAT.json
    targets: [career, family]
    attributes: [male_terms, female_terms]
    language: en
seeds: 3
