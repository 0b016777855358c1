"""A valid request for every call, with every field set."""

from copy import deepcopy

import numpy as np
import pytest

from coablate.data import tables, triples
from coablate.data.passages import Passage
from coablate.data.vectors import write_vectors
from coablate.rpc.pair_sets import by_digest
from coablate.v1 import evaluator_pb2 as evaluator
from coablate.v1 import filter_pb2 as filter_
from coablate.v1 import lemmatizer_pb2 as lemmatizer
from coablate.v1 import parser_pb2 as parser
from coablate.v1 import trainer_pb2 as trainer
from coablate.v1.text_pb2 import PairSet, Split
from coablate_flows.inputs.vectors.sources import store_vectors
from support.calls import (
    encode,
    literal_pair,
    passage_table,
    store_overlay,
    store_sentences,
    train_request,
)

TEXTS = ["white ice cream", *["some ice cream", "a white wall", "no more"] * 10]
SPLIT = Split(seed=1, reserve=0.5, drawn=[0, 1])
PAIRS = [{"concept": "snow", "trait": "white"}, {"concept": "coal", "trait": "black"}]
VECTORS = {"snow": [1, 0], "white": [2, 0], "coal": [0, 1], "black": [0, 2]}
SENTENCE = {
    "text": "white snow",
    "tokens": [
        {"form": "white", "lemma": "white"},
        {"form": "snow", "lemma": "snow", "start": 6, "part_of_speech": "NOUN"},
    ],
    "edges": [{"head": 1, "dependent": 1, "label": "amod"}],
}


@pytest.fixture(scope="session")
def valid(client, artifacts, tmp_path_factory):
    """By the name of its message."""
    folder = tmp_path_factory.mktemp("vectors")
    matrix = np.array(list(VECTORS.values()), np.float32)
    write_vectors(folder / "vectors", list(VECTORS), [1] * 4, matrix, range(4))
    vectors = artifacts.put_file(folder / "vectors")
    requests = [
        *text_requests(client, artifacts),
        trainer.GetVectorsRequest(vectors=vectors, words=["snow"]),
        *probe_requests(artifacts, vectors),
        *triple_requests(artifacts, vectors),
    ]
    by_name = {request.DESCRIPTOR.name: request for request in requests}
    return by_name | other_kinds(artifacts, vectors) | in_pieces(client, artifacts, by_name)


def in_pieces(client, artifacts, valid):
    surveyed, indexed = (client.send(valid[f"{n}Request"]).files for n in ("Survey", "Index"))
    ablate = deepcopy(valid["AblateRequest"])
    for field in ("shards", "rule", "view"):
        ablate.ClearField(field)
    ablate.surveyed.add(**surveyed)
    ablate.further.add(surveyed=ablate.surveyed)
    ablate.dataset.CopyFrom(by_digest(artifacts, ablate.dataset))
    encode = trainer.EncodeRequest(indexed=[dict(indexed)], split=SPLIT)
    explain = deepcopy(valid["ExplainRequest"])
    explain.scores.add(vectors=explain.vectors, contexts=explain.contexts)
    explain.vectors = explain.contexts = ""
    return {
        "AblateRequest of surveys": ablate,
        "EncodeRequest of indexes": encode,
        "ExplainRequest of scores": explain,
    }


def other_kinds(artifacts, vectors):
    pair = {"good": "Snow white", "bad": "Snow black"}
    texts = (f"{c} {t}" for c in ("Snow", "Coal") for t in ("white", "black"))
    scores = put(artifacts, tables.SENTENCE_SCORES, *((text, -1, 2) for text in texts))
    counts = put(artifacts, tables.VOCABULARY, ("snow", 1))
    scored = [{"arm": "a", "seed": 1, "sentences": scores, "word_counts": counts}]
    scored[0]["pretraining_counts"] = counts
    rated = {
        "ratings": [{"concept": "axis", "trait": "set", "value": 1}],
        "sets": [{"name": "set", "terms": ["white"]}],
        "axes": [{"name": "axis", "low": "coal", "high": "snow"}],
    }
    kinds = {
        "ratings": (models(vectors), "ratings", rated),
        "minimal_pairs": (scored, "preference", {"minimal_pairs": [pair]}),
        "templates": (scored, "preference", {"pairs": PAIRS, "templates": ["{concept} {trait}"]}),
    }
    task = {"seed": 1, "repeats": 1, "words": {"snow": "snow"}, "language": "en"}
    return {
        f"EvaluateRequest of {kind}": evaluator.EvaluateRequest(
            models=own,
            task=task | dataset | {"plugins": [{"name": probe}]},
            nouns=put(artifacts, tables.WORDS, ("wall",)),
        )
        for kind, (own, probe, dataset) in kinds.items()
    }


