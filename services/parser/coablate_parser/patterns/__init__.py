"""Finds the sentences that have a construction."""
