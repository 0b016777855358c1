"""Each module measures something beside its baseline. docs/measurements.md has the figures."""
