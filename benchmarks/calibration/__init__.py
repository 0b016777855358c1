"""How often each verdict is given when one of a study's choices is drawn at random."""
