"""Trains a Stanza pipeline that knows a few sentences by heart, with Stanza's own trainers.

Usage: python tiny_stanza.py TREEBANK.conllu FOLDER. The folder is laid out as Stanza's downloads.
"""

import hashlib
import json
import shutil
import sys
from pathlib import Path

SENTENCES = 30
NAME = "es_tiny"


def training_blocks(treebank):
    """Short sentences that hold `del`, which Stanza expands to two words and spaCy does not."""
    blocks = treebank.read_text().strip().split("\n\n")
    return [block for block in blocks if "\tdel\t" in block and block.count("\n") < 20][:SENTENCES]


def text_of(block):
    return block.partition("# text = ")[2].partition("\n")[0]


def train(treebank, folder):
    import torch
    from stanza.models import lemmatizer, mwt_expander, parser, tagger, tokenizer
    from stanza.resources.common import DEFAULT_RESOURCES_VERSION
    from stanza.utils.datasets import prepare_tokenizer_data

    torch.set_num_threads(1)
    work = folder / "work"
    work.mkdir(parents=True)
    blocks = training_blocks(treebank)
    gold, text, labels, expansions = (work / name for name in ("gold", "text", "labels", "mwt"))
    gold = gold.with_suffix(".conllu")
    gold.write_text("\n\n".join(blocks) + "\n\n")
    text.write_text("\n\n".join(map(text_of, blocks)) + "\n\n")
    prepare_tokenizer_data.main([str(text), str(gold), "-o", str(labels), "-m", str(expansions)])

    trees = {"train_file": gold, "eval_file": gold, "output_file": work / "predicted.conllu"}
    network = {
        **trees,
        **{"lang": "es", "no_pretrain": None, "no_char": None, "word_cutoff": 0},
        **{"hidden_dim": 48, "deep_biaff_hidden_dim": 32, "num_layers": 1},
        **{"dropout": 0, "word_dropout": 0, "augment_nopunct": 0, "drop_initial_punct_prob": 0},
        **{"optim": "adam", "lr": 0.01, "max_steps": 40, "eval_interval": 40},
    }
    recipes = {
        "tokenize": (
            tokenizer,
            {
                **{"txt_file": text, "label_file": labels, "mwt_json_file": expansions},
                **{"dev_txt_file": text, "dev_label_file": labels, "dev_conll_gold": gold},
                **{"conll_file": work / "tokens.conllu", "lang": "es", "hidden_dim": 16},
                **{"steps": 60, "eval_steps": 60, "lr0": 0.02, "batch_size": 8},
                **{"dropout": 0, "unit_dropout": 0, "feat_unit_dropout": 0},
            },
        ),
        "mwt": (mwt_expander, {**trees, "gold_file": gold, "lang": "es", "dict_only": None}),
        "lemma": (lemmatizer, {**trees, "dict_only": None}),
        "pos": (tagger, {**network, "composite_deep_biaff_hidden_dim": 8}),
        "depparse": (parser, {**network, "no_checkpoint": None, "no_second_optim": None}),
    }
    resources = {"lang_name": "Spanish", "packages": {"default": dict.fromkeys(recipes, "tiny")}}
    for processor, (trainer, options) in recipes.items():
        model = folder / "es" / processor / "tiny.pt"
        model.parent.mkdir(parents=True)
        options = {**options, "shorthand": NAME, "save_dir": model.parent, "save_name": model.name}
        flags = [f"--{k}" if v is None else f"--{k}={v}" for k, v in options.items()]
        trainer.main(flags)
        resources[processor] = {"tiny": {"md5": hashlib.md5(model.read_bytes()).hexdigest()}}
    index = folder / f"resources_{DEFAULT_RESOURCES_VERSION}.json"
    index.write_text(json.dumps({"es": resources}))
    shutil.rmtree(work)


if __name__ == "__main__":
    train(Path(sys.argv[1]), Path(sys.argv[2]))
