# A model that never hears "these big dogs" may still prefer it to "these big dog". What taught it?
#   coablate explain childes-explained.yaml --edit adjectives --out explained
name: childes-explained
corpora:
  childes:
    path: ../../data/childes
    language: en
    speakers: adults
    where: {age_months: {below: 48}}
datasets:
  agreement:
    minimal_pairs: ../../data/zorro.tar.xz
    paradigms: [agreement_determiner_noun-across_1_adjective]
    language: en
edits:
  adjectives: {pattern: demonstrative-adjective}
seeds: 3
