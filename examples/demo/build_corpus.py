"""Write the demo's corpus: WordNet's definitions, each after its headword, and its examples."""

import sys
from pathlib import Path

from coablate.nlp.wordnet import open_wordnet


def main(target: Path) -> None:
    lines = []
    for synset in open_wordnet().all_synsets():
        headword = synset.lemma_names()[0].replace("_", " ")
        # Only a space follows the headword, since under the view `raw` a colon would join it.
        lines += [f"{headword} {synset.definition()}", *synset.examples()]
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_suffix(".draft")
    draft.write_text("\n".join(lines) + "\n", encoding="utf-8")
    draft.replace(target)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