def put(artifacts, schema, *rows):
    return artifacts.put_table(tables.from_rows(schema, rows))


def text_requests(client, artifacts):
    text = artifacts.put_table(passage_table([Passage(0, 0, "doc", "Snow is white.")]))
    dataset = PairSet(pairs=[literal_pair("ice cream", "white")])
    for token in (dataset.pairs[0].concept.tokens[-1], dataset.pairs[0].trait.tokens[-1]):
        token.MergeFrom(type(token)(inflections=["x"], lemma="y", ambiguous_plurals=["z"]))
    for term in (dataset.pairs[0].concept, dataset.pairs[0].trait):
        term.capitals, term.part_of_speech, term.word = (
            term.text,
            "NOUN",
            term.text.replace(" ", "_"),
        )
        term.aliases.add(text=term.text, tokens=term.tokens, capitals=term.text.title())

    def parts(first_id):
        rows = ((n, ["NOUN"] * len(text.split())) for n, text in enumerate(TEXTS, first_id))
        return put(artifacts, tables.PARTS, *rows)

    def scanned_shard(first_id):
        shard = store_sentences(artifacts, TEXTS, first_id)
        targets = [{"dataset": dataset, "lemmas": shard["lemmas"]}]
        scan = filter_.ScanRequest(
            sentences=shard["sentences"], view="VIEW_TOKENS", targets=targets, parts=parts(first_id)
        )
        files = client.send(scan).files
        shard["joins"] = files["joins"]
        edges = put(artifacts, tables.EDGES, (first_id, [2], [0], ["amod"]))
        layers = {"hits": files["hits/0"], "mentions": files["mentions/0"], "edges": edges}
        return scan, shard, shard | layers | {"parts": scan.parts}

    (_, other, other_scanned), (scan, shard, scanned) = map(scanned_shard, (100, 0))
    sentences, lemmas = shard["sentences"], shard["lemmas"]
    rule = {"kind": "RULE_KIND_WINDOW", "window": 2, "count_words": True}
    parsing = {"language": "en", "backend": "PARSER_BACKEND_SPACY"}
    pattern = {
        "tokens": ['[{"POS": "NOUN", "NAME": "a"}]'],
        "dependencies": ['[{"RIGHT_ID": "a"}]'],
        "regex": ["(?P<a>ice)"],
    }
    with_parts = {"pattern": pattern, "parts": {"names": ["a"]}, "language": "en"}
    analysis = parser.AnalyzeShardRequest(
        sentences=sentences, candidates=[{"needs": [{"words": ["white"]}]}], **parsing
    )
    analyses = put(artifacts, tables.ANALYSES)
    keep = trainer.Keep(words=["ice"], word_list=put(artifacts, tables.WORDS, ("wall",)))
    training = train_request(artifacts, TEXTS, 1, keep, store_overlay(artifacts, []), sample=0.1)
    slopes = store_vectors(artifacts, {"some": np.ones(16, np.float32)})
    explain = trainer.ExplainRequest(
        **{name: getattr(training, name) for name in ("corpus", "overlay", "embedding", "seed")},
        vectors=slopes,
        contexts=slopes,
    )
    explain.embedding.engine = trainer.ENGINE_PAIRED
    return [
        lemmatizer.LemmatizeShardRequest(text=text, language="en"),
        lemmatizer.SplitShardRequest(text=text, language="en"),
        lemmatizer.TagCandidatesRequest(
            sentences=sentences, language="en", dataset=dataset, known=[lemmas, lemmas]
        ),
        lemmatizer.LemmatizeRequest(texts=["Snow is white."], language="en"),
        lemmatizer.AnalyzePairsRequest(pairs=PAIRS, language="en", names=[dataset.pairs[0].trait]),
        lemmatizer.ListStopWordsRequest(language="en"),
        parser.ParseShardRequest(sentences=sentences, hits=scanned["hits"], **parsing),
        parser.ParseRequest(sentences=[SENTENCE] * 2, **parsing),
        parser.CheckPatternRequest(backend="PARSER_BACKEND_SPACY", **with_parts),
        analysis,
        parser.MatchPatternRequest(sentences=sentences, analyses=analyses, **with_parts),
        filter_.AssociateRequest(
            shards=[other["sentences"], sentences],
            split=SPLIT,
            dataset=dataset,
            excluded=["a"],
            words=1,
            parts=[other_scanned["parts"], scanned["parts"]],
        ),
        scan,
        filter_.MatchRequest(shards=[other_scanned, scanned], rule=rule),
        filter_.SurveyRequest(shards=[scanned], rule=rule, dataset=dataset, view="VIEW_TOKENS"),
        filter_.AblateRequest(
            shards=[scanned],
            rule=rule,
            dataset=dataset,
            split=SPLIT,
            view="VIEW_TOKENS",
            dose=1,
            replacement="REPLACEMENT_RANDOM",
            spare=1,
        ),
        filter_.AblateSelectionRequest(
            shards=[scanned],
            dataset=dataset,
            split=SPLIT,
            selection=put(artifacts, tables.SELECTION, (0,)),
            draw_seed=1,
            dose=1,
            replacement="REPLACEMENT_RANDOM",
            spare=1,
            by_pattern=True,
            near_misses=artifacts.put_table(tables.NEAR_MISSES.empty_table()),
        ),
        filter_.FindNearMissesRequest(
            shards=[sentences],
            selection=put(artifacts, tables.SELECTION, (0,)),
            words=[{"choices": [{"words": ["is"]}], "window": 1}],
            regex=["is"],
        ),
        filter_.InsertRequest(
            shards=[sentences],
            dataset=dataset,
            split=SPLIT,
            sentences=put(artifacts, tables.INSERTED, ("A zorp.", 3, ["a", "zorp"])),
            times=1,
            min_count=1,
        ),
        filter_.RewriteRequest(
            shards=[sentences],
            split=SPLIT,
            sentences=put(artifacts, tables.REWRITTEN, (0, "A zorp.", 3, ["a", "zorp"])),
            unfinished=put(artifacts, tables.SELECTION, (0,)),
        ),
        filter_.FindPairsRequest(
            sentences=[SENTENCE] * 2, dataset=dataset, rule=rule, view="VIEW_TOKENS"
        ),
        trainer.IndexRequest(shards=[other, shard], view="VIEW_LEMMAS"),
        trainer.EncodeRequest(shards=[other, shard], split=SPLIT, view="VIEW_LEMMAS"),
        trainer.ResplitRequest(corpus=encode(artifacts, TEXTS), split=SPLIT),
        training,
        explain,
    ]


