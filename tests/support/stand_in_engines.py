"""A plug-in for the tests of servers. Its engines load no library, and leave the cores idle."""

import os
import time

import numpy as np

from coablate.plugins import Model, engine


@engine("brief")
def brief(training):
    """It gives every word the same vector."""
    words = training.text.vocabulary()
    return Model(words, np.ones((len(words), 2)))


@engine("endless")
def endless(training):
    """It reports progress until it is stopped."""
    while True:
        training.report_progress(0.5)
        time.sleep(0.05)


@engine("on-gpu", offers=["vectors", "gpu"])
def on_gpu(training):
    """It says which GPUs it can see. Under a seed below 100, it never ends."""
    if training.seed < 100:
        endless(training)
    training.notices.append(os.environ["CUDA_VISIBLE_DEVICES"])
    return brief(training)
