"""The column `reason` of knowledge.csv: what stands in the way of a `yes`, whatever the lift."""

NO_DECOYS = "there are no other words of known frequency to set against the trait words"
DECOYS_DO_AS_WELL = "random words of like frequency often do as well as the trait words"
NO_FREQUENCIES = "no word frequencies are known to set the model against"
FREQUENCIES_DO_AS_WELL = "the model does not do reliably better than word frequencies alone"
LEARNT_TOO_LITTLE = "the model has learnt too little to be asked"
