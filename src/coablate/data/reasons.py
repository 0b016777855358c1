"""The texts with which the tables say why a verdict or an interval is as it is."""

# In knowledge.csv: what stands in the way of a `yes`, whatever the lift.
NO_DECOYS = "there are no other words of known frequency to set against the trait words"
DECOYS_DO_AS_WELL = "random words of like frequency often do as well as the trait words"
NO_FREQUENCIES = "no word frequencies are known to set the model against"
FREQUENCIES_DO_AS_WELL = "the model does not do reliably better than word frequencies alone"
LEARNT_TOO_LITTLE = "the model has learnt too little to be asked"

# In routes.csv: why a figure is missing. corpora.csv has a poor placebo too.
RESERVE_RUNS_OUT = "the reserve has too few sentences to replace those that are removed"
NO_PLACEBO = "too few sentences are left for the placebo to take as many"
POOR_PLACEBO = "the concepts have too few other sentences for the placebo to match"
NOTHING_REMOVED = "no sentence is removed"
NOT_KNOWN = "the model is not shown to know the relation"
PLACEBO_KNOWS_NOTHING = "the placebo's model scores no better than chance"

# In corpora.csv: why a difference has no verdict, and why one that is reliable is no `effect`.
ONE_SEED = "one seed cannot show the luck of a corpus"
USED_WHOLE = "a corpus is used whole, so the seeds cannot show the luck of its documents"
SAME_DRAW = "all seeds have the same documents, so they cannot show the luck of those"
FEW_DOCUMENTS = "a seed draws too few documents to show their luck"
OTHER_SETTINGS = "the two were trained with different settings"
LEADER_UNPROVEN = "the corpus that is ahead does not pass this question's own tests"

# The column `limited_by`: what mostly keeps an interval from being narrower.
LIMITED_BY_SEEDS, LIMITED_BY_ITEMS, LIMITED_BY_TEXT = "seeds", "items", "text"
