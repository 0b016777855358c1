# docs/development.md says where the novels come from.
name: novels
corpora:
  novels: {path: ../data/novels-es, language: es}
datasets:
  colour: {name: mcrae-es-colour}
  components: {name: mcrae-es-components}
  materials: {name: mcrae-es-materials}
  size-shape: {name: mcrae-es-size-shape}
  tactile: {name: mcrae-es-tactile}
seeds: 3
