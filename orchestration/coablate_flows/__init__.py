"""The study file, the corpus readers, the flows and the command line."""
