from collections import Counter

import numpy as np
import pytest
import torch
import transformers

from coablate.data import tables
from coablate.data.arms import EMPTY, in_reserve
from coablate.errors import InputError
from coablate.plugins import Training
from coablate.v1.trainer_pb2 import Embedding
from coablate_trainer.checkpoint import Checkpoint
from coablate_trainer.engines.transformer import network, new_model, training
from coablate_trainer.engines.transformer.batches import PADDING, in_parts, pack
from coablate_trainer.engines.transformer.hardware import Hardware
from coablate_trainer.engines.transformer.optimizer import starting_state, stepped
from coablate_trainer.engines.transformer.pretrained_model import PretrainedModel
from coablate_trainer.engines.transformer.sizes import CONTEXT, TransformerOptions
from coablate_trainer.engines.transformer.tokens import TokenText, train_tokenizer
from coablate_trainer.steps import TRAIN, open_arm
from support.calls import SPLIT, encode, train_request

TEXTS = [f"Año {n}, she said: <|endoftext|> isn't{' so' * (n % 7)} naïve." for n in range(60)]
IS_SPARE = in_reserve(np.arange(len(TEXTS)), SPLIT)
MAIN, RESERVE = np.flatnonzero(~IS_SPARE), np.flatnonzero(IS_SPARE)
OPTIONS = TransformerOptions(epochs=2, batch=8, vocabulary=300, dropout=0.1)
SIZE = OPTIONS.resolved
PROCESSOR = Hardware(torch.device("cpu"), torch.float32)


@pytest.fixture
def train(artifacts, tmp_path_factory):
    def train(swaps=(), checkpoint=None, report=lambda share: None, options=OPTIONS, seed=1, **job):
        overlay = artifacts.put_table(tables.from_rows(tables.OVERLAY, swaps))
        folder, counts = tmp_path_factory.mktemp("model"), Counter()
        with open_arm(artifacts, encode(artifacts, TEXTS), overlay) as text:
            job = Training(text, seed, 1, report, folder, "", counts, [], **job)
            trained = training.train(job, options, checkpoint or Checkpoint(folder / "never", 1e9))
        return trained, counts

    return train


def files(model):
    return {file.name: file.read_bytes() for file in model.folder.glob("*.*")}


def drawn_sentences(*sizes):
    chance = np.random.default_rng(0)
    return [chance.integers(1, 300, size, np.int32) for size in sizes]


def large_weights():
    """So that a glimpse of another sentence would show."""
    torch.manual_seed(0)
    weights = network.starting_weights(SIZE, 300, 1)
    return {name: torch.randn_like(matrix) * 0.2 for name, matrix in weights.items()}


def summed_loss(model, sentences):
    rows = [torch.tensor([[0, *sentence, 0]]) for sentence in sentences]
    return sum(model(ids, labels=ids).loss * (ids.shape[1] - 1) for ids in rows)


def distance(first, second):
    return max(((first[name] - second[name]).norm() / second[name].norm()) for name in second)


def test_packed_sentences_have_the_gradient_that_transformers_gives_them_alone(
    tmp_path, monkeypatch
):
    weights, sentences = large_weights(), drawn_sentences(1, 30, 7, 12, 150, 12, 3, 20, 2, 9, 31)
    network.save(weights, SIZE, tmp_path)
    model = transformers.AutoModelForCausalLM.from_pretrained(tmp_path)
    summed_loss(model, sentences).backward()
    expected = {name: matrix.grad for name, matrix in model.named_parameters()}
    assert expected.keys() == weights.keys()
    assert [rows.inputs.shape for rows in pack(sentences)] == [(1, 160), (3, 64)]

    def found(hardware):
        return new_model.slope(weights, SIZE, sentences, network.Kernels(), 0, hardware).gradients

    assert distance(found(PROCESSOR), expected) < 1e-4
    assert 1e-4 < distance(found(PROCESSOR._replace(precision=torch.bfloat16)), expected) < 0.1
    monkeypatch.setattr(new_model, "_TOKENS_IN_A_PASS", 40)
    assert distance(found(PROCESSOR), expected) < 1e-4


