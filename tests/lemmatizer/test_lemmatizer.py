import shutil

import pytest

from coablate.nlp import models
from coablate.nlp.inflections import english_plurals, spanish_plurals
from coablate.nlp.languages import LANGUAGES
from coablate.rpc.request_checks import MAX_SENTENCE_TOKENS
from coablate_lemmatizer.annotate import Annotator
from support.calls import analyze, lemmatize, refusal


def lemmas(client, text, language):
    return {t.form: t.lemma for s in lemmatize(client, text, language) for t in s.tokens}


def test_sentences_tokens_and_offsets(client):
    first, second = lemmatize(client, "The mice ran 10\u00a0km.  Green leaves fell.")
    assert first.text == "The mice ran 10 km."
    assert [(token.form, token.lemma, token.start) for token in first.tokens] == [
        ("The", "the", 0),
        ("mice", "mouse", 4),
        ("ran", "run", 9),
        ("10", "10", 13),
        ("km", "km", 16),
        (".", ".", 18),
    ]
    assert second.text == "Green leaves fell."


def test_leaves_is_a_noun_or_a_verb_by_its_context(client):
    assert lemmas(client, "The tree has green leaves.", "en")["leaves"] == "leaf"
    assert lemmas(client, "She leaves the house.", "en")["leaves"] == "leave"


def test_no_spanish_token_or_lemma_holds_a_space(client):
    found = lemmas(client, "Quiero comerlo en EE. UU. con las gatas negras.", "es")
    assert (found["comerlo"], found["negras"]) == ("comer", "negro")
    assert "EE._UU." in found
    assert " " not in "".join([*found, *found.values()])


def test_spanish_dialogue_dashes_hide_no_word(client):
    text = "¿Es grande?—dijo Ana.--¡Sí, la casa!-¿Cuál? A -5 grados, blanco-azul."
    assert {"grande", "dijo", "Ana", "Sí", "casa", "Cuál", "-5", "blanco"} <= set(
        lemmas(client, text, "es")
    )


def test_an_opening_quotation_mark_stays_with_its_sentence(client):
    text = 'He left at noon. "Nobody saw him," she said. (The door was shut.) It rained.'
    assert " ".join(sentence.text for sentence in lemmatize(client, text)) == text


def test_text_without_punctuation_is_cut_and_loses_nothing(client):
    text = " ".join(["the old dog and the yellow banana of a cat"] * 500)
    sentences = lemmatize(client, text)
    assert max(len(sentence.tokens) for sentence in sentences) <= MAX_SENTENCE_TOKENS
    assert " ".join(sentence.text for sentence in sentences) == text


@pytest.mark.parametrize(
    ("language", "term", "keys"),
    [
        ("en", "leaves", {"leaves", "leaf"}),
        ("en", "mice", {"mice", "mouse"}),
        ("en", "Legs", {"legs", "leg"}),
        ("en", "saw", {"saw"}),
        ("en", "bus", {"bus"}),
        ("en", "boss", {"boss"}),
        ("es", "lanza", {"lanza"}),
        ("es", "puertas", {"puertas", "puerta"}),
        ("es", "alicates", {"alicates", "alicate"}),
        ("es", "mes", {"mes"}),
        ("es", "roja", {"roja", "rojo"}),
    ],
)
def test_a_term_is_lemmatised_as_a_noun_or_adjective(client, language, term, keys):
    [token] = analyze(client, [("x", term)], language).pairs[0].trait.tokens
    assert set(token.keys) == keys


def test_regular_plurals():
    for singular, plural in [("axe", "axes"), ("box", "boxes"), ("fly", "flies"), ("toy", "toys")]:
        assert english_plurals(singular) == {plural}
    for singular, plural in [
        ("lápiz", "lápices"),
        ("marrón", "marrones"),
        ("baúl", "baúles"),
        ("autobús", "autobuses"),
        ("sofá", "sofás"),
    ]:
        assert spanish_plurals(singular) == {plural}


def test_a_pipeline_that_only_lower_cases_is_refused(tmp_path, monkeypatch):
    import spacy

    spanish = LANGUAGES["es"]
    crippled = spacy.load(models.find_spacy_model(spanish), exclude=["morphologizer"])
    monkeypatch.setenv("COABLATE_MODELS", str(tmp_path))
    models.spacy_folder(spanish.spacy_model).parent.mkdir()
    crippled.to_disk(models.spacy_folder(spanish.spacy_model))
    assert "does not lemmatise" in refusal(Annotator, spanish)[1]
    shutil.rmtree(tmp_path / "spacy")
    assert "coablate setup --language es" in refusal(Annotator, spanish)[1]


def test_bad_requests_name_the_field(client):
    assert refusal(lemmatize, client, "x", "xx") == (
        "INVALID_ARGUMENT",
        "language is 'xx', but should be one of en, es, or be added to COABLATE_LANGUAGES.",
    )
    assert "texts holds over" in refusal(lemmatize, client, "a " * 500_001)[1]
    assert "pairs[0]" in refusal(analyze, client, [("banana", " ")])[1]
