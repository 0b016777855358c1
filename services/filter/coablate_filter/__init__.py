"""The filter service: the co-occurrence scan, the removal rules and replacement."""
