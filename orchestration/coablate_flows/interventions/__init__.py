"""The ways to change a corpus. `base.py` has their interface, and `kinds` has a file for each."""