def inline_vectors():
    return [{"word": word, "values": values} for word, values in VECTORS.items()]


def models(vectors):
    return [{"arm": arm, "seed": 1, "vectors": vectors, "contexts": vectors} for arm in "ab"]


def probe_requests(artifacts, vectors):
    task = {
        "pairs": PAIRS,
        "probes": ["PROBE_ASSOCIATION"],
        "seed": 1,
        "repeats": 1,
        "words": {"snow": "snow"},
        "language": "en",
    }
    rows = [(arm, 1, "margin", "snow", "white", True, 0.5) for arm in "ab"]
    items = put(artifacts, tables.ITEMS, *rows)
    nouns = put(artifacts, tables.WORDS, ("wall",))
    lifts = [("with", 1, "margin", word, "white", 0.5, 0.1, 0.4) for word in ("snow", "coal")]
    measured = {
        "lifts": put(artifacts, tables.LIFTS, *lifts),
        "tests": put(artifacts, tables.TESTS, ("margin", "knows", 0.5, 0.5, True, 1, 0)),
        "no_share": True,
        "resamples": put(artifacts, tables.RESAMPLES),
    }
    arms = [m | {"arm": arm} for m, arm in zip(models(vectors), ("with", "blind"), strict=True)]
    pairs = [*PAIRS, {"concept": "milk", "trait": "white"}]
    compared = {"items": items, "first": "a", "second": "b", "contrast": "a-b", "selection_luck": 1}
    corpus = encode(artifacts, TEXTS)
    three_concepts = task | {"pairs": pairs, "words": {"milk": "snow"}}
    return [
        evaluator.MeasureLiftsRequest(
            models=arms, task=task, shuffles=9, decoys=[{"trait": "white", "words": ["wall"]}]
        ),
        evaluator.FindNearestRequest(models=arms, task=task, in_full_text=True),
        evaluator.MeasureLearningRequest(
            vectors=vectors, vocabulary=corpus.vocabulary, reserve=corpus.reserve
        ),
        evaluator.DifferentiateRequest(
            models=arms, task=three_concepts, concept="snow", compared=models(vectors)
        ),
        evaluator.AnswerQuestionsRequest(
            datasets=[measured | {"ladder": [{"name": "peers"}]}] * 2, equivalence={"margin": 0.1}
        ),
        evaluator.MeasureDifferenceRequest(
            task=task, first=arms, second=arms, first_share=0.5, second_share=0.5
        ),
        evaluator.JudgeDifferencesRequest(
            comparisons=[{"differences": put(artifacts, tables.DIFFERENCES), "untested": True}] * 2,
            equivalence={"margin": 0.1},
        ),
        # Only refusals are tried with it, so its one file need be no model.
        evaluator.ScoreSentencesRequest(
            files={"config.json": nouns},
            sentences=put(artifacts, tables.TEXTS, ("Snow.",)),
            further_sentences=[put(artifacts, tables.TEXTS, ("Coal.",))],
        ),
        evaluator.ListNounsRequest(language="en"),
        evaluator.SelectItemsRequest(task=task, vocabulary=list(VECTORS), nouns=nouns),
        evaluator.EvaluateRequest(models=models(vectors), task=task, nouns=nouns),
        evaluator.EstimateEffectsRequest(
            comparisons=[compared] * 2,
            equivalence={"margin": 0.1},
        ),
        evaluator.ProbeVectorsRequest(
            vectors=inline_vectors(), task=task, language="en", contexts=inline_vectors()
        ),
    ]


