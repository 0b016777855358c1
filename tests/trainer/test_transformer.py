from collections import Counter

import numpy as np
import pytest
import torch

from coablate.data import tables
from coablate.data.arms import EMPTY, in_reserve
from coablate.plugins import Training
from coablate_trainer.checkpoint import Checkpoint
from coablate_trainer.engines.transformer import training
from coablate_trainer.engines.transformer.batches import pack
from coablate_trainer.engines.transformer.sizes import CONTEXT, TransformerOptions
from coablate_trainer.engines.transformer.tokens import TokenText, train_tokenizer
from coablate_trainer.steps import open_arm
from support.calls import SPLIT, encode

TEXTS = [f"Año {n}, she said: <|endoftext|> isn't{' so' * (n % 7)} naïve." for n in range(60)]
IS_SPARE = in_reserve(np.arange(len(TEXTS)), SPLIT)
MAIN, RESERVE = np.flatnonzero(~IS_SPARE), np.flatnonzero(IS_SPARE)
OPTIONS = TransformerOptions(epochs=2, batch=8, vocabulary=300, dropout=0.1)


@pytest.fixture
def train(artifacts, tmp_path_factory):
    def train(swaps=(), checkpoint=None, report=lambda share: None):
        overlay = artifacts.put_table(tables.from_rows(tables.OVERLAY, swaps))
        folder, counts = tmp_path_factory.mktemp("model"), Counter()
        with open_arm(artifacts, encode(artifacts, TEXTS), overlay) as text:
            job = Training(text, 1, 1, report, folder, "", counts, [])
            training.train(job, OPTIONS, checkpoint or Checkpoint(folder / "never", 1e9))
        return {file.name: file.read_bytes() for file in folder.glob("*.*")}, counts

    return train


def test_packed_sentences_have_the_loss_that_they_have_alone():
    model, chance = training.new_model(OPTIONS.resolved, 300, 0, 1), np.random.default_rng(0)
    # Large weights, so that a glimpse of another sentence would show.
    for weights in model.parameters():
        weights.data.normal_(0, 0.3)
    sentences = [chance.integers(1, 300, size, np.int32) for size in (1, 30, 7, 12, 12, 3, 20)]
    alone = 0
    for sentence in sentences:
        ids = torch.tensor([[0, *sentence, 0]])
        alone += model(ids, labels=ids).loss.item() * (len(sentence) + 1)
    assert len((batch := pack(sentences)).inputs) == 3
    assert training.summed_loss(model, batch).item() == pytest.approx(alone, rel=1e-5)
    assert pack([np.arange(1, 2 * CONTEXT)]).targets.tolist() == [list(range(1, CONTEXT + 1))]


def test_the_text_has_the_tokens_that_the_tokeniser_gives_its_sentences(artifacts, tmp_path):
    with open_arm(artifacts, encode(artifacts, TEXTS), "") as text:
        tokenizer, order = train_tokenizer(text, 300), text.ids()
        tokens = TokenText(text, tokenizer, tmp_path / "tokens").sentences(0, len(MAIN))
    assert [each.tolist() for each in tokens] == [tokenizer(TEXTS[n])["input_ids"] for n in order]
    assert all(each.all() for each in tokens)


def test_a_changed_sentence_changes_its_own_batch_and_no_other(train, monkeypatch):
    seen, real = [], training.summed_loss

    def watched(model, batch):
        seen[-1].append((batch.inputs.tobytes(), torch.get_rng_state().numpy().tobytes()))
        return real(model, batch)

    monkeypatch.setattr(training, "summed_loss", watched)
    arms = []
    for swaps in [(), [(MAIN[5], RESERVE[0])], [(MAIN[5], EMPTY)]]:
        seen.append([])
        arms.append(train(swaps))
    for (files, counts), steps in zip(arms[1:], seen[1:], strict=True):
        assert [name for name in files if files[name] != arms[0][0][name]] == ["model.safetensors"]
        assert counts["steps"] == arms[0][1]["steps"] == len(steps)
        assert [draws for _, draws in steps] == [draws for _, draws in seen[0]]
        assert sum(a != b for a, b in zip(steps, seen[0], strict=True)) == OPTIONS.epochs


def test_a_stopped_training_resumes_to_the_same_weights(train, tmp_path):
    def stop(share):
        if share > 0.6:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(checkpoint=Checkpoint(tmp_path / "saved", 0), report=stop)
    files, counts = train(checkpoint=Checkpoint(tmp_path / "saved", 1e9))
    assert 0.6 < counts["resumed_steps"] / counts["steps"] < 0.7
    assert files == train()[0]
    assert not (tmp_path / "saved").exists()
