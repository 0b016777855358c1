# Which of 2M words of Wikipedia teach a model that "these" goes with a plural noun?
#   coablate explain wikipedia-explained.yaml --out explained
name: wikipedia-explained
corpora:
  wikipedia:
    path: ["../../data/wikipedia-en/AA/wiki_0?.bz2", "../../data/wikipedia-en/AA/wiki_1[0-2].bz2"]
    language: en
datasets:
  agreement:
    minimal_pairs: ../../data/blimp-all.tar.xz
    paradigms: [determiner_noun_agreement_1]
    language: en
seeds: 1
