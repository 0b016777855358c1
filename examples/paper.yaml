# The whole grid of Anderson & Camacho-Collados (2022): 135 comparisons.
# docs/first-paper.md says where each file comes from. Run `coablate plan` on it first.
name: paper
protocol: paper
corpora:
  umbc: {path: paper/umbc, language: en}
  wiki-en: {path: paper/enwiki, language: en}
  wee-wiki-en: {path: paper/enwiki, language: en, pageviews: paper/pageviews, min_views: 10}
  es1b: {path: paper/es1b, language: es}
  wiki-es: {path: paper/eswiki, language: es}
  wee-wiki-es: {path: paper/eswiki, language: es, pageviews: paper/pageviews, min_views: 10}
datasets:
  mcrae-colour: {name: mcrae-colour}
  mcrae-components: {name: mcrae-components}
  mcrae-materials: {name: mcrae-materials}
  mcrae-size-shape: {name: mcrae-size-shape}
  mcrae-tactile: {name: mcrae-tactile}
  norms-colour: {name: norms-colour}
  norms-components: {name: norms-components}
  norms-materials: {name: norms-materials}
  norms-size-shape: {name: norms-size-shape}
  norms-tactile: {name: norms-tactile}
  mcrae-es-colour: {name: mcrae-es-colour}
  mcrae-es-components: {name: mcrae-es-components}
  mcrae-es-materials: {name: mcrae-es-materials}
  mcrae-es-size-shape: {name: mcrae-es-size-shape}
  mcrae-es-tactile: {name: mcrae-es-tactile}
rules: [sentence, window, syntactic]
parser: stanza
published:
  multiclass: paper/results.csv
  binary: paper/results-binary.csv
