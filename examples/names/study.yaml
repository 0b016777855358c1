# Does the model know the capitals, and does it still without any sentence that names a country
# beside a capital? capitals.csv gives each its other names, and keeps Turkey apart from the bird.
name: names
corpora:
  wikipedia: {path: ../../data/wikipedia-en/AA/wiki_0*.bz2, language: en}
datasets:
  capitals:
    path: capitals.csv
    language: en
probes: [margin, rank]
seeds: 3
