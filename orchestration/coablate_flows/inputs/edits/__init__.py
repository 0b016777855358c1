"""A study's `edits`: changes to a corpus that are named like rules."""
