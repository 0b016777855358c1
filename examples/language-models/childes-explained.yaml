# A model that never hears "these dogs" may still prefer it to "these dog". What taught it?
#   coablate explain childes-explained.yaml --edit plurals --out explained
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
    paradigms: [agreement_determiner_noun-between_neighbors]
    language: en
edits:
  plurals: {pattern: ../patterns/plural-demonstrative.yaml}
seeds: 3
