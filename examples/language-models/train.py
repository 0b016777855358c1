"""Trains a model on each arm that `coablate export arms` wrote, and scores its sentences.

Usage: python train.py FOLDER

It stands for a lab's own trainer, and uses nothing of coablate. It needs transformers, datasets and
accelerate.
"""

import csv
import json
import math
import re
import sys
from pathlib import Path

import torch
import transformers
from datasets import load_dataset


def read(path):
    kind = "parquet" if path.suffix == ".parquet" else "json"
    return load_dataset(kind, data_files=str(path), split="train")


def train(texts, tokenizer, seed, folder):
    # The seed gives every arm the same starting weights, and takes its rows in the same order.
    transformers.set_seed(seed)
    config = transformers.GPT2Config(
        vocab_size=len(tokenizer), n_embd=64, n_layer=2, n_head=2, bos_token_id=0, eos_token_id=0
    )
    settings = transformers.TrainingArguments(
        folder, num_train_epochs=1, learning_rate=4e-3, seed=seed, save_strategy="no"
    )
    trainer = transformers.Trainer(
        transformers.GPT2LMHeadModel(config),
        settings,
        transformers.DataCollatorForLanguageModeling(tokenizer, mlm=False),
        texts.map(lambda row: {"input_ids": tokens(tokenizer, row["text"])[:512]}),
    )
    trainer.train()
    return trainer.model.eval()


def tokens(tokenizer, text):
    return [tokenizer.bos_token_id, *tokenizer(text)["input_ids"]]


def score(model, tokenizer, has_space, text):
    """The sentence's log-probability, its number of tokens, and its words' surprisals in bits."""
    ids = tokens(tokenizer, text)
    with torch.inference_mode():
        logs = model(torch.tensor([ids], device=model.device)).logits[0].log_softmax(1).cpu()
    # After each token: the log-probability of the text so far, and that a word ends there.
    so_far = torch.cat([torch.zeros(1), logs[range(len(ids) - 1), ids[1:]].cumsum(0)])
    ends_word = has_space.clone()
    ends_word[tokenizer.eos_token_id] = True
    closed = so_far + logs[:, ends_word].logsumexp(1)
    ends = [len(tokens(tokenizer, text[: word.end()])) - 1 for word in re.finditer(r"\S+", text)]
    # This tokeniser puts no space before the first word.
    totals = torch.cat([logs[:1, ~has_space].logsumexp(1), closed[ends]])
    return so_far[-1].item(), len(ids) - 1, (-totals.diff() / math.log(2)).tolist()


def main(folder):
    arms, tokenizers = json.loads((folder / "manifest.json").read_bytes())["arms"], {}
    template = transformers.AutoTokenizer.from_pretrained("distilbert/distilgpt2")
    for arm in arms:
        texts, shared = read(folder / arm["text"]), (arm["corpus"], arm["seed"])
        # A seed's first arm is the full text, and its other arms share that one's tokeniser.
        if shared not in tokenizers:
            tokenizers[shared] = template.train_new_from_iterator([list(texts["text"])], 1024)
            tokenizers[shared].pad_token = template.eos_token
        tokenizer, saved = tokenizers[shared], folder / "models" / arm["name"]
        model = train(texts, tokenizer, arm["seed"], saved)
        model.save_pretrained(saved)
        tokenizer.save_pretrained(saved)
        spellings = tokenizer.convert_ids_to_tokens(range(len(tokenizer)))
        # GPT-2's tokeniser writes a space as Ġ.
        has_space = torch.tensor([spelling.startswith("Ġ") for spelling in spellings])
        with (folder / arm["scores"]).open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(["text", "log_probability", "tokens", "surprisals"])
            for text in read(folder / arm["to_score"])["text"]:
                total, count, surprisals = score(model, tokenizer, has_space, text)
                writer.writerow([text, total, count, " ".join(map(str, surprisals))])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
