# What did the speeches after 1980 contribute? Here: whether words of social policy lean towards
# the family or towards the government, more than words of statecraft do.
# docs/development.md says where the corpus comes from.
name: speeches
corpora:
  speeches: {path: ../../data/state-of-the-union/speeches.jsonl.gz, language: en}
datasets:
  framing:
    sets: framing.json
    targets: [welfare, statecraft]
    attributes: [family, government]
    language: en
edits:
  after-1980: {where: {year: {above: 1980}}}
replacement: none
arms: [with, without, placebo]
probes: margin
