"""The study as the paper describes it, in one process: a baseline with nothing of ours in it.

Usage: python -m benchmarks.plain STUDY.json
"""

import json
import random
import sys
import tempfile
from pathlib import Path

import spacy
from gensim.models import Word2Vec
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

# A sentence's text and its lemmas.
Sentence = tuple[str, set[str]]


def train(sentences: list[Sentence], seed: int) -> Word2Vec:
    with tempfile.NamedTemporaryFile("w") as file:
        file.writelines(f"{text}\n" for text, _ in sentences)
        file.flush()
        return Word2Vec(corpus_file=file.name, vector_size=300, window=10, workers=1, seed=seed)


def accuracy(model: Word2Vec, traits: dict[str, str]) -> float:
    known = [concept for concept in traits if concept in model.wv]
    folds = StratifiedKFold(3, shuffle=True, random_state=33)
    classifier = SVC(kernel="linear", class_weight="balanced")
    labels = [traits[concept] for concept in known]
    return float(cross_val_score(classifier, model.wv[known], labels, cv=folds).mean())


def ablate(main: list[Sentence], reserve: list[Sentence], traits: dict[str, str]) -> list[Sentence]:
    def matches(sentence: Sentence) -> bool:
        lemmas = sentence[1]
        return any(traits[concept] in lemmas - {concept} for concept in lemmas & traits.keys())

    spare = (sentence for sentence in reserve if not matches(sentence))
    return [next(spare) if matches(sentence) else sentence for sentence in main]


def main(study: Path) -> None:
    given = json.loads(study.read_bytes())
    nlp = spacy.load(given["model"])
    threadpool_limits(1)
    sentences = [
        (sentence.text, {token.lemma_.lower() for token in sentence})
        for doc in nlp.pipe(given["paragraphs"])
        for sentence in doc.sents
    ]
    random.Random(0).shuffle(sentences)
    kept, reserve = sentences[len(sentences) // 5 :], sentences[: len(sentences) // 5]
    for seed in range(1, given["seeds"] + 1):
        whole = train(kept, seed)
        for traits in given["datasets"]:
            without = train(ablate(kept, reserve, traits), seed)
            print(seed, accuracy(whole, traits), accuracy(without, traits), file=sys.stderr)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
