"""Language models' scores of sentences."""
