# Do people's ratings of colours follow from the vectors, and do they still without the sentences
# in which a rated word meets a colour?
corpora:
  wikipedia: {path: ../data/wikipedia-en, language: en}
datasets:
  # Nine colours on 17 scales such as cold-hot, from Saysani, Corballis and Corballis (2021).
  scales: {ratings: ../data/ratings/saysani_data.tsv, language: en}
  # How often objects have each of 11 colours, from Paik et al. (2021). The ratings name the
  # objects in the plural, and the second file has the singular of those that have one.
  objects:
    ratings: ../data/ratings/coda-annotations.jsonl
    join: ../data/ratings/coda-objects.jsonl
    concept_column: [object_s, object_pl]
    aliases: {gray: grey}
    language: en
seeds: 3
