"""What the worker and `run --remote` must agree on."""

ABLATION = "ablation-study"
ATTRIBUTES = "discriminative-attributes"
EXPLANATION = "explanation"
# Each flow has one deployment, of this name.
DEPLOYMENT = "stack"
# The last part of the name of the logger that has a run's progress.
PROGRESS = "progress"
# The name of the failed state that makes the command exit with 2.
BAD_INPUT = "BadInput"
