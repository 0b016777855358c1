"""For `coablate.api`: studies from Python values, and results that show themselves."""
