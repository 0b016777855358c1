"""The evaluator service: trait probes."""
