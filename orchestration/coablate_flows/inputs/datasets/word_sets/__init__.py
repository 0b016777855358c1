"""Word sets: target words that should lean towards one of two sets of attribute words."""
