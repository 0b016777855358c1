"""Turns a run's live objects into design.json and details/, since the report reads only files."""
