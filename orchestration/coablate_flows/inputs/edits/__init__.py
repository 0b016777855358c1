"""Readers of the files that edits name: patterns, and lists of sentences."""