def triple_requests(artifacts, vectors):
    split = put(artifacts, triples.TRIPLES, ("snow", "coal", "white", True))
    readings = [put(artifacts, triples.READINGS, ("model", "snow", "white", 1.0, [0.5]))]
    training = {"triples": [split], "folds": "FOLDS_GROUPED"}
    inline = [{"first": "snow", "second": "coal", "attribute": "white", "label": True}] * 2
    return [
        evaluator.EvaluateTriplesRequest(
            models=models(vectors),
            systems=[{"system": "cosine", **training}],
            test=split,
            words={"snow": "snow"},
        ),
        evaluator.SelectTriplesRequest(
            systems=[{"system": "cosine", **training}],
            test=split,
            words={"snow": "snow"},
            vocabulary=list(VECTORS),
        ),
        evaluator.DiscriminateRequest(
            training={"system": "best", **training},
            vectors=vectors,
            splits={"test": split},
            readings=readings,
        ),
        evaluator.AskLanguageModelRequest(model="cross-encoder/ms-marco-MiniLM-L6-v2", pairs=PAIRS),
        evaluator.ListSystemWordsRequest(system="cosine", triples=inline),
        evaluator.JudgeTriplesRequest(
            system="best",
            triples=inline,
            vectors=inline_vectors(),
            training=inline,
            folds="FOLDS_GROUPED",
            readings=readings,
        ),
    ]
