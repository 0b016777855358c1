"""Words' surprisals under small models with random weights, against the long way round."""

import math
import random

import numpy as np
import pytest

from coablate_evaluator.sentences.causal_model import CausalModel
from coablate_evaluator.sentences.packing import PackedRows
from support.calls import refusal

END = 0
# Some begin alike, one is longer than a row, and the last is too long for the model.
TEXTS = ["ab a b", "ab a ba", "ab aab", "b", "a", "ab a b a", "b b " * 20 + "a", "b " * 99 + "b"]


def save_model(folder, architecture, spaces):
    """Its tokens are the end, `a`, `b`, `ab`, a space, and a space with `a` or with `ab`."""
    import torch
    import transformers
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers

    space = "▁" if spaces == "sentencepiece" else "Ġ"
    tokens = ["<end>", "a", "b", "ab", space, f"{space}a", f"{space}ab"]
    merges = [(space, "a"), (f"{space}a", "b"), ("a", "b")]
    backend = Tokenizer(models.BPE({token: id_ for id_, token in enumerate(tokens)}, merges))
    if spaces == "sentencepiece":
        backend.pre_tokenizer, backend.decoder = pre_tokenizers.Metaspace(), decoders.Metaspace()
    else:
        backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=spaces == "before all")
        backend.decoder = decoders.ByteLevel()
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=backend, eos_token="<end>")
    tokenizer.save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 8, "num_hidden_layers": 2, "num_attention_heads": 1}
    config = transformers.AutoConfig.for_model(
        architecture, vocab_size=7, max_position_embeddings=128, initializer_range=0.5, **sizes
    )
    model = transformers.AutoModelForCausalLM.from_config(config).eval()
    model.save_pretrained(folder)
    return model, tokenizer


def plainly(model, tokenizer, text):
    """The sentence's log-probability, and its words' bits by Pimentel and Meister's formula."""
    import torch

    with torch.inference_mode():
        ids = tokenizer(text)["input_ids"]
        after = model(torch.tensor([[END, *ids]])).logits[0].double().softmax(1).numpy()
    spaced, unspaced = [END, 4, 5, 6], [END, 1, 2, 3]
    starts = [place for place, id_ in enumerate(ids) if id_ in spaced or not place]
    bits = []
    for start, end in zip(starts, [*starts[1:], len(ids)], strict=True):
        word = math.prod(after[place, ids[place]] for place in range(start, end))
        given = after[start, spaced if ids[start] in spaced else unspaced].sum()
        bits.append(-math.log2(word * after[end, spaced].sum() / given))
    return np.log(after[range(len(ids)), ids]).sum(), bits


# Bloom takes its positions from the columns, and so cannot share a row.
@pytest.mark.parametrize(
    ("architecture", "spaces"),
    [("gpt2", "between"), ("gpt2", "before all"), ("gpt2", "sentencepiece"), ("bloom", "between")],
)
def test_a_space_counts_towards_the_word_before_it(tmp_path, architecture, spaces):
    model, tokenizer = save_model(tmp_path, architecture, spaces)
    scorer = CausalModel(tmp_path, "It")
    *rows, too_long = scorer.score(TEXTS)
    assert [row[0] for row in rows] == TEXTS[:-1]
    for text, total, tokens, surprisals in rows:
        expected_total, expected_bits = plainly(model, tokenizer, text)
        assert total == pytest.approx(expected_total, abs=1e-3)
        assert surprisals == pytest.approx(expected_bits, abs=1e-3)
        assert tokens == len(tokenizer(text)["input_ids"])
    assert (too_long[1], too_long[3]) == (None, None)
    assert bool(scorer._row_width) == (architecture == "gpt2")


def test_odd_spaces_belong_to_no_word_and_a_start_token_can_be_left_out(tmp_path):
    import torch

    model, tokenizer = save_model(tmp_path, "gpt2", "between")
    scorer = CausalModel(tmp_path, "It")
    plain, trailing, doubled, blank = (
        row[3] for row in scorer.score(["ab a", "ab a ", "ab  a", " "])
    )
    assert trailing == pytest.approx(plain)
    assert (len(doubled), doubled[0], len(blank)) == (2, pytest.approx(plain[0]), 0)
    ids = torch.tensor([tokenizer("ab a ab")["input_ids"]])
    [(_, total, _, surprisals)] = scorer.score(["ab a ab"], after_start=False)
    assert total == pytest.approx(-2 * model(ids, labels=ids).loss.item())
    assert surprisals[0] == 0 < surprisals[1]


@pytest.mark.parametrize("width", [0, 5, 16])
def test_a_packed_token_sees_just_its_own_sentence(width):
    chance = random.Random(width)
    sequences = [chance.choices([1, 2], k=chance.randint(1, 8)) for _ in range(200)]
    rows, seen = PackedRows(sequences, width), []
    for batch in rows.batches(40):
        visible = batch.visible()
        for row, column in zip(*np.nonzero(batch.is_filled), strict=True):
            sees = visible[row, column] if batch.is_shared else slice(column + 1)
            seen.append((batch.tokens[row, sees].tolist(), batch.positions[row, column]))
    for sequence, path in zip(sequences, rows.paths, strict=True):
        assert [seen[place] for place in path] == [(sequence[: n + 1], n) for n in range(len(path))]
        assert rows.before[path[1:]].tolist() == path[:-1]
    assert width < 16 or len(seen) < sum(map(len, sequences)) / 2


def test_a_sentence_follows_its_tokenisers_own_start_and_a_model_needs_a_tokeniser(tmp_path):
    import torch
    from tokenizers import Tokenizer, models, pre_tokenizers, processors
    from transformers import GPT2Config, GPT2LMHeadModel, PreTrainedTokenizerFast

    torch.manual_seed(0)
    config = GPT2Config(vocab_size=5, n_embd=8, n_layer=1, n_head=1, initializer_range=1.0)
    (model := GPT2LMHeadModel(config).eval()).save_pretrained(tmp_path)
    assert "It has no tokeniser" in refusal(CausalModel, tmp_path, "It")[1]

    words = Tokenizer(models.WordLevel({"<end>": 0, "<go>": 1, "a": 2, "b": 3, "?": 4}, "?"))
    words.pre_tokenizer = pre_tokenizers.Whitespace()
    marks = [("<go>", 1), ("<end>", 0)]
    words.post_processor = processors.TemplateProcessing("<go> $A <end>", special_tokens=marks)
    PreTrainedTokenizerFast(tokenizer_object=words, eos_token="<end>").save_pretrained(tmp_path)
    ids = torch.tensor([[1, 2, 3]])
    expected = pytest.approx(-2 * model(ids, labels=ids).loss.item())
    [(*row, surprisals)] = CausalModel(tmp_path, "It").score(["a b"])
    assert row == ["a b", expected, 2]
    # Each of its tokens is a whole word, so there is nothing to correct.
    assert -surprisals.sum() * math.log(2) == expected
