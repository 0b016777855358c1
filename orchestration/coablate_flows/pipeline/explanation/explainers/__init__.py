"""An explainer for each family of model that has one. `base.py` has what all of them answer."""
