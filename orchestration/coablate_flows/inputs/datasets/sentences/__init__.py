"""The kinds of dataset that a language model is asked about."""