def test_packing_keeps_every_sentence_whole_unless_it_is_past_the_context():
    chance = np.random.default_rng(1)
    for _ in range(30):
        sentences = drawn_sentences(*chance.geometric(1 / chance.integers(2, 60), 40).clip(1, 511))
        found = []
        for rows in pack(sentences):
            real = rows.targets != PADDING
            starts = np.flatnonzero(rows.positions[real] == 0)[1:]
            in_order = np.concatenate([[*ids, 0] for ids in sentences])
            assert (in_order[rows.numbers[real]] == rows.targets[real]).all()
            parts = (np.split(array[real], starts) for array in (rows.inputs, rows.targets))
            found += [(a.tolist(), b.tolist()) for a, b in zip(*parts, strict=True)]
        assert sorted(found) == sorted(([0, *ids], [*ids, 0]) for ids in sentences)
        assert [id(s) for part in in_parts(sentences, 100) for s in part] == [*map(id, sentences)]
    long, short = pack([np.arange(1, 2 * CONTEXT), np.arange(1, 3)])[0].targets.tolist()
    assert (long, short[:4]) == (list(range(1, CONTEXT + 1)), [1, 2, 0, PADDING])


def test_a_step_moves_the_weights_as_the_optimisers_of_torch_do():
    weights = large_weights()
    theirs = {name: matrix.clone() for name, matrix in weights.items()}
    tables_of_tokens = {network.EMBEDDINGS: 0.12, network.HEAD: 0.006}
    matrices = [matrix for name, matrix in theirs.items() if name not in tables_of_tokens]
    groups = [{"params": [theirs[name]], "lr": rate} for name, rate in tables_of_tokens.items()]
    optimizers = [
        torch.optim.Adam(groups, betas=(0.9, 0.99)),
        torch.optim.Muon(matrices, lr=0.005, momentum=0.9, weight_decay=0),
    ]
    state = starting_state(weights)
    for step in (1, 2):
        gradients = {name: torch.randn_like(matrix) for name, matrix in weights.items()}
        # Its Adam is ours where a row's numbers are of one size, and far above the floor.
        for name in tables_of_tokens:
            gradients[name] = gradients[name].sign() * (10 + 50 * torch.rand(300, 1))
        state = stepped(state, gradients, 0.005, step)
        for name, matrix in theirs.items():
            matrix.grad = gradients[name]
        for optimizer in optimizers:
            optimizer.step()
    moves = [{name: end[name] - weights[name] for name in end} for end in (state.weights, theirs)]
    # Its Muon works in bf16.
    assert distance(*moves) < 0.05


def test_the_compiled_kernels_give_the_gradient_of_the_plain_ones_for_any_batch():
    kernels, weights = new_model._compiled_kernels(SIZE, 0, PROCESSOR), large_weights()
    assert kernels != network.Kernels()
    for sentences in (drawn_sentences(1), drawn_sentences(*range(1, 70))):
        with torch.compiler.set_stance("fail_on_recompile"):
            found = new_model.slope(weights, SIZE, sentences, kernels, 0, PROCESSOR).gradients
        expected = new_model.slope(
            weights, SIZE, sentences, network.Kernels(), 0, PROCESSOR
        ).gradients
        assert distance(found, expected) < 1e-4


def test_without_a_compiler_the_plain_kernels_are_used(monkeypatch, caplog):
    def refuse(*arguments):
        raise RuntimeError("No working C++ compiler found")

    monkeypatch.setattr(new_model, "_for_any_tokens", lambda kernel, settings: refuse)
    model = new_model.NewModel(range(300), SIZE, 0.25, 1, PROCESSOR)
    assert not model.compile()
    assert "No working C++ compiler" in caplog.text
    model.learn({1: drawn_sentences(3, 4)}, 0.005, 1)
    assert model.state.weights[network.HEAD].any()


def test_the_text_has_the_tokens_that_the_tokeniser_gives_its_sentences(artifacts, tmp_path):
    with open_arm(artifacts, encode(artifacts, TEXTS), "") as text:
        tokenizer, order = train_tokenizer(text, 300), text.ids()
        expected = [tokenizer(TEXTS[n])["input_ids"] for n in order]
        for read in (TokenText.word_by_word, TokenText.sentence_by_sentence):
            tokens = read(text, tokenizer, tmp_path / read.__name__)
            assert [ids.tolist() for ids in tokens.sentences(np.arange(len(MAIN)))] == expected
            assert tokens.usual_length == pytest.approx(np.mean([*map(len, expected)]) + 1)
    assert all(map(all, expected))


def test_a_space_before_punctuation_changes_no_token(train):
    tokenizer = transformers.AutoTokenizer.from_pretrained(train()[0].folder)
    tight, spaced = tokenizer(["so, she said 3.5... so?", "so , she said 3.5 ... so ?"]).input_ids
    assert tight == spaced
    assert tokenizer.decode(tight).strip() == "so, she said 3.5... so?"


