"""A plug-in for the tests of servers. Its engines load no library, and leave the cores idle."""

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
