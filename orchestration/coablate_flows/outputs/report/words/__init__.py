"""The report's parts about single words."""