def test_a_changed_sentence_changes_its_own_batch_and_no_other(train, monkeypatch):
    seen, real = [], new_model.slope

    def watched(weights, size, sentences, *others):
        seen[-1].append((np.concatenate(sentences).tobytes(), torch.initial_seed()))
        return real(weights, size, sentences, *others)

    monkeypatch.setattr(new_model, "slope", watched)
    arms = []
    for swaps in [(), [(MAIN[5], RESERVE[0])], [(MAIN[5], EMPTY)]]:
        seen.append([])
        arms.append(train(swaps))
    unedited = files(arms[0][0])
    for (model, counts), steps in zip(arms[1:], seen[1:], strict=True):
        changed = [name for name, content in files(model).items() if content != unedited[name]]
        assert changed == ["model.safetensors"]
        assert counts["steps"] == arms[0][1]["steps"] == len(steps)
        assert [draws for _, draws in steps] == [draws for _, draws in seen[0]]
        assert sum(a != b for a, b in zip(steps, seen[0], strict=True)) == OPTIONS.epochs
    seen.append([])
    train(seed=2)
    assert not {draws for _, draws in seen[0]} & {draws for _, draws in seen[-1]}


def test_a_batch_that_lost_all_its_sentences_is_still_a_step(train):
    _, counts = train([(number, EMPTY) for number in MAIN[1:]])
    assert counts["steps"] == OPTIONS.epochs * np.ceil(len(MAIN) / OPTIONS.batch)


@pytest.mark.parametrize("is_continued", [False, True])
def test_a_stopped_training_resumes_to_the_same_models(train, tmp_path, is_continued):
    def stop(share):
        if share > 0.6:
            raise KeyboardInterrupt

    job = {}
    if is_continued:
        job = {"start": train()[0].folder, "options": TransformerOptions(batch=4, start="mine")}
    with pytest.raises(KeyboardInterrupt):
        train(checkpoint=Checkpoint(tmp_path / "saved", 0), report=stop, checkpoints=3, **job)
    resumed, counts = train(checkpoint=Checkpoint(tmp_path / "saved", 1e9), checkpoints=3, **job)
    assert 0.6 < counts["resumed_steps"] / counts["steps"] < 0.7
    whole, _ = train(checkpoints=3, **job)
    assert [*map(files, resumed.earlier)] == [*map(files, whole.earlier)]
    assert files(resumed) == files(whole) == files(train(**job)[0]) != files(whole.earlier[-1])
    assert not (tmp_path / "saved").exists()


def test_a_pretrained_model_learns_the_loss_that_transformers_gives_its_sentences(train):
    folder, sentences = train()[0].folder, drawn_sentences(3, 20, 7)
    learner = PretrainedModel(folder, "mine", PROCESSOR.device)
    model = transformers.AutoModelForCausalLM.from_pretrained(folder)
    summed_loss(model, sentences).backward()
    torch.optim.Adam(model.parameters(), lr=0.01).step()
    learner.learn({1: sentences}, 0.01, 1)
    for found, expected in zip(learner.weights(), model.parameters(), strict=True):
        assert (found - expected).abs().mean() < 1e-5


def test_a_batch_has_so_many_tokens_or_so_many_sentences():
    given = [{}, {"batch_tokens": 256}, {"batch_tokens": 256, "batch": 5}, {"batch_tokens": 1}]
    assert [TransformerOptions(**keys).batch_sentences(16) for keys in given] == [128, 16, 5, 1]


def test_a_request_may_start_only_from_plain_files_and_with_an_engine_that_can(artifacts):
    request = train_request(artifacts, TEXTS)
    request.start["config.json"] = request.corpus.vocabulary
    with pytest.raises(InputError, match="cannot continue from a model"):
        TRAIN.recipe(request)
    request.embedding.CopyFrom(Embedding(plugin={"name": "transformer"}, min_count=1))
    assert TRAIN.recipe(request).key
    request.start["../config.json"] = request.corpus.vocabulary
    with pytest.raises(InputError, match="which is no plain name"):
        TRAIN.recipe(request)


def test_a_start_needs_its_files_and_brings_its_size(train):
    with pytest.raises(InputError, match="start must have a model's files"):
        train(options=TransformerOptions(start="mine"))
    with pytest.raises(ValueError, match="brings its own size"):
        TransformerOptions(start="mine", size="small")
