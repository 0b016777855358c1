"""Which words may be listed as the nearest to a term."""

NEIGHBOURS = 10
# A candidate occurs so often in the first seed's full text.
LEAST_COUNT = 30
# Beside the dataset's own words.
MOST_CANDIDATES = 10_000

# In neighbours.csv: the words that every arm's model stores, or all that the full text's does.
IN_EVERY_ARM, IN_FULL_TEXT = "every arm", "full text"
