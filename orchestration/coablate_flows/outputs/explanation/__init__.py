"""The files that `explain` ends with."""
