"""The trainer service: word embeddings."""
