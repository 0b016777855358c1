"""Runs inside an image, for check_images.py: `python - NAME ADDRESS` calls that image's server.

The imports are local, because the image `minio` has no coablate.
"""

import os
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.request import ProxyHandler, build_opener

LIBRARIES = {
    "lemmatizer": {"spacy"},
    "parser": {"spacy"},
    "trainer": {"gensim", "numba"},
    "evaluator": {"nltk", "sklearn"},
    "prefect": {"prefect", "matplotlib"},
    "worker": {"prefect", "matplotlib"},
}
MODELS = {
    **{name: {"spacy"} for name in ("lemmatizer", "parser")},
    **{name: {"nltk_data"} for name in ("evaluator", "prefect", "worker")},
}
# The variants' libraries, each with a folder of models of its name.
OPTIONAL = {"parser": "stanza", "evaluator": "transformers"}


def expect(found: object, wanted: object) -> None:
    if found != wanted:
        sys.exit(f"Expected {wanted!r}, and got {found!r}.")


def check_contents(name: str) -> None:
    libraries, models = LIBRARIES.get(name, set()), MODELS.get(name, set())
    if name in OPTIONAL and find_spec(OPTIONAL[name]):
        libraries, models = libraries | {OPTIONAL[name], "torch"}, models | {OPTIONAL[name]}
    known = {"torch", *OPTIONAL.values()}.union(*LIBRARIES.values())
    expect({library for library in known if find_spec(library)}, libraries)
    expect({folder.name for folder in Path("/opt/models").glob("*")}, models)


def page(address: str, path: str) -> str:
    with build_opener(ProxyHandler({})).open(f"http://{address}{path}", timeout=30) as answer:
        return str(answer.read().decode())


def sentence(text: str) -> Any:
    from coablate.v1.text_pb2 import Sentence, Token

    tokens = [Token(form=word, lemma=word, start=text.index(word)) for word in text.split()]
    return Sentence(text=text, tokens=tokens)


def lemmatizer(client: Any) -> str:
    from coablate.v1.lemmatizer_pb2 import LemmatizeRequest

    for language, text, lemma in (("en", "The mice ran.", "mouse"), ("es", "Los gatos.", "gato")):
        answer = client.send(LemmatizeRequest(texts=[text], language=language))
        expect(answer.texts[0].sentences[0].tokens[1].lemma, lemma)
    return "lemmatized English and Spanish"


def parser(client: Any) -> str:
    from coablate.v1.parser_pb2 import ParseRequest

    backends = ["SPACY", *(["STANZA"] if find_spec("stanza") else [])]
    cases = (("en", "We ate yellow bananas", (3, 2)), ("es", "Ella tiene un coche rojo", (3, 4)))
    for backend in backends:
        for language, text, edge in cases:
            request = ParseRequest(
                sentences=[sentence(text)], language=language, backend=f"PARSER_BACKEND_{backend}"
            )
            edges = client.send(request).sentences[0].edges
            expect([(each.head, each.dependent) for each in edges if each.label == "amod"], [edge])
    return "parsed English and Spanish"


def filter_(client: Any) -> str:
    from coablate.v1.filter_pb2 import RULE_KIND_SENTENCE, FindPairsRequest, Rule
    from coablate.v1.text_pb2 import PairSet, Term, TermPair, TermToken

    concept, trait = (Term(text=w, tokens=[TermToken(keys=[w])]) for w in ("banana", "yellow"))
    request = FindPairsRequest(
        sentences=[sentence("one green banana"), sentence("one yellow banana")],
        dataset=PairSet(pairs=[TermPair(concept=concept, trait=trait)]),
        rule=Rule(kind=RULE_KIND_SENTENCE),
    )
    expect([match.sentence for match in client.send(request).matches], [1])
    return "found a pair"


def trainer(client: Any) -> str:
    from coablate.data import tables
    from coablate.settings import load_settings
    from coablate.store.artifacts import Artifacts
    from coablate.v1 import text_pb2, trainer_pb2

    rows = [
        (id_, "one", "ripe yellow banana", ["ripe", "yellow", "banana"], [0, 5, 12])
        for id_ in range(100)
    ]
    shard = Artifacts.from_settings(load_settings()).put_table(
        tables.from_rows(tables.SENTENCES, rows)
    )
    encode = trainer_pb2.EncodeRequest(
        shards=[{"sentences": shard}], split={"reserve": 0.2}, view=text_pb2.VIEW_RAW
    )
    corpus = dict(client.send(encode).files)
    counts = dict.fromkeys(("window", "epochs", "negatives", "min_count", "threads"), 1)
    for engine in (trainer_pb2.ENGINE_PAIRED, trainer_pb2.ENGINE_GENSIM):
        embedding = trainer_pb2.Embedding(
            engine=engine,
            architecture=trainer_pb2.ARCHITECTURE_CBOW,
            dimensions=16,
            alpha=0.025,
            min_alpha=0.0001,
            **counts,
        )
        train = trainer_pb2.TrainRequest(
            corpus=corpus, embedding=embedding, keep={"everything": True}
        )
        vectors = client.send(train).files["vectors"]
        answer = client.send(trainer_pb2.GetVectorsRequest(vectors=vectors, words=["ripe", "red"]))
        expect(
            ([len(each.values) for each in answer.vectors], list(answer.missing)), ([16], ["red"])
        )
    expect(any(Path(os.environ["NUMBA_CACHE_DIR"]).rglob("*.nbc")), True)
    return "trained with both engines, and kept the compiled kernel"


def evaluator(client: Any) -> str:
    from coablate.data import tables
    from coablate.settings import load_settings
    from coablate.store.artifacts import Artifacts
    from coablate.v1.evaluator_pb2 import AskLanguageModelRequest, ListNounsRequest

    artifacts = Artifacts.from_settings(load_settings())
    for language, noun in (("en", "banana"), ("es", "gato")):
        nouns = client.send(ListNounsRequest(language=language)).files["nouns"]
        expect(noun in artifacts.read_table(nouns, tables.WORDS).column(0).to_pylist(), True)
    if not find_spec("transformers"):
        return "listed WordNet's nouns in English and Spanish"
    from coablate.nlp.language_models import DEFAULT_MODELS

    pairs = [{"concept": "banana", "trait": "yellow"}]
    asked = client.send(AskLanguageModelRequest(model=DEFAULT_MODELS[0], pairs=pairs))
    expect(list(asked.files), ["readings"])
    return "listed WordNet's nouns, and asked the language model"


CALLS = {
    "lemmatizer": lemmatizer,
    "parser": parser,
    "filter": filter_,
    "trainer": trainer,
    "evaluator": evaluator,
}


def main(name: str, address: str) -> str:
    check_contents(name)
    if name == "prefect":
        expect("<title>Prefect" in page(address, "/"), True)
        return "served its web page"
    if name not in CALLS:
        return "healthy"
    from coablate.rpc.embedded import open_services
    from coablate.settings import load_settings

    os.environ[f"COABLATE_{name.upper()}_ADDRESS"] = address
    with open_services(load_settings()) as client:
        return CALLS[name](client)


if __name__ == "__main__":
    print(main(*sys.argv[1:]))
