"""Runs a plan. `graph.py` says how, `stages` has a file for each stage, and the rest are goals."""
