# Does a small language model learn which quantifiers follow `there is` without ever seeing one
# there? The other two paradigms are controls. It takes about half a CPU hour.
name: language-models
corpora:
  wikipedia: {path: "../../data/wikipedia-en/AA/wiki_0[0-5].bz2", language: en}
datasets:
  existential: {minimal_pairs: ../../data/blimp/existential_there_quantifiers_1.jsonl, language: en}
  determiners: {minimal_pairs: ../../data/blimp/determiner_noun_agreement_1.jsonl, language: en}
  agreement:
    minimal_pairs: ../../data/blimp/regular_plural_subject_verb_agreement_1.jsonl
    language: en
edits:
  there: {pattern: existential-there}
seeds: 3
embedding: {engine: transformer, epochs: 1}
options:
  transformer: {size: tiny, batch: 24}
