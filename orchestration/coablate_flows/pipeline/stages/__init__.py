"""The stages of a study, in the order in which `pipeline/study.py` lists them."""
