# Two filters of Patil et al. 2024, on 3M words of Wikipedia. The first three paradigms are the ones
# that the filters aim at, and the others are controls.
name: wikipedia
corpora:
  wikipedia:
    path: ["../../data/wikipedia-en/AA/wiki_0?.bz2", "../../data/wikipedia-en/AA/wiki_1[0-8].bz2"]
    language: en
datasets:
  blimp:
    minimal_pairs: ../../data/blimp-all.tar.xz
    language: en
    paradigms:
      - existential_there_quantifiers_1
      - superlative_quantifiers_1
      - superlative_quantifiers_2
      - determiner_noun_agreement_1
      - regular_plural_subject_verb_agreement_1
      - anaphor_number_agreement
edits:
  there: {pattern: existential-there}
  superlatives: {pattern: superlative-quantifier}
# As in that paper, there is no placebo. For verdicts, delete this line, which adds six models.
arms: [with, without]
seeds: 3
