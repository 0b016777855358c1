"""The lemmatizer service: sentences, tokens and lemmas."""
