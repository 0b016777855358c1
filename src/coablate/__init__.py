"""What the services and the flows share."""

from importlib.metadata import version

__version__ = version("coablate")

SERVICES = ("lemmatizer", "parser", "filter", "trainer", "evaluator")
