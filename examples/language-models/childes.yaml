# What does a small language model learn from 2M words of speech to children, if it never hears an
# existential `there`, or never a reflexive? Zorro's other paradigms are the controls.
# The engine is the transformer. For the baseline, add `embedding: {engine: ngram}`.
name: childes
corpora:
  childes:
    path: ../../data/childes
    language: en
    speakers: adults
    where: {age_months: {below: 48}}
datasets:
  zorro: {minimal_pairs: ../../data/zorro.tar.xz, language: en}
edits:
  there: {pattern: existential-there}
  reflexives: {pattern: reflexive}
seeds: 3
checkpoints: 4
