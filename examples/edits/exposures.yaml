# How many exposures does a new fact need? Six invented words are each inserted with a colour.
# docs/development.md says where the corpus comes from.
name: exposures
corpora:
  wikipedia:
    path: ['../../data/wikipedia-en/AA/wiki_0?.bz2', '../../data/wikipedia-en/AA/wiki_1[0-4].bz2']
    language: en
datasets:
  # The invented words with their colours, and six real ones to compare with.
  told: {path: told.csv, language: en}
  # A control: the invented words with colours that they are never told to have.
  untold: {path: untold.csv, language: en}
edits:
  invented: {insert: told.txt, times: [1, 4, 16, 64, 256]}
arms: [with, inserted]
seeds: 3
probes: [margin, association]
